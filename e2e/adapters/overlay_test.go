package adapters

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
)

const overlayRoot = `document.querySelector("[data-stepwell-ui=overlay]").shadowRoot`

func overlay(selector string) string {
	return overlayRoot + ".querySelector(" + browser.Quote(selector) + ")"
}

func runInOverlay(tab *browser.Tab, tool, args string) {
	tab.WaitUntil(overlay("[name=tool]") + ".value")
	tab.Run(overlay("[name=tool]") + ".value = " + browser.Quote(tool) + ";" + overlay("[name=args]") + ".value = " + browser.Quote(args))
	tab.ClickElement(overlay("[name=run]"))
}

// shoot saves a picture when STEPWELL_SCREENSHOTS names a folder.
func shoot(tab *browser.Tab, name string) {
	if folder := os.Getenv("STEPWELL_SCREENSHOTS"); folder != "" {
		tab.Screenshot(filepath.Join(folder, name+".png"))
	}
}

func TestOverlay(t *testing.T) {
	const policy = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; require-trusted-types-for 'script'"
	tab := browser.Open(t, site.New(t).Page("/", "<main><h1>Orders</h1></main>", `
		import { createStepwell } from "/stepwell.js";
		import { showOverlay } from "/stepwell-overlay.js";
		const sw = window.sw = createStepwell({ approve: () => true });
		window.locked = true;
		sw.action({ id: "save_note", desc: "Save the note", run() {}, available: () => !locked || "saving is <b>locked</b>" });
		sw.action({ id: "refund", kind: "dangerous", run() {} });
		for (const id of ["A", "B"]) {
			sw.action({ id: "open_order@" + id, desc: "Open an order", kind: "read", run() {} });
			sw.record({ id, fields: { note: "" } });
		}
		sw.flow({ id: "change_note", desc: "Change a note", params: [{ name: "order", options: ["A", "B"] }],
			steps: [{ action: "open_order@{{order}}" }, { action: "type_text" }, { action: "save_notes" }] });
		window.hide = showOverlay(sw);`, "Content-Security-Policy", policy))
	shows := func(words string) {
		t.Helper()
		tab.WaitUntil(overlay("aside") + ".innerText.includes(" + browser.Quote(words) + ")")
	}
	press := func(keys string) {
		t.Helper()
		if err := chromedp.Do(tab.Context, chromedp.KeyEvent(keys)); err != nil {
			t.Fatal(err)
		}
	}

	shows("2 problems")
	press(kb.Tab + kb.Enter)
	shows(`step 3: nothing is named "save_notes"; did you mean "save_note"?`)
	shows("refund kind must be")
	shows("Unavailable: saving is <b>locked</b>")
	want(t, tab, overlay("[name=args]")+".value", `"{\"order\":\"A\"}"`)

	runInOverlay(tab, "save_note", "{oops")
	shows("The arguments are not JSON")
	runInOverlay(tab, "save_note", "")
	shows("ACTION_UNAVAILABLE")
	runInOverlay(tab, "open_order", `{"record": "B"}`)
	shows("open_order@B")
	tab.ClickElement(overlay("details:has(ol) summary"))
	shows("Matches nothing. An earlier step must bring it.")

	for _, line := range tab.Console() {
		if !strings.Contains(line, `"refund" is declared wrongly`) {
			t.Errorf("in the developer console: %s", line)
		}
	}
	for _, scheme := range []string{"light", "dark"} {
		tab.PreferScheme(scheme)
		tab.CheckAccessibility()
		shoot(tab, "overlay-"+scheme)
	}

	// An entry that changes keeps the focus, and stays unfolded.
	tab.ClickElement(overlay("details:has(summary .warn) summary"))
	tab.Run("locked = false")
	tab.WaitUntil("!" + overlay("summary .warn"))
	want(t, tab, overlayRoot+`.activeElement.closest("details[open]").querySelector("code").textContent`, `"save_note"`)

	press(kb.Escape)
	want(t, tab, "["+overlay(".panel")+".hidden, "+overlayRoot+".activeElement.ariaExpanded]", `[true,"false"]`)
	want(t, tab, `(hide(), document.querySelector("[data-stepwell-ui=overlay]"))`, "null")
}
