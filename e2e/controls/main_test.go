// Package controls tests the primitives on real controls, in a real browser.
package controls

import (
	"embed"
	"encoding/json"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
	"github.com/stepwell-run/stepwell/flows/page"
)

func TestMain(m *testing.M) {
	defer browser.Cleanup()
	m.Run()
}

//go:embed testdata
var testdata embed.FS

func source(t *testing.T, name string) string {
	t.Helper()
	text, err := testdata.ReadFile(path.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// fixture is a test page in a tab.
type fixture struct {
	*browser.Tab
	t *testing.T
}

// newSite returns a site with the endpoints that the test pages call.
func newSite(t *testing.T) *site.Site {
	s := site.New(t)
	s.File("/prelude.js", "text/javascript", source(t, "prelude.js"))
	s.HandleFunc("GET /cities", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(40 * time.Millisecond)
		found := []string{}
		for _, city := range []string{"Lisbon", "Lima", "Oslo", "Osaka", "Paris", "Paris, Texas"} {
			if strings.Contains(strings.ToLower(city), strings.ToLower(r.FormValue("q"))) {
				found = append(found, city)
			}
		}
		_ = json.NewEncoder(w).Encode(found)
	})
	return s
}

// load opens a page that has the prelude, the body and the script.
func load(t *testing.T, s *site.Site, body, script string, headers ...string) fixture {
	t.Helper()
	url := s.Page("/", `<script type="module" src="/prelude.js"></script>`+body, script, headers...)
	f := fixture{browser.Open(t, url), t}
	f.WaitUntil("sw.ready")
	return f
}

func open(t *testing.T, body, script string) fixture {
	t.Helper()
	return load(t, newSite(t), body, script)
}

// execute calls an action with arguments written in JavaScript.
func (f fixture) execute(action, args string) page.Receipt {
	f.t.Helper()
	return browser.Eval[page.Receipt](f.Tab, "sw.execute("+browser.Quote(action)+", {"+args+"})")
}

func (f fixture) succeeds(action, args string) page.Receipt {
	f.t.Helper()
	receipt := f.execute(action, args)
	if !receipt.OK {
		f.t.Errorf("%s {%s} failed: %s", action, args, receipt.Error.Message)
	}
	return receipt
}

// sets checks that a call is verified, and that the app's own state of that name is want.
func (f fixture) sets(action, args string, want any) page.Receipt {
	f.t.Helper()
	receipt := f.succeeds(action, args)
	if receipt.OK && receipt.Effect != page.Verified {
		f.t.Errorf("%s {%s} is only %s", action, args, receipt.Effect)
	}
	f.has("app."+action, want)
	return receipt
}

func (f fixture) fails(action, args string, code page.Code, effect page.Effect, words string) page.Receipt {
	f.t.Helper()
	receipt := f.execute(action, args)
	switch failure := receipt.Error; {
	case receipt.OK:
		f.t.Errorf("%s {%s} succeeded, want %s", action, args, code)
	case failure.Code != code && failure.Cause != code || failure.Effect != effect || !strings.Contains(failure.Message, words):
		f.t.Errorf("%s {%s} gave %s with effect %s: %s\nwant %s with effect %s: %s", action, args, failure.Code, failure.Effect, failure.Message, code, effect, words)
	}
	return receipt
}

// refuses checks that a call is turned down, and that the app's state is as before.
func (f fixture) refuses(action, args, words string) {
	f.t.Helper()
	before := browser.Eval[any](f.Tab, "JSON.parse(JSON.stringify(app))")
	f.fails(action, args, page.InvalidParams, page.NoEffect, words)
	f.has("app", before)
}

// loses checks that a call fails because the page did not keep the value.
func (f fixture) loses(action, args string) {
	f.t.Helper()
	f.fails(action, args, page.ExecutionFailed, page.Unknown, "did not keep the value")
}

// has compares an expression with want, both as JSON.
func (f fixture) has(expression string, want any) {
	f.t.Helper()
	var wanted any
	if err := json.Unmarshal([]byte(browser.Quote(want)), &wanted); err != nil {
		f.t.Fatal(err)
	}
	got := browser.Eval[any](f.Tab, "Promise.resolve("+expression+").then((value) => JSON.parse(JSON.stringify(value ?? null)))")
	same(f.t, expression, got, wanted)
}

func (f fixture) describe(query string) page.Description {
	f.t.Helper()
	return browser.Eval[page.Description](f.Tab, "sw.describe({"+query+"})")
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

type list = []string
