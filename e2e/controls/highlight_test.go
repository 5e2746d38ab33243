package controls

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/flows/page"
)

// watchMarks notes each label that the highlight shows, and gives ring() and surrounds(selector).
const watchMarks = `
window.ring = () => $("[data-stepwell-ui=highlight]:popover-open")?.shadowRoot.querySelector("div");
window.surrounds = (selector) => JSON.stringify(ring()?.getBoundingClientRect()) === JSON.stringify($(selector).getBoundingClientRect());
window.labels = [];
new MutationObserver(() => {
	if (!ring()) return;
	labels.push(ring().textContent);
	window.marked = [surrounds("input, button"), getComputedStyle(ring()).pointerEvents];
}).observe(document.documentElement, { childList: true });
`

const signingPage = `<input id="name"><hr style="height: 2000px"><dialog><button id="sign">Sign</button></dialog>`

const signingScript = watchMarks + `
declare("name", { desc: "Enter the <b>name</b>", expect: { check: () => !app.waiting, timeout: 60000 } });
declare("sign", { desc: "Please sign" });
sw.action({ id: "show", desc: "Show", run: () => $("dialog").showModal() });
sw.action({ id: "file", desc: "File", run() { app.marked = !!ring(); } });
$("#sign").onclick = ({ isTrusted }) => { app.byPerson = isTrusted; };
const flow = (id, timeout) => sw.flow({ id, desc: "Sign", steps: [
	{ action: "show" }, { action: "sign", handoff: true, timeout, expect: { check: () => "byPerson" in app } }, { action: "file" },
] });
flow("signing");
flow("hurried", 100);
`

func TestHighlightMarksAStepAndGoes(t *testing.T) {
	t.Parallel()
	f := open(t, signingPage, signingScript)
	f.Run(`app.waiting = true; void (call = sw.execute("name", { text: "Ada" }))`)
	f.WaitUntil("labels.length")
	f.has(`marked`, []any{true, "none"})
	f.has("(app.waiting = false, call.then(({ ok }) => ok))", true)
	f.WaitUntil("!ring()")
	f.has("labels", list{"Enter the <b>name</b>"})
}

func TestHandoff(t *testing.T) {
	t.Parallel()
	f := open(t, `<script>options = { highlight: false }</script>`+signingPage, signingScript)
	f.Run(`app.waiting = true; setTimeout(() => delete app.waiting, 200)`)
	f.succeeds("name", `text: "Ada"`)
	f.has("labels", list{})

	f.fails("hurried", "", page.ExpectationFailed, page.Unknown, "did not come true")
	f.has("[!!ring(), app]", []any{false, map[string]any{}})

	f.Run(`stop = new AbortController(); void (call = sw.execute("signing", {}, { signal: stop.signal }))`)
	f.WaitUntil("ring()?.getAnimations().length")
	f.has("(stop.abort(), call.then(({ ok }) => [ok, !!ring()]))", []bool{false, false})

	reduced := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-reduced-motion", Value: "reduce"}}}
	if _, err := chromedp.Call(f.Context, emulation.SetEmulatedMedia, reduced); err != nil {
		t.Fatal(err)
	}
	f.Run(`void (call = sw.execute("signing"))`)
	f.WaitUntil(`surrounds("#sign")`)
	f.has("[ring().textContent, ring().getAnimations().length]", []any{"Please sign", 0})
	f.Run(`$("dialog").style.marginLeft = "64px"`)
	f.WaitUntil(`surrounds("#sign")`)
	f.Click("#sign")
	receipt := browser.Eval[page.Receipt](f.Tab, "call")
	same(t, "the handoff's effect", receipt.Flow.Steps[1].Effect, page.Verified)
	f.has("app", map[string]bool{"byPerson": true, "marked": false})
}

func TestOwnUIUnderAStrictPolicy(t *testing.T) {
	t.Parallel()
	const policy = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; require-trusted-types-for 'script'"
	s := newSite(t)
	s.File("/options.js", "text/javascript", `options = { approve: undefined }; violations = [];
		addEventListener("securitypolicyviolation", (event) => violations.push(event.violatedDirective));`)
	f := load(t, s, `<script src="/options.js"></script><div id="note" contenteditable>Old</div><button id="sign">Sign</button>`, watchMarks+`
		declare("note");
		declare("sign", { handoff: true, expect: { check: () => !!app.signed } });
		$("#sign").onclick = () => { app.signed = $("#note").textContent; };
		sw.flow({ id: "both", desc: "Both", steps: [{ action: "note", args: { text: "New" } }, { action: "sign" }] });`,
		"Content-Security-Policy", policy)

	f.Run(`void (call = sw.execute("both"))`)
	f.WaitUntil(approvalDialog)
	f.has("getComputedStyle("+approvalDialog+`.querySelector("dialog")).borderRadius`, "14px")
	f.ClickElement(approvalDialog + `.querySelector("[name=yes]")`)
	f.WaitUntil(`surrounds("#sign")`)
	f.has("getComputedStyle(ring()).outlineStyle", "solid")
	f.Click("#sign")
	f.has("call.then(({ ok }) => [ok, app.signed, violations])", []any{true, "New", list{}})
	same(t, "the console", strings.Join(f.Console(), "\n"), "")

	f.Run(`$("#sign").setAttribute("style", "color: red")`)
	f.WaitUntil("violations.length") // the policy is in force
}
