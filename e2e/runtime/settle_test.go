package runtime

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	cdp "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/flows/page"
)

// Order A's editor is open when the flow opens order B. Without a record to
// compare, only the wait after the click keeps the note out of A.
func TestTheNextStepSeesWhatTheLastOneSetGoing(t *testing.T) {
	tab := openDesk(t, `{}`)
	for _, postTask := range []string{`true`, `scheduler.postTask = undefined`} {
		for _, habits := range []string{
			`{ open: "transition", noRecord: true }`, `{ open: "effect", noRecord: true }`, `{ open: "frame", noRecord: true }`,
			`{ open: "fetch", noRecord: true }`, `{ open: "xhr", noRecord: true }`,
			`{ open: "debounce", noRecord: false }`, `{ open: "late", noRecord: false }`,
		} {
			t.Log(postTask, habits)
			tab.Run(postTask + `; Object.assign(habits, ` + habits + `); app.notes = { A: "", B: "" }; sw.execute("open_order@A")`)
			tab.WaitUntil(`app.editing === "A"`)
			tab.Run(`app.events = []`)
			call(t, tab, changeB, "ok 4/4")
			expect(t, tab, `[app.events, Object.values(app.notes)]`, [][]string{{"filter", "open B", "type B", "save B"}, {"", "new"}})
		}
	}
}

func TestAFlowWaitsForAnEditorThatOpensLate(t *testing.T) {
	tab := openDesk(t, `{"open":"late"}`)
	call(t, tab, changeB, "ok 4/4")
	expect(t, tab, `app.notes.B`, "new")
}

func TestAFailedSaveIsNotASuccess(t *testing.T) {
	for idempotent, handle := range map[bool]string{true: " resumable", false: ""} {
		tab := openDesk(t, fmt.Sprintf(`{"saveUrl":"/fails","expectMs":200,"idempotent":%t}`, idempotent))
		call(t, tab, changeB, "STEP_FAILED/EXPECTATION_FAILED unknown 3/4"+handle, "The editor is closed")
	}
}

func TestAnInputThatReactRevertsFailsItsStep(t *testing.T) {
	tab := openDesk(t, `{"revert":true}`)
	call(t, tab, changeB, "STEP_FAILED/EXECUTION_FAILED unknown 2/4", "did not keep the value")
	expect(t, tab, `[...new Set(app.events)]`, []string{"filter", "open B", "type B"})
}

// None of these ever ends, so a step that waited for one would be marked as unsettled, or fail.
func TestClocksSpinnersAndOpenRequestsDoNotHoldAStep(t *testing.T) {
	tab := openDesk(t, `{}`)
	tab.Run(`const clock = document.body.appendChild(document.createElement("p"));
		setInterval(() => clock.textContent = Date.now(), 10);
		(function spin() { clock.style.rotate = performance.now() + "deg"; requestAnimationFrame(spin); })();
		fetch("/hangs").catch(() => {}); 0`)
	wantSettled(t, call(t, tab, changeB, "ok 4/4"))
}

func wantSettled(t *testing.T, receipt page.Receipt) {
	t.Helper()
	for _, step := range receipt.Flow.Steps {
		if step.Settled != nil {
			t.Errorf("step %d waited for the page to stop", step.Index)
		}
	}
}

func TestAStepsOwnRequestHoldsIt(t *testing.T) {
	tab := openDesk(t, `{}`)
	tab.Run(`sw.action({ id: "send", timeout: 200, run: () => void fetch("/hangs?token=private").catch(() => {}) }); 0`)
	call(t, tab, `sw.execute("send")`, "NOT_SETTLED unknown", "GET /hangs was still pending")
}

func TestAWriteWithoutAnAnswerIsNotVerified(t *testing.T) {
	tab := openDesk(t, `{}`)
	for _, send := range []string{
		`const stop = new AbortController(); fetch("/hangs", { method: "POST", signal: stop.signal }).catch(() => {})`,
		`const stop = new XMLHttpRequest(); stop.open("POST", "/hangs"); stop.send()`,
	} {
		tab.Run(`sw.action({ id: "send", expect: { check: () => true }, run() { ` + send + `; setTimeout(() => stop.abort(), 50); } }); 0`)
		call(t, tab, `sw.execute("send")`, "ok")
		expect(t, tab, `[last.effect, ...last.notes]`, []string{"dispatched", "a request failed: POST /hangs (no answer)"})
	}
}

func TestTheFramesOfAWaitEndWithIt(t *testing.T) {
	tab := browser.Open(t, "about:blank")
	beforeLoad(t, tab, `window.frame = requestAnimationFrame.bind(window); window.asked = 0;
		window.requestAnimationFrame = (draw) => (asked++, frame(draw));`)
	tab.Navigate(deskURL(t, `{}`))
	awaitDesk(tab).Run(`sw.action({ id: "wait", run() {}, expect: { check: () => asked > 10, timeout: 30000 } }); 0`)
	call(t, tab, `sw.execute("wait")`, "ok")
	expect(t, tab, `(async (before) => { for (const _ of "123") await new Promise(frame); return asked - before; })(asked)`, 0)
}

// A hidden tab draws no frames and runs one timer a second, so with both taken
// away the flow can finish only if it depends on neither.
func TestAHiddenTabNeedsNoFramesAndNoTimers(t *testing.T) {
	tab := openDesk(t, `{}`)
	if _, err := chromedp.Call(tab.Context, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{}); err != nil {
		t.Fatal(err)
	}
	tab.Run(`void open("about:blank")`)
	tab.WaitUntil(`document.hidden`)
	tab.Run(`window.setTimeout = () => 0; addEventListener("click", () => requestAnimationFrame(() => {}))`)
	call(t, tab, changeB, "ok 4/4")
}

// beforeLoad runs a script at the start of each of the tab's documents.
func beforeLoad(t *testing.T, tab *browser.Tab, script string) {
	if _, err := chromedp.Call(tab.Context, cdp.AddScriptToEvaluateOnNewDocument, cdp.AddScriptToEvaluateOnNewDocumentParams{Source: script}); err != nil {
		t.Fatal(err)
	}
}
