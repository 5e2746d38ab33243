package runtime

import (
	"fmt"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
)

func TestTwoCallersTakeTurns(t *testing.T) {
	tab := openDesk(t, `{"open":"fetch"}`)
	call(t, tab, `(sw.execute("update_order_note", { orderId: "A", note: "first" }), `+changeB+`)`, "ok 4/4")
	expect(t, tab, `app.events`, []string{"filter", "open A", "type A", "save A", "filter", "open B", "type B", "save B"})
}

func TestAMisbehavingHandlerGetsAReceiptAndTheNextCallWorks(t *testing.T) {
	tab := openPage(t, "", `
		sw.action({ id: "throws", run() { throw new Error("boom"); } });
		sw.action({ id: "rejects", run: () => Promise.reject({ status: 409 }) });
		sw.action({ id: "hangs", timeout: 100, run: (_, { signal }) => new Promise(() => window.signal = signal) });
		sw.action({ id: "cyclic", run() { const a = {}; a.a = a; return a; } });
		sw.action({ id: "double", params: [{ name: "n", type: "number" }], run: async ({ n }) => 2 * n });`)
	call(t, tab, `sw.execute("throws")`, "EXECUTION_FAILED unknown", "boom")
	call(t, tab, `sw.execute("rejects")`, "EXECUTION_FAILED unknown", `{"status":409}`)
	call(t, tab, `sw.execute("hangs")`, "EXECUTION_FAILED unknown", "did not finish")
	expect(t, tab, `signal.aborted`, true)
	call(t, tab, `sw.execute("cyclic")`, "ok")
	expect(t, tab, `[last.data === undefined, last.notes[0].includes("circular")]`, []bool{true, true})
	call(t, tab, `sw.execute("double", { n: 21 })`, "ok")
	expect(t, tab, `last.data`, 42)
	call(t, tab, `sw.execute("double", { n: 1 }, { signal: AbortSignal.abort() })`, "CANCELLED none")
}

func TestNothingThatADeveloperGetsWrongThrows(t *testing.T) {
	tab := openPage(t, "<button></button>", `
		const loop = { action: "x" };
		loop.args = loop;
		sw.action();
		sw.action({ id: "typo", run() {}, availabke: () => true });
		sw.action({ id: "selector", element: "button", timeout: 50 });
		sw.action({ id: "flags", run() {}, params: [{ name: "p", pattern: /a/i }] });
		sw.flow({ id: "loop", steps: [loop] });
		sw.record({ id: 1, fields: () => { throw new Error("gone"); } });
		sw.state("big", () => 1n);
		sw.action({ id: "fine", run() {} });`)
	call(t, tab, `sw.execute("typo")`, "INVALID_DECLARATION none", `did you mean "available"?`)
	wantConsole(t, tab, `action "typo" is declared wrongly: availabke is not a known field`)
	wantConsole(t, tab, "id is required")
	call(t, tab, `sw.execute("selector")`, "ACTION_UNAVAILABLE none", "must give a DOM element")
	call(t, tab, `sw.execute("flags")`, "INVALID_DECLARATION none", "params[0].pattern has flags")
	call(t, tab, `sw.execute("loop")`, "INVALID_DECLARATION none", "refers to itself")
	call(t, tab, `sw.execute("fine", { n: 1n })`, "INVALID_PARAMS none", "BigInt")
	call(t, tab, `sw.execute("fine", "text")`, "INVALID_PARAMS none", "must be an object")
	call(t, tab, `sw.execute()`, "ACTION_NOT_FOUND none")
	call(t, tab, `sw.resume()`, "INVALID_PARAMS none", "runId is required")
	expect(t, tab, `sw.describe({ budget: "lots" }).then((d) => d.records[0].fields.unreadable)`, "gone")
	call(t, tab, `sw.execute("fine", null, null)`, "ok")
}

func TestTheDialogShowsTextAsTextAndARefusalTouchesNothing(t *testing.T) {
	tab := browser.Open(t, site.New(t).Page("/", `<main><input aria-label="Name" style="margin-top: 300vh"></main>`, `
		import { createStepwell } from "/stepwell.js";
		window.sw = createStepwell();
		sw.action({ id: "name", desc: "<b>Name</b>", element: document.querySelector("input") });
		sw.flow({ id: "f", params: [{ name: "p" }], steps: [{ action: "name", args: { text: "{{p}}" }, optional: true }] });`))
	for _, refuse := range []func(){
		func() { tab.ClickElement(fmt.Sprintf(dialogButton, "no")) },
		func() { tab.Run(fmt.Sprintf(dialogButton, "no") + `.closest("dialog").requestClose()`) },
	} {
		tab.Run(`window.pending = sw.execute("f", { p: "<img src=x>" }); 0`)
		tab.WaitUntil(fmt.Sprintf(dialogButton, "no"))
		tab.CheckAccessibility()
		expect(t, tab, `(form => [form.innerText.includes("<img src=x>"), !!form.querySelector("img, b")])(`+fmt.Sprintf(dialogButton, "no")+`.form)`, []bool{true, false})
		refuse()
		call(t, tab, `pending`, "PERMISSION_DENIED none 0/1")
		expect(t, tab, `[scrollY, document.querySelector("input").value.length, document.querySelectorAll("[data-stepwell-ui]").length]`, []int{0, 0, 0})
	}
}

