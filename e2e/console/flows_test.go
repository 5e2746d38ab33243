package console

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/agenttest"
)

func TestAHandoffIsMadeRunAndRolledBack(t *testing.T) {
	t.Parallel()
	s := server.Start(t, "--demo")
	console := browser.Open(t, s.SignInURL)
	console.Resize(1440, 900)
	d := design(t, console, "desk", "orchestration")
	d.press("Add participant")
	d.choose("participants[0]", "front-desk")
	d.press("Add participant")
	d.choose("participants[1]", "billing-desk")
	d.choose("pattern.strategy", "handoff")
	d.choose("pattern.initialParticipant", "front-desk")
	d.press("Add handoff")
	d.choose("pattern.handoffs[0].from", "front-desk")
	d.choose("pattern.handoffs[0].to", "billing-desk")
	d.WaitUntil(`document.querySelectorAll("flow-picture .arrow").length === 2 && document.querySelector(".box[data-id=billing-desk]")`)
	inspect(t, console, "orchestration")
	press(t, console, "Publish…")
	press(t, console, "Publish")
	press(t, console, "Run")
	fill(t, console, "input.prompt", "I was charged twice.")
	press(t, console, "Start the run")
	press(t, console, "refund")
	console.WaitText("you want the second charge refunded")

	press(t, console, "Flows")
	console.WaitText("support-desk")
	inspect(t, console, "flows")
	fill(t, console, "search", "DESK\n")
	console.WaitUntil(`location.search && !document.body.innerText.includes("confirm-note")`)
	press(t, console, "desk")
	d.press("Edit")
	d.choose("pattern.strategy", "concurrent")
	press(t, console, "Publish…")
	press(t, console, "Publish")
	press(t, console, "Changes")
	console.WaitUntil(`document.querySelector("del").innerText.includes("handoff") && document.querySelector("ins").innerText.includes("concurrent")`)
	inspect(t, console, "compare")
	press(t, console, "← desk")
	press(t, console, "Roll back")
	press(t, console, "Roll back")
	console.WaitText("draft differs")
	agenttest.Equal(t, s.Get("/api/flows/desk").Field("[activeVersion,latestVersion]").Raw, `["1.0.0","1.1.0"]`)
	inspect(t, console, "flow")

	press(t, console, "Delete")
	press(t, console, "Delete")
	console.WaitText("New flow")
	s.Do(http.MethodGet, "/api/flows/desk", nil).Want(http.StatusNotFound)
}

func TestReceiptsBecomeAFlowThatRunsInTheDemo(t *testing.T) {
	t.Parallel()
	s := server.Start(t, "--demo")
	console := browser.Open(t, s.SignInURL)
	console.Resize(1440, 900)
	press(t, console, "Receipts")
	desk := browser.Open(t, s.URL+"/demo/")
	desk.WaitUntil(`window.sw && document.querySelector("#lock")`)
	approve := func() {
		desk.ClickElement(`document.querySelector("[data-stepwell-ui=dialog]").shadowRoot.querySelector("[name=yes]")`)
	}
	desk.Run(`sw.execute("filter_all").then(() => sw.execute("open_order@SO-1002"))`)
	for _, call := range []string{`"note_input", { text: "Side door" }`, `"save_note"`} {
		desk.Run(`window.receipt = sw.execute(` + call + `); 0`)
		approve()
		desk.Run(`receipt`)
	}

	console.WaitUntil(`document.querySelectorAll(".pick").length === 4`)
	console.ClickElement(`document.querySelectorAll(".pick")[3]`)
	at := designer{console, t}.middleOf(`document.querySelector(".pick")`)
	if _, err := chromedp.Run(console.Context, chromedp.MouseClickXY(at[0], at[1], chromedp.ButtonModifiers(kb.ModifierShift))); err != nil {
		t.Fatal(err)
	}
	desk.Run(`sw.execute("filter_all")`)
	console.WaitUntil(`[...document.querySelectorAll(".pick")].map((box) => +box.checked).join("") === "01111"`)
	inspect(t, console, "receipts-picked")
	press(t, console, "Save as flow")
	fill(t, console, "name", "set_note")
	fill(t, console, "params[0]", "order")
	fill(t, console, "params[1]", "the note")
	press(t, console, "Create the draft")
	console.WaitUntil(`document.querySelector("[aria-invalid]").value === "the note"`)
	inspect(t, console, "save-as-flow")
	fill(t, console, "params[1]", "note")
	d := designer{console, t}
	d.press("Create the draft")
	d.Click(".offers [data-value=filter_all]")
	d.settled()
	d.WaitUntil(`document.querySelector(` + browser.Quote(named("definition.steps[2].args.text")) + `).value === "{{note}}"`)
	inspect(t, console, "page-flow")

	press(t, console, "Publish…")
	press(t, console, "Publish")
	press(t, console, "Run")
	fill(t, console, "input.order", "SO-1003")
	fill(t, console, "input.note", "Ring twice")
	press(t, console, "Start the run")
	approve()
	desk.WaitUntil(`document.querySelector("#SO-1003 .note").innerText === "Ring twice"`)
	console.WaitUntil(`document.querySelector("#run-title .badge").innerText === "Succeeded"`)
	agenttest.Equal(t, s.Get("/api/flows/set_note").Field("definition.steps.#.action").Raw,
		`["filter_all","open_order@{{order}}","note_input","save_note","filter_all"]`)
}

