package browser

import (
	"os"

	"github.com/stepwell-run/stepwell/e2e/internal/checkout"
)

// CheckAccessibility fails the test for each violation that axe-core finds in the page.
func (tab *Tab) CheckAccessibility() {
	tab.t.Helper()
	source, err := os.ReadFile(checkout.Path(tab.t, "node_modules/axe-core/axe.min.js"))
	if err != nil {
		tab.t.Fatalf("load axe-core (run npm ci): %v", err)
	}
	if !Eval[bool](tab, `"axe" in window`) {
		tab.Run(string(source) + ";0")
	}
	// Preloading would fetch style sheets, which a strict policy reports.
	for _, violation := range Eval[[]string](tab, `axe.run({ preload: false }).then((r) => r.violations.flatMap((v) =>
		v.nodes.map((node) => location.pathname + ": " + v.id + " at " + node.target + ": " + node.failureSummary)))`) {
		tab.t.Error(violation)
	}
}
