// Package runtime tests the browser runtime's waits, storage and sync in real browsers.
package runtime

import (
	_ "embed"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
	"github.com/stepwell-run/stepwell/flows/page"
)

func TestMain(m *testing.M) {
	defer server.Cleanup()
	defer browser.Cleanup()
	m.Run()
}

//go:embed testdata/desk.jsx
var deskSource string

var deskBundle struct {
	sync.Once
	script string
}

const (
	changeB      = `sw.execute("update_order_note", { orderId: "B", note: "new" })`
	dialogButton = `document.querySelector("[data-stepwell-ui=dialog]").shadowRoot.querySelector("[name=%s]")`
)

// deskURL serves the test desk with its habits, which are JSON, and a slow backend.
func deskURL(t *testing.T, habits string) string {
	deskBundle.Do(func() { deskBundle.script = site.Bundle(t, deskSource) })
	s := site.New(t)
	s.HandleFunc("GET /order", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, `{"id":`)
		_ = http.NewResponseController(w).Flush()
		time.Sleep(100 * time.Millisecond) // the body comes well after the headers
		_, _ = fmt.Fprintf(w, "%q}", r.URL.Query().Get("id"))
	})
	s.HandleFunc("POST /fails", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	s.HandleFunc("/hangs", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	return s.Page("/", "", deskBundle.script) + "?habits=" + url.QueryEscape(habits)
}

func awaitDesk(tab *browser.Tab) *browser.Tab {
	tab.WaitUntil(`document.querySelector("main") && sw.ready`)
	return tab
}

func openDesk(t *testing.T, habits string) *browser.Tab {
	return awaitDesk(browser.Open(t, deskURL(t, habits)))
}

// openPage opens a page whose script has sw, which approves everything.
func openPage(t *testing.T, body, script string) *browser.Tab {
	const start = `import { createStepwell } from "/stepwell.js"; window.sw = createStepwell({ approve: () => true });`
	return browser.Open(t, site.New(t).Page("/", body, start+script))
}

// gist puts a receipt in a few words: "ok 4/4", or "STEP_FAILED/INTERRUPTED unknown 3/4 resumable".
func gist(r page.Receipt) string {
	words := []string{"ok"}
	if e := r.Error; e != nil {
		words = []string{strings.TrimSuffix(string(e.Code)+"/"+string(e.Cause), "/"), string(e.Effect)}
	}
	if r.Flow != nil {
		words = append(words, fmt.Sprintf("%d/%d", r.Flow.Completed, r.Flow.Total))
	}
	if r.Error != nil && r.Error.Resume != nil {
		words = append(words, "resumable")
	}
	return strings.Join(words, " ")
}

// call evaluates a call, keeps its receipt in the page as last, and checks its gist and message.
func call(t *testing.T, tab *browser.Tab, expression, wanted string, phrases ...string) page.Receipt {
	t.Helper()
	r := browser.Eval[page.Receipt](tab, `Promise.resolve(`+expression+`).then((r) => window.last = r)`)
	if gist(r) != wanted {
		t.Fatalf("got %s, want %s: %s", gist(r), wanted, browser.Quote(r))
	}
	for _, phrase := range phrases {
		if !strings.Contains(r.Error.Message, phrase) {
			t.Errorf("%q is not in: %s", phrase, r.Error.Message)
		}
	}
	return r
}

func expect[T any](t *testing.T, tab *browser.Tab, expression string, wanted T) {
	t.Helper()
	if diff := cmp.Diff(wanted, browser.Eval[T](tab, expression)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", expression, diff)
	}
}

func wantConsole(t *testing.T, tab *browser.Tab, phrase string) {
	t.Helper()
	if console := strings.Join(tab.Console(), "\n"); !strings.Contains(console, phrase) {
		t.Errorf("%q is not in the developer console:\n%s", phrase, console)
	}
}

const offersResume = `sw.describe().then(({ actions }) => actions.some(({ id }) => id === "resume_flow"))`
