.DEFAULT_GOAL := help
.PHONY: help run build generate test lint fresh soak bench

GOLANGCI_LINT := .tools/golangci-lint-v2.15.0/golangci-lint
GOTESTSUM := .tools/gotestsum-v1.13.0/gotestsum
NPM := node_modules/.package-lock.json
# The packages whose tests run a second time, on PostgreSQL. In soak, all of the server's do.
ON_POSTGRES := $(addprefix ./server/internal/,store runs kinds pages triggers webhooks retention)
# Browsers and databases share the cores, so a failed test is printed and given two more runs.
TEST := $(GOTESTSUM) --format pkgname --rerun-fails=2 --rerun-fails-max-failures=5 --rerun-fails-run-root-test

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-9s %s\n", $$1, $$2 }' Makefile

run: build ## Serve with the demo, and print its URL and a sign-in link
	bin/stepwell serve --demo

build: ## Write bin/stepwell; needs only Go and a C compiler
	go build -ldflags='-s -w' -o bin/stepwell ./server/cmd/stepwell

generate: $(NPM) ## Rebuild the committed templates, bundles and WASM module
	go tool templ generate -path templates
	node static/build.mjs

test: fresh lint $(GOTESTSUM) ## Install what is missing, then run every check and test
	@scripts/need chromium curl firefox nginx postgres
	$(TEST) --packages ./... -- -timeout 12m
	STEPWELL_TEST_DATABASE=postgres $(TEST) --packages "$(ON_POSTGRES)" -- -timeout 12m

lint: $(NPM) $(GOLANGCI_LINT) ## Run golangci-lint, Biome and tsc
	$(GOLANGCI_LINT) run ./...
	cd bench/server && $(abspath $(GOLANGCI_LINT)) run ./...
	GOOS=wasip1 GOARCH=wasm go vet ./wasm
	npx biome ci --error-on-warnings
	npx tsc

fresh: $(NPM) ## Fail if a generated file is stale
	go tool templ generate -path templates -check
	node static/build.mjs --check

soak: $(NPM) ## Run the tests with their long crash and repetition counts
	@scripts/need chromium curl firefox nginx postgres
	STEPWELL_SOAK=1 go test -count 1 -timeout 90m ./e2e/...
	STEPWELL_TEST_DATABASE=postgres go test ./server/internal/...

bench: build $(NPM) ## Measure Stepwell beside its peers
	@scripts/need chromium postgres
	cd bench/server && go run .
	cd bench/browser && npm ci && node main.mjs

$(NPM): package-lock.json
	@scripts/need node
	npm ci

$(GOLANGCI_LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(GOTESTSUM):
	GOBIN=$(abspath $(@D)) go install gotest.tools/gotestsum@v1.13.0
