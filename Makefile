.DEFAULT_GOAL := help
.PHONY: help run build dist generate test check-install lint fresh soak fuzz bench needs

MODULE := github.com/stepwell-run/stepwell
GOLANGCI_LINT := .tools/golangci-lint-v2.15.0/golangci-lint
GOTESTSUM := .tools/gotestsum-v1.13.0/gotestsum
VERSION = $(shell scripts/version)
FUZZTIME ?= 3m
NPM := node_modules/.package-lock.json
# The packages whose tests run a second time, on PostgreSQL. In soak, all of the server's do.
ON_POSTGRES := $(addprefix ./server/internal/,store runs kinds pages triggers webhooks retention)
# Browsers and databases share the cores, so a failed test is printed and given two more runs.
TEST := $(GOTESTSUM) --format pkgname --rerun-fails=2 --rerun-fails-max-failures=5 --rerun-fails-run-root-test

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' Makefile

run: build ## Serve with the demo, and print its URL and a sign-in link
	bin/stepwell serve --demo

build: ## Write bin/stepwell; needs only Go and a C compiler
	@scripts/need go cc
	go build -ldflags='-s -w -X $(MODULE)/server/internal/cli.release=$(VERSION)' -o bin/stepwell ./server/cmd/stepwell

dist: build $(NPM) ## Write this platform's archive, the npm package and their checksums to dist/
	scripts/dist $(VERSION)

generate: $(NPM) ## Rebuild the committed templates, bundles and WASM module
	go tool templ generate -path templates
	node static/build.mjs

test: needs fresh lint $(GOTESTSUM) ## Install what is missing, then run every check and test
	$(TEST) --packages ./... -- -timeout 12m
	STEPWELL_TEST_DATABASE=postgres $(TEST) --packages "$(ON_POSTGRES)" -- -timeout 12m
	scripts/check-install

check-install: ## Run the demo from the unpacked archive and from a go install; part of test
	scripts/check-install

lint: $(NPM) $(GOLANGCI_LINT) ## Run golangci-lint, Biome and tsc
	$(GOLANGCI_LINT) run ./...
	cd bench/server && $(abspath $(GOLANGCI_LINT)) run ./...
	GOOS=wasip1 GOARCH=wasm go vet ./wasm
	npx biome ci --error-on-warnings
	npx tsc

fresh: $(NPM) ## Fail if a generated file is stale
	go tool templ generate -path templates -check
	node static/build.mjs --check

soak: needs $(NPM) ## Run the tests with their long crash and repetition counts
	STEPWELL_SOAK=1 go test -count 1 -timeout 90m ./e2e/... ./server/internal/runs
	STEPWELL_TEST_DATABASE=postgres go test ./server/internal/...

fuzz: ## Run each fuzz target for FUZZTIME
	scripts/fuzz $(FUZZTIME)

bench: build $(NPM) ## Measure Stepwell beside its peers
	@scripts/need chromium postgres
	cd bench/server && go run .
	cd bench/browser && npm ci && node main.mjs

needs:
	@scripts/need go cc node bash-completion chromium curl firefox git nginx openssl postgres prlimit

$(NPM): package-lock.json
	@scripts/need node
	npm ci

$(GOLANGCI_LINT):
	GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

$(GOTESTSUM):
	GOBIN=$(abspath $(@D)) go install gotest.tools/gotestsum@v1.13.0