func TestAPopoverIsOpenAgainAfterTheDialog(t *testing.T) {
	tab := browser.Open(t, site.New(t).Page("/", `<div id="editor" popover><button id="save">Save</button></div>`, `
		import { createStepwell } from "/stepwell.js";
		window.sw = createStepwell();
		sw.action({ id: "save", element: save, timeout: 300 });`))
	tab.Run(`editor.showPopover(); window.pending = sw.execute("save"); 0`)
	tab.WaitUntil(fmt.Sprintf(dialogButton, "yes"))
	tab.ClickElement(fmt.Sprintf(dialogButton, "yes"))
	call(t, tab, `pending`, "ok")
}

func TestThePersonTypesASecretInThePage(t *testing.T) {
	tab := openPage(t, `<input type="password">`, `sw.action({ id: "pin", element: document.querySelector("input") });`)
	tab.Run(`window.pending = sw.execute("pin", {}, { via: "agent" }); 0`)
	tab.WaitUntil(fmt.Sprintf(dialogButton, "text") + `.value = "s3cret-pin"`)
	tab.ClickElement(fmt.Sprintf(dialogButton, "yes"))
	call(t, tab, `pending`, "ok")
	expect(t, tab, `[document.querySelector("input").value, last.args.text]`, []string{"s3cret-pin", "[secret]"})
}

func TestAPanicGivesReceiptsAndANewEngine(t *testing.T) {
	tab := browser.NewProfile(t).NewTab()
	// A length past the end of the inbox makes the real module panic.
	beforeLoad(t, tab, `const { instantiate } = WebAssembly;
		WebAssembly.instantiate = async (...args) => {
			const { exports } = await instantiate(...args);
			const handle = (size, ...rest) => exports.handle(window.sabotage && !(window.sabotage = false) ? 2 ** 30 : size, ...rest);
			return { exports: { ...exports, handle } };
		};
		const { put } = IDBObjectStore.prototype;
		IDBObjectStore.prototype.put = function (entry) { window.journalled = entry.value; return put.call(this, entry); };`)
	tab.Navigate(deskURL(t, `{"saveUrl":"/hangs","idempotent":true}`))
	awaitDesk(tab).Run(`window.running = ` + changeB + `; window.queued = sw.execute("filter_all"); 0`)
	// The journal names the one running step once it has taken back the steps that it announced.
	tab.WaitUntil(`app.events.includes("save B") && journalled.steps?.at(-1).path === "4"`)
	tab.Run(`window.sabotage = true`)

	call(t, tab, `queued`, "RUNTIME_UNAVAILABLE none", "crashed")
	call(t, tab, `running`, "STEP_FAILED/INTERRUPTED unknown 3/4 resumable")
	wantConsole(t, tab, "slice bounds out of range")
	call(t, tab, `(habits.saveUrl = null, sw.resume(last.error.resume.runId))`, "ok 4/4")
	expect(t, tab, `app.events`, []string{"filter", "open B", "type B", "save B", "save B"})
}

func TestAPolicyThatBlocksWasmIsNamed(t *testing.T) {
	script := `import { createStepwell } from "/stepwell.js"; window.sw = createStepwell(); sw.action({ id: "a", run() {} });`
	tab := browser.Open(t, site.New(t).Page("/", "", script, "Content-Security-Policy", "script-src 'self'"))
	call(t, tab, `sw.execute("a")`, "RUNTIME_UNAVAILABLE none", "'wasm-unsafe-eval' to script-src")
	expect(t, tab, `Promise.all([sw.ready, fetch("/stepwell.js").then((r) => r.ok)])`, []bool{false, true})
}

func TestAFailedDownloadIsTriedAgainAtTheNextCall(t *testing.T) {
	tab := openPage(t, "", `const { fetch } = window;
		window.fetch = (url) => window.reachable ? fetch(url) : Promise.reject(new TypeError("Failed to fetch"));
		sw.action({ id: "a", run() {} });`)
	call(t, tab, `sw.execute("a")`, "RUNTIME_UNAVAILABLE none", "could not be loaded")
	call(t, tab, `(window.reachable = true, sw.execute("a"))`, "ok")
}

func TestClosingAnswersEveryCallHonestly(t *testing.T) {
	tab := openPage(t, "", `
		sw.action({ id: "pay", run: () => {} });
		sw.action({ id: "leave", run: () => sw.close() });
		sw.flow({ id: "both", steps: [{ action: "pay" }, { action: "leave" }] });`)
	tab.WaitUntil("window.sw && sw.ready")
	call(t, tab, `sw.execute("both")`, "INTERRUPTED unknown", "may or may not have taken effect: the runtime was closed")
	call(t, tab, `sw.execute("both")`, "RUNTIME_UNAVAILABLE none", "did not run")

	// Closing at each moment while a call is on its way to the engine.
	expect(t, tab, `(async () => {
		const { createStepwell } = await import("/stepwell.js");
		let answered = 0;
		for (let turns = 0; turns < 4; turns++) {
			const other = createStepwell();
			await other.ready;
			const calling = other.execute("nothing");
			for (let i = 0; i < turns; i++) await 0;
			other.close();
			answered += await calling.then(() => 1);
		}
		return answered;
	})()`, 4)
}
