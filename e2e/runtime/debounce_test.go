package runtime

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
)

//go:embed testdata/debounce.jsx
var debounceSource string

var debounceBundle struct {
	sync.Once
	script string
}

// stuck is how long a timer asks for if it is never to fire. A step that waits for one ends unsettled.
const stuck = `123`

// openDebounced opens the fields, with a script that runs before them.
func openDebounced(t *testing.T, first string) *browser.Tab {
	debounceBundle.Do(func() { debounceBundle.script = site.Bundle(t, debounceSource) })
	s := site.New(t)
	s.HandleFunc("GET /echo", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(50 * time.Millisecond)
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, r.URL.Query().Get("text"))
	})
	s.HandleFunc("/hangs", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	tab := browser.Open(t, "about:blank")
	beforeLoad(t, tab, `{ const set = setTimeout; window.setTimeout = (run, ms, ...args) =>
		set(run, (ms === `+stuck+` || window.isStuck?.(ms)) ? 1e9 : ms, ...args); }`+first)
	tab.Navigate(s.Page("/", "", debounceBundle.script))
	return awaitDesk(tab)
}

func TestASaveSeesAValueThatIsHandedOnAfterADebounce(t *testing.T) {
	tab := openDebounced(t, "")
	for _, field := range []string{"lodash", "rxjs", "effect", "query", "twice", "slow"} {
		for _, lookUp := range []bool{false, true} {
			text := fmt.Sprint(field, "-", lookUp)
			call(t, tab, fmt.Sprintf(`(app.lookUp = %t, saveAfter(type(%q, %q)))`, lookUp, field, text), "ok 2/2")
			expect(t, tab, `app.saved`, text)
		}
	}
	call(t, tab, `saveAfter({ action: "box", args: { checked: true } })`, "ok 2/2")
	expect(t, tab, `app.saved`, "true")
}

func TestADebounceThatIsRunningAlreadyIsWaitedFor(t *testing.T) {
	for name, c := range map[string]struct{ first, steps, gist string }{
		"since a click":         {``, `{ action: "open" }, type("editor")`, "ok 3/3"},
		"since a late opening":  {``, `{ action: "open_late" }, type("editor")`, "ok 3/3"},
		"since the page's load": {`window.editing = true`, `type("editor")`, "ok 2/2"},
	} {
		t.Run(name, func(t *testing.T) {
			tab := openDebounced(t, c.first)
			call(t, tab, `saveAfter(`+c.steps+`)`, c.gist)
			expect(t, tab, `app.saved`, "new")
		})
	}
}

func TestAnExpectDoesNotSkipTheDebounce(t *testing.T) {
	tab := openDebounced(t, "")
	tab.Run(`app.lookUp = true; addEventListener("input", () => { app.valid = false; setTimeout(() => app.valid = true, 30); })`)
	for text, check := range map[string]string{"sooner": `true`, "later": `app.valid`} {
		call(t, tab, fmt.Sprintf(`saveAfter({ ...type("lodash", %q), expect: { check: () => %s } })`, text, check), "ok 2/2")
		expect(t, tab, `app.saved`, text)
	}
}

func TestAClaimAboutAToastIsJudgedWhileItShows(t *testing.T) {
	tab := openDebounced(t, `addEventListener("input", () => { window.toast = true; setTimeout(() => toast = false, 800); })`)
	call(t, tab, `saveAfter({ ...type("plain"), expect: { check: () => toast } })`, "ok 2/2")
	call(t, tab, `saveAfter({ ...type("plain", "wrong"), expect: { check: () => true, failWhen: () => toast && "not allowed" } })`,
		"STEP_FAILED/EXPECTATION_FAILED unknown 0/2", "not allowed")
	expect(t, tab, `app.saved`, "new")
}

func TestAFailureBehindADebounceStopsTheSave(t *testing.T) {
	tab := openDebounced(t, `addEventListener("input", () => setTimeout(() => window.refused = true, 300))`)
	call(t, tab, `saveAfter({ ...type("plain"), expect: { check: () => true, failWhen: () => window.refused && "taken" } })`,
		"STEP_FAILED/EXPECTATION_FAILED unknown 0/2", "taken")
	tab.Run(`addEventListener("input", () => setTimeout(() => fetch("/hangs").catch(() => {}), 20))`)
	call(t, tab, `saveAfter({ ...type("plain", "other"), timeout: 100 })`, "STEP_FAILED/NOT_SETTLED unknown 0/2", "GET /hangs was still pending")
	expect(t, tab, `app.saved === null`, true)
}

func TestWhatMayNotBeTheStepsOwnIsGivenUpOn(t *testing.T) {
	for name, script := range map[string]string{
		"a timer that never fires":    `addEventListener("input", () => setTimeout(() => {}, ` + stuck + `), { once: true })`,
		"an earlier step's long poll": `addEventListener("click", () => setTimeout(() => fetch("/hangs").catch(() => {}), 800), { once: true })`,
	} {
		t.Run(name, func(t *testing.T) {
			tab := openDebounced(t, script)
			receipt := call(t, tab, `saveAfter({ action: "open" }, { ...type("plain"), timeout: 100 })`, "ok 3/3")
			if receipt.Flow.Steps[1].Settled == nil {
				t.Error("the step does not say that it gave up")
			}
			wantSettled(t, call(t, tab, `saveAfter(type("plain", "again"))`, "ok 2/2"))
		})
	}
}

