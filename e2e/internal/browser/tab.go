package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/stepwell-run/stepwell/internal/apitest"
)

// Tab is one tab. Its methods fail the test when they cannot do their job.
type Tab struct {
	// Context serves chromedp calls that have no method here.
	Context context.Context
	Close   func()
	Profile *Profile

	t       testing.TB
	mu      sync.Mutex
	errors  []string
	console []string
}

func (tab *Tab) hear(event any) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		tab.errors = append(tab.errors, (&chromedp.ExceptionError{ExceptionDetails: event.ExceptionDetails}).Error())
	case *runtime.EventConsoleAPICalled:
		line := string(event.Type) + ":"
		for _, arg := range event.Args {
			text := string(arg.Value)
			_ = json.Unmarshal(arg.Value, &text) // other values stay as JSON
			line += " " + text + arg.Description
		}
		tab.console = append(tab.console, line)
	case *log.EventEntryAdded:
		tab.console = append(tab.console, fmt.Sprintf("%s: %s %s", event.Entry.Level, event.Entry.Text, event.Entry.URL))
	}
}

func (tab *Tab) finish() {
	tab.Close()
	for _, text := range tab.TakeErrors() {
		tab.t.Errorf("uncaught in the page: %s", text)
	}
	if lines := tab.Console(); tab.t.Failed() && len(lines) > 0 {
		tab.t.Logf("the page's console:\n%s", strings.Join(lines, "\n"))
	}
}

// TakeErrors returns the uncaught errors so far, which then do not fail the test.
func (tab *Tab) TakeErrors() []string {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	taken := tab.errors
	tab.errors = nil
	return taken
}

// Console returns the developer console so far, each line as "level: text". It
// includes the browser's own reports, such as blocked content.
func (tab *Tab) Console() []string {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	return slices.Clone(tab.console)
}

func run[T any](tab *Tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(tab.Context, apitest.Patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func must[T any](tab *Tab, what string, action chromedp.Action[T]) T {
	tab.t.Helper()
	result, err := run(tab, action)
	if err != nil {
		tab.t.Fatalf("%s: %v", what, err)
	}
	return result
}

// Navigate loads url and waits for its load event.
func (tab *Tab) Navigate(url string) {
	tab.t.Helper()
	must(tab, "load "+url, chromedp.Navigate(url))
}

// Reload reloads the page and waits for its load event.
func (tab *Tab) Reload() {
	tab.t.Helper()
	must(tab, "reload", chromedp.Reload())
}

// Run evaluates a script, and waits for its value if that is a promise.
func (tab *Tab) Run(script string) {
	tab.t.Helper()
	Eval[any](tab, script)
}

// Eval is Run, with the value decoded from JSON. Undefined gives T's zero value.
func Eval[T any](tab *Tab, script string) (value T) {
	tab.t.Helper()
	data := must(tab, script, chromedp.Evaluate[[]byte](script, chromedp.EvalAwaitPromise))
	if len(data) == 0 {
		return value
	}
	if err := json.Unmarshal(data, &value); err != nil {
		tab.t.Fatalf("%s gave %s: %v", script, data, err)
	}
	return value
}

// WaitUntil waits until an expression, which may use await, is truthy. It keeps
// trying through errors and page loads.
func (tab *Tab) WaitUntil(expression string) {
	tab.t.Helper()
	check := chromedp.Evaluate[bool]("(async () => Boolean(await ("+expression+")))()", chromedp.EvalAwaitPromise)
	for deadline := time.Now().Add(apitest.Patience); ; time.Sleep(15 * time.Millisecond) {
		holds, err := run(tab, check)
		if holds {
			return
		}
		if time.Now().After(deadline) {
			tab.t.Fatalf("gave up waiting until %s (last error: %v)", expression, err)
		}
	}
}

// WaitText waits until the page shows text.
func (tab *Tab) WaitText(text string) {
	tab.t.Helper()
	tab.WaitUntil("document.body.innerText.includes(" + Quote(text) + ")")
}

// Click waits for the element that a CSS selector names, and clicks it with the mouse.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	must(tab, "click "+selector, chromedp.Click(chromedp.CSS(selector)))
}

// ClickElement is Click for an element that an expression gives, such as one in a
// shadow root.
func (tab *Tab) ClickElement(expression string) {
	tab.t.Helper()
	tab.WaitUntil("(" + expression + ")?.getBoundingClientRect().width") // the debugger keeps each error alive, which a test of memory would count
	at := Eval[[2]float64](tab, `(e => {
		e.scrollIntoView({ block: "nearest", behavior: "instant" });
		const [box] = e.getClientRects(); // a link that wraps has a gap in the middle of its bounds
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(`+expression+`)`)
	must(tab, "click "+expression, chromedp.MouseClickXY(at[0], at[1]))
}

// Type focuses the element that a CSS selector names, and presses each key of text.
func (tab *Tab) Type(selector, text string) {
	tab.t.Helper()
	must(tab, "type in "+selector, chromedp.SendKeys(chromedp.CSS(selector), text))
}

// Resize sets the size of the viewport.
func (tab *Tab) Resize(width, height int64) {
	tab.t.Helper()
	must(tab, "resize", chromedp.EmulateViewport(width, height))
}

// PreferScheme sets the person's colour scheme: "light" or "dark".
func (tab *Tab) PreferScheme(scheme string) {
	tab.t.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
}

// Screenshot saves the whole page as a PNG file.
func (tab *Tab) Screenshot(path string) {
	tab.t.Helper()
	if err := os.WriteFile(path, must(tab, "screenshot", chromedp.FullScreenshot(100)), 0o644); err != nil {
		tab.t.Fatal(err)
	}
}

// Quote returns v as a JavaScript literal.
func Quote(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}
