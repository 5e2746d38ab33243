package assistant

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

func TestWithoutAModelTheDemoRunsStopsAndResumesFromThePalette(t *testing.T) {
	t.Parallel()
	s := server.Start(t, "--demo")
	p := openDesk(t, s)
	p.click(".setup summary")
	p.shows("Chat is not set up", "STEPWELL_MODEL")
	p.inspect("palette")
	p.click(".setup summary")

	p.Click("#lock")
	p.click(".suggestion")
	p.click("[name=run]")
	p.approve()
	p.shows("Stopped at step 4 of 4", "Resume from step 4")
	p.inspect("form")
	apitest.Eventually(t, "the receipt is stored", func() bool { return s.Get("/api/receipts").Field("value.#").Int() == 1 })
	p.Reload()
	p.shows("Resume from step 4")
	p.Click("#lock")
	p.click(".resume")
	p.approve()
	p.WaitUntil(inPanel(".work.done"))
	agenttest.Equal(t, p.note(), "Leave at the side door")

	// A flow that something else calls leaves the panel untouched.
	p.WaitUntil("!" + inPanel(".resume"))
	p.Run(`window.touched = 0; new MutationObserver(() => touched++).observe(` + root + `.querySelector(".log"), { subtree: true, childList: true });
		window.receipt = sw.execute("update_order_note", { orderId: "SO-1001", note: "Direct" }); 0`)
	p.approve()
	agenttest.Equal(t, browser.Eval[[]any](p.Tab, "receipt.then(({ ok }) => [ok, touched])"), "[true 0]")

	addModel(t, s)
	p.click(".setup summary")
	p.click(".setup button")
	p.WaitUntil(inPanel(".composer"))
}

func TestWithoutAServerThePaletteWorksByKeyboardAloneInAnotherLanguage(t *testing.T) {
	t.Parallel()
	app := site.New(t)
	p := open(t, browser.NewProfile(t), app.Page("/", `<main><h1>Shop</h1></main><style>* { color: red !important; font-size: 40px } :root { --stepwell-accent: rgb(80, 0, 160) }</style>`, `
		import { createStepwell } from "/stepwell.js";
		const sw = createStepwell({ assistant: { words: { title: "Helfer", run: "Los", done: "Fertig" } } });
		addEventListener("keydown", (event) => (window.heard ??= []).push(event.key));
		sw.action({ id: "other", desc: "Something else", run() {} });
		sw.action({ id: "book", desc: "Book a table", kind: "read", run: (args) => { window.got = args; return "<i>Table 4</i>" }, params: [
			{ name: "guests", type: "integer", min: 1 }, { name: "area", options: ["inside", "terrace"] }, { name: "dog", type: "boolean" },
			{ name: "wishes", type: "array" }, { name: "when", format: "date", optional: true }] });`))
	p.WaitUntil(inPanel(".launcher"))
	const viewFetched = `performance.getEntriesByType("resource").some(({ name }) => name.includes("/view-"))`
	agenttest.Equal(t, browser.Eval[bool](p.Tab, viewFetched), false)
	agenttest.Equal(t, browser.Eval[[]string](p.Tab, `((s) => [s.backgroundColor, s.fontSize])(getComputedStyle(`+inPanel(".launcher")+`))`), "[rgb(80, 0, 160) 14px]")

	p.keys(kb.Tab + kb.Enter)
	p.WaitUntil(root + `.activeElement?.type === "search" && ` + viewFetched)
	p.shows("Helfer", "Chat is not set up", "Something else")
	p.keys("table" + kb.ArrowDown + kb.Enter)
	p.keys("3" + kb.Tab + "t" + kb.Tab + "n" + kb.Tab + "quiet" + kb.Enter + "window")
	p.click("[name=run]")
	p.shows("Fertig", "<i>Table 4</i>")
	agenttest.Equal(t, string(browser.Eval[json.RawMessage](p.Tab, "JSON.parse(JSON.stringify(got, Object.keys(got).sort()))")),
		`{"area":"terrace","dog":false,"guests":3,"wishes":["quiet","window"]}`)

	p.keys(kb.Escape + kb.Escape)
	p.WaitUntil(root + `.activeElement?.className === "launcher" && !document.querySelector("stepwell-assistant").open`)
	agenttest.Equal(t, browser.Eval[[]string](p.Tab, "heard"), "[Tab]")
}

func TestAPersonConnectsTheirAgentAndRevokesIt(t *testing.T) {
	t.Parallel()
	s := server.Start(t, "--demo")
	p := openDesk(t, s)
	p.click("[name=plug]")
	p.click("[name=name]")
	p.keys("Laptop" + kb.Tab + "Read o")
	p.click("[name=create]")
	p.shows("shown only once", "Read only · Expires")
	p.inspect("connect")
	settings := gjson.Get(browser.Eval[string](p.Tab, inPanel(".issued pre")+".textContent"), "mcpServers.*")
	agenttest.Equal(t, settings.Get("url").Str, s.URL+"/mcp")
	agent := s.As(settings.Get("headers.Authorization").Str[len("Bearer "):])
	agent.Get("/api/pages")

	p.click(".listing .quiet")
	p.shows("None yet.")
	agent.Do(http.MethodGet, "/api/pages", nil).Want(http.StatusUnauthorized)
	agenttest.Equal(t, p.count(".issued pre"), 0)
}

func TestTheToolsAreReadAgainAfterAnOperationAndNotDuringIt(t *testing.T) {
	t.Parallel()
	tab := browser.Open(t, site.New(t).Page("/", "", `
		import { createStepwell } from "/stepwell.js";
		import { createAssistant } from "/stepwell-assistant.js";
		window.sw = createStepwell();
		window.looks = 0;
		sw.action({ id: "watched", available: () => !!++looks, run() {} });
		sw.action({ id: "quick", kind: "read", run() {} });
		sw.action({ id: "slow", kind: "read", run: () => new Promise((done) => { looks = 0; setTimeout(() => done(looks), 600); }) });
		await createAssistant(sw).refresh();
		sw.execute("quick");
		window.during = (await sw.execute("slow")).data;`))
	tab.WaitUntil(`window.during !== undefined`)
	if looks := browser.Eval[int](tab, `during`); looks != 0 {
		t.Errorf("the tools were read %d times while an operation ran", looks)
	}
	tab.WaitUntil(`looks > 0`)
}
