package runtime

import (
	_ "embed"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
)

//go:embed testdata/debounce.jsx
var debounceSource string

const enterPlain = `sw.execute("enter", { field: "plain", text: "new" })`

// openDebounced opens the fields with timers that stand still once window.frozen is set,
// so a step that waits for one then never ends.
func openDebounced(t *testing.T) *browser.Tab {
	s := site.New(t)
	s.HandleFunc("GET /echo", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(50 * time.Millisecond)
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, r.URL.Query().Get("text"))
	})
	tab := browser.Open(t, "about:blank")
	beforeLoad(t, tab, `{ const set = setTimeout; window.setTimeout = (run, ms, ...args) => set(run, window.frozen ? 1e9 : ms, ...args); }`)
	tab.Navigate(s.Page("/", "", site.Bundle(t, debounceSource)))
	return awaitDesk(tab)
}

func TestASaveSeesTextThatIsHandedOnAfterADebounce(t *testing.T) {
	tab := openDebounced(t)
	for _, lookUp := range []bool{false, true} {
		for _, field := range []string{"lodash", "rxjs", "effect", "slow", "slower"} {
			text := fmt.Sprint(field, "-", lookUp)
			call(t, tab, fmt.Sprintf(`(app.lookUp = %t, sw.execute("enter", { field: %q, text: %q }))`, lookUp, field, text), "ok 2/2")
			expect(t, tab, `app.saved`, text)
		}
	}
}

func TestAClaimThatHoldsAtOnceDoesNotSkipTheDebounce(t *testing.T) {
	tab := openDebounced(t)
	tab.Run(`sw.flow({ id: "claimed", steps: [{ action: "lodash", args: { text: "new" }, expect: { check: () => true } }, { action: "save" }] }); 0`)
	call(t, tab, `sw.execute("claimed")`, "ok 2/2")
	expect(t, tab, `app.saved`, "new")
}

func TestADebounceThatOutlastsItsStepStopsTheSave(t *testing.T) {
	tab := openDebounced(t)
	tab.Run(`sw.flow({ id: "hurried", steps: [{ action: "slow", args: { text: "new" }, timeout: 100 }, { action: "save" }] }); 0`)
	call(t, tab, `sw.execute("hurried")`, "STEP_FAILED/NOT_SETTLED unknown 0/2", "a timer of 1000 ms was still pending")
	expect(t, tab, `app.saved === null`, true)
}

func TestAnActionSaysWhichTimersAreItsDebounce(t *testing.T) {
	tab := openDebounced(t)
	tab.Run(`sw.action({ id: "later", debounce: 50, run: () => void setTimeout(() => app.draft = "late", 50) }); 0`)
	expect(t, tab, `sw.execute("later").then(() => app.draft)`, "late")

	for _, wrong := range []string{`-1`, `"300"`, `true`, `NaN`} {
		tab.Run(`sw.action({ id: "wrong", debounce: ` + wrong + `, run() {} }); 0`)
		call(t, tab, `sw.execute("wrong")`, "INVALID_DECLARATION none", "debounce must be a number of milliseconds")
	}

	tab.Run(`window.frozen = true; addEventListener("input", () => setTimeout(() => {}, 100))`)
	call(t, tab, `sw.execute("enter", { field: "impatient", text: "new" })`, "ok 2/2")
}

func TestOtherTimersDoNotHoldAStep(t *testing.T) {
	for name, script := range map[string]string{
		"the runtime's own":   `0`,
		"the same, monitored": `{ const set = setTimeout; window.setTimeout = (run, ...rest) => set((...args) => run(...args), ...rest); }`,
		"a long one":          `addEventListener("input", () => setTimeout(() => {}, 1001))`,
		"a cleared one":       `addEventListener("input", () => clearInterval(setTimeout(() => {}, 100)))`,
		"a click's":           `addEventListener("click", () => setTimeout(() => {}, 100))`,
	} {
		t.Run(name, func(t *testing.T) {
			tab := openDebounced(t)
			tab.WaitUntil(`document.querySelector("[data-stepwell-ui]")`)
			tab.Run(`window.frozen = true; ` + script)
			call(t, tab, enterPlain, "ok 2/2")
		})
	}
}

func TestAClockThatTypingStartsHoldsTheStepOnlyForAWhile(t *testing.T) {
	tab := openDebounced(t)
	tab.Run(`const tick = () => setTimeout(tick, 20); addEventListener("input", () => [tick(), setInterval(() => {}, 20)])`)
	call(t, tab, enterPlain, "ok 2/2")
}
