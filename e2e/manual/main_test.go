// Package manual follows the README and the manual as a reader would, and runs every code block.
package manual

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
)

var installing = flag.Bool("install", false, "follow the pages that build and install, in place of the others")

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == mcpProgram {
		serveShopMCP()
		return
	}
	defer server.Cleanup()
	defer browser.Cleanup()
	m.Run()
}

// walks says how to follow each page that has code blocks.
var walks = map[string]func(*reader){
	"docs/start.md":              followStart,
	"docs/page-flows.md":         followPageFlows,
	"docs/controls.md":           followControls,
	"docs/frameworks.md":         followFrameworks,
	"docs/assistant.md":          followAssistant,
	"docs/flows.md":              followFlows,
	"docs/runs.md":               followRuns,
	"docs/agents.md":             followAgents,
	"docs/api.md":                followAPI,
	"docs/security.md":           followSecurity,
	"docs/deployment.md":         followDeployment,
	"examples/returns/README.md": followReturns,
	"wasm/host/README.md":        followPackageReadme,
	"docs/architecture.md":       func(r *reader) { r.cannotRun("the app's page", "it is a drawing") },
}

// installWalks write to the checkout's build folders, as other packages' tests do.
// So scripts/check-install runs them by themselves, and in turn: the second
// unpacks what the first has built.
var installWalks = map[string]func(*reader){
	"README.md":       followReadme,
	"docs/install.md": followInstall,
}

func TestEveryCodeBlockRuns(t *testing.T) {
	for _, path := range pagePaths(t) {
		walk, installs := installWalks[path]
		if installs != *installing {
			continue
		}
		t.Run(path, func(t *testing.T) {
			if !installs {
				t.Parallel()
				walk = walks[path]
			}
			r := newReader(t, path)
			if walk != nil {
				walk(r)
			}
			for _, b := range r.unread {
				t.Errorf("no test runs the block at %s:%d; add it to this page's walk:\n%s", path, b.line, b.code)
			}
		})
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