func TestTheOtherKindsAreMadeInForms(t *testing.T) {
	t.Parallel()
	s := server.Start(t, "--demo")
	console := browser.Open(t, s.SignInURL)
	console.Resize(1440, 900)
	saved := func(d designer, name, want string) {
		t.Helper()
		d.press("Save")
		agenttest.Equal(t, s.Get("/api/flows/"+name).Field("definition").Raw, want)
	}
	d := design(t, console, "one", "direct")
	d.choose("target.id", "front-desk")
	saved(d, "one", `{"flowKind":"direct","target":{"kind":"agent","id":"front-desk"}}`)

	d = design(t, console, "two", "routing")
	d.press("Add destination")
	d.choose("destinations[0].target.id", "billing-desk")
	d.fill("destinations[0].when", `input.topic == 1`)
	d.press("Add fallback")
	d.choose("fallback.kind", "flow")
	d.choose("fallback.id", "one")
	saved(d, "two", `{"flowKind":"routing","strategy":"rules","destinations":[{"target":{"kind":"agent","id":"billing-desk"},"when":"input.topic == 1"}],"fallback":{"kind":"flow","id":"one"}}`)
	inspect(t, console, "routing")

	d = design(t, console, "three", "composite")
	d.press("Add flow")
	d.choose("flows[0].flowId", "one")
	d.press("Add flow")
	d.choose("flows[1].flowId", "two")
	d.press("Move Flow 2 up")
	saved(d, "three", `{"flowKind":"composite","mode":"sequential","flows":[{"flowId":"two"},{"flowId":"one"}]}`)

	press(t, console, "Flows")
	press(t, console, "New flow")
	fill(t, console, "name", "three")
	press(t, console, "Continue")
	console.WaitUntil(`document.querySelector("[aria-invalid]").value === "three"`)
	inspect(t, console, "new-flow")
}

func TestMarkupInAFlowStaysText(t *testing.T) {
	t.Parallel()
	const markup = `</textarea>"'><img id=injected src=x><b>`
	text := browser.Quote(markup)
	s := server.Start(t)
	s.Do(http.MethodPost, "/api/flows", `{"name": "odd", "description": `+text+`, "definition": {"flowKind": "workflow", "entry": "a",
		"inputSchema": {"properties": {`+text+`: {"enum": [`+text+`], "description": `+text+`}}},
		"nodes": [{"id": "a", "type": "human", "inputType": "text", "prompt": `+text+`}]}}`).Want(http.StatusCreated)
	console := browser.Open(t, s.SignInURL)
	console.Resize(390, 900)
	for _, path := range []string{"", "/odd", "/odd/edit", "/odd/publish", "/odd/run"} {
		console.Navigate(s.URL + "/flows" + path)
		console.WaitText(markup)
		if browser.Eval[bool](console, `!!document.querySelector("#injected, main b") || document.documentElement.scrollWidth > innerWidth`) {
			t.Errorf("/flows%s: text became markup, or widened the page", path)
		}
	}
}