func TestAPageLoadBehindADebounceHoldsTheNextStepBack(t *testing.T) {
	tab := openDebounced(t, `addEventListener("input", () => setTimeout(() => location.href = "/hangs", 50))`)
	// The load never ends, so the page stays and the flow goes on after the hold, which is 2 s.
	tab.Run(`addEventListener("input", () => setTimeout(() => { app.early = app.saved; stop(); }, 1200))`)
	call(t, tab, `saveAfter(type("plain"))`, "ok 2/2")
	expect(t, tab, `app.early === null`, true)
}

func TestAnyActionMayHaveADebounce(t *testing.T) {
	tab := openDebounced(t, "")
	tab.Run(`sw.action({ id: "later", debounce: 50, run: () => void setTimeout(() => app.draft = "late", 50) }); 0`)
	expect(t, tab, `sw.execute("later").then(() => app.draft)`, "late")
}

func TestAWrongDebounceIsNamed(t *testing.T) {
	tab := openDebounced(t, `window.options = { debounce: "0" }`)
	wantConsole(t, tab, "the option debounce must be a number of milliseconds")
	call(t, tab, `saveAfter(type("lodash"))`, "ok 2/2")
	expect(t, tab, `app.saved`, "new")

	for _, wrong := range []string{`-1`, `"300"`, `true`, `NaN`} {
		tab.Run(`sw.action({ id: "wrong", debounce: ` + wrong + `, run() {} }); 0`)
		call(t, tab, `sw.execute("wrong")`, "INVALID_DECLARATION none", "debounce must be a number of milliseconds")
	}
	tab.Run(`sw.flow({ id: "misplaced", debounce: 2000, steps: [type("plain")] }); 0`)
	call(t, tab, `sw.execute("misplaced")`, "INVALID_DECLARATION none", "not to a flow")
}

func TestOtherTimersDoNotHoldAStep(t *testing.T) {
	const (
		onInput = `addEventListener("input", () => %s)`
		// The panel draws, and the highlight shows, after less than 50 ms.
		ownStuck = `window.isStuck = (ms) => ms > 0 && ms < 40;`
	)
	for name, c := range map[string]struct{ first, then, field string }{
		"the runtime's own":        {then: ownStuck},
		"the same, monitored":      {then: ownStuck + `{ const set = setTimeout; window.setTimeout = (run, ...rest) => set((...args) => run(...args), ...rest); }`},
		"a long one":               {then: `window.isStuck = (ms) => ms === 1000;` + fmt.Sprintf(onInput, `setTimeout(() => {}, 1000)`)},
		"a cleared one":            {then: fmt.Sprintf(onInput, `clearInterval(setTimeout(() => {}, `+stuck+`))`)},
		"a click's":                {then: `addEventListener("click", () => setTimeout(() => {}, ` + stuck + `))`},
		"one of a field with none": {then: fmt.Sprintf(onInput, `setTimeout(() => {}, `+stuck+`)`), field: "impatient"},
		"turned off":               {first: `window.options = { debounce: 0 }`, then: fmt.Sprintf(onInput, `setTimeout(() => {}, `+stuck+`)`)},
		"a clock that typing starts": {then: `const tick = () => setTimeout(tick, 20);` +
			fmt.Sprintf(onInput, `[tick(), setInterval(() => {}, 20)]`)},
		"a clock that ticks during the step": {then: `let ms = 5; const tick = () => setTimeout(tick, ms); tick();` +
			fmt.Sprintf(onInput, `{ ms = `+stuck+`; for (const end = Date.now() + 20; Date.now() < end; ); }`)},
	} {
		t.Run(name, func(t *testing.T) {
			tab := openDebounced(t, c.first)
			tab.WaitUntil(`document.querySelector("[data-stepwell-ui]")`)
			call(t, tab, `saveAfter(type("plain", "first"))`, "ok 2/2")
			tab.Run(c.then + `; 0`)
			wantSettled(t, call(t, tab, `saveAfter(type(`+browser.Quote(cmp.Or(c.field, "plain"))+`))`, "ok 2/2"))
		})
	}
}

func TestAFramesTimersStillReportTheirErrorsToIt(t *testing.T) {
	tab := openPage(t, `<iframe id="inner" srcdoc="<input oninput='setTimeout(() => missing(), 10)'><script>onerror = (text) => !!(window.heard = text)</script>"></iframe>`,
		`sw.action({ id: "field", element: () => inner.contentDocument.querySelector("input") });`)
	tab.WaitUntil(`window.sw && inner.contentWindow.onerror !== null`)
	call(t, tab, `sw.execute("field", { text: "new" })`, "ok")
	expect(t, tab, `inner.contentWindow.heard`, "Uncaught ReferenceError: missing is not defined")
}
