// Package adapters tests the ways into the runtime: React, Vue, attributes, WebMCP,
// the overlay and the npm package.
package adapters

import (
	"os"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/flows/page"
)

func TestMain(m *testing.M) {
	defer server.Cleanup()
	defer browser.Cleanup()
	browser.EnableFeatures("WebMCP")
	m.Run()
}

// approval is the built-in dialog's button that says yes.
const approval = `document.querySelector("[data-stepwell-ui=dialog]").shadowRoot.querySelector("[name=yes]")`

func execute(tab *browser.Tab, action string, args any) page.Receipt {
	return browser.Eval[page.Receipt](tab, "sw.execute("+browser.Quote(action)+", "+browser.Quote(args)+")")
}

func wantOK(t *testing.T, r page.Receipt) page.Receipt {
	t.Helper()
	if !r.OK {
		t.Fatalf("%s failed: %+v", r.Action, r.Error)
	}
	return r
}

func wantFailure(t *testing.T, r page.Receipt, code page.Code, words string) {
	t.Helper()
	if r.OK || r.Error.Code != code && r.Error.Cause != code || !strings.Contains(r.Error.Message, words) {
		t.Fatalf("%s gave %+v, want %s with %q", r.Action, r.Error, code, words)
	}
}

// want compares the JSON of an expression, which may use await.
func want(t *testing.T, tab *browser.Tab, expression, json string) {
	t.Helper()
	if got := browser.Eval[string](tab, "(async () => JSON.stringify(await ("+expression+")))()"); got != json {
		t.Fatalf("%s\n got %s\nwant %s", expression, got, json)
	}
}

// tools is an expression for the ids of the tools that the page offers.
const tools = `(await sw.describe()).actions.map((tool) => tool.id)`

// wantNoComplaints fails on warnings and errors in the developer console, which include policy violations.
func wantNoComplaints(t *testing.T, tab *browser.Tab) {
	t.Helper()
	for _, line := range tab.Console() {
		if strings.HasPrefix(line, "warn") || strings.HasPrefix(line, "error") {
			t.Errorf("in the developer console: %s", line)
		}
	}
}

// listing returns the code block of the manual that has this title.
func listing(t *testing.T, title string) string {
	t.Helper()
	manual, err := os.ReadFile("../../docs/frameworks.md")
	if err != nil {
		t.Fatal(err)
	}
	_, rest, found := strings.Cut(string(manual), ` title="`+title+"\"\n")
	if !found {
		t.Fatalf("the manual has no listing of %s", title)
	}
	code, _, _ := strings.Cut(rest, "```")
	return code
}
