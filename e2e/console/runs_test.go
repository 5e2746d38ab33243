package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
)

// hostile would run a script, and leave an image, if a page took it for markup.
const hostile = `</textarea></pre></title>"'><img src=x onerror=alert(1)>`

func waitStatus(tab *browser.Tab, status string) {
	tab.WaitUntil(`document.querySelector("#run-title .badge").textContent === ` + browser.Quote(status))
}

func waitBox(tab *browser.Tab, id, tone string) {
	tab.WaitUntil(`document.querySelector("g.box.` + tone + `[data-id='` + id + `']")`)
}

func wantNoMarkup(t *testing.T, tab *browser.Tab) {
	t.Helper()
	tab.WaitText(hostile)
	if browser.Eval[bool](tab, `!!document.querySelector("main img")`) {
		t.Errorf("%s took text for markup", browser.Eval[string](tab, "location.pathname"))
	}
}

func openRun(t *testing.T, tab *browser.Tab, flow string) {
	t.Helper()
	press(t, tab, "Runs")
	tab.WaitText("Every execution")
	press(t, tab, flow)
	tab.WaitUntil(`document.querySelector("#run-title") && document.querySelector("#live-state").textContent === "Live"`)
}

func TestOneTimelineLeadsFromAModelTurnToWhatThePageChanged(t *testing.T) {
	s := server.Start(t, "--demo")
	desk := browser.Open(t, s.URL+"/demo/")
	carrier := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(w, `{"day":"Friday"}`)
	}))
	defer carrier.Close()
	lab := agenttest.New(s.Client, "openai")
	lab.Put("/api/tools/move_delivery", `{"type":"http","url":"`+carrier.URL+`"}`)
	first := modeltest.Use("move_delivery", `{"order":"SO-1002"}`)
	first.Text = "I will move the delivery, and then note it on the order."
	lab.Agent("clerk", `"tools":["move_delivery","page:update_order_note"]`, first,
		modeltest.Use("update_order_note", `{"orderId":"SO-1002","note":"Delivery moved to Friday"}`), modeltest.Say("SO-1002 now arrives on Friday, and its note says so."))
	lab.Flow("reschedule", agenttest.Direct("clerk"))

	console := browser.Open(t, s.SignInURL)
	press(t, console, "Pages")
	console.WaitText("1 tab connected")
	press(t, console, "Inbox")
	console.WaitText("Nothing is waiting")
	inspect(t, console, "inbox-empty")
	lab.Start("reschedule", `{"input":{"prompt":"Move SO-1002 to the next free day"},"subject":{"app":"demo","user":"demo-user"}}`)
	console.WaitText("move_delivery")
	inspect(t, console, "inbox")

	openRun(t, console, "reschedule")
	waitBox(console, "clerk", "warn")
	press(t, console, "Approve")
	console.WaitText("Friday")
	console.Click(".moments [data-kind=tool] summary")
	desk.ClickElement(`document.querySelector("[data-stepwell-ui=dialog]").shadowRoot.querySelector("dialog[open] [name=yes]")`)
	waitStatus(console, "Succeeded")
	waitBox(console, "clerk", "good")
	kinds := browser.Eval[string](console, `[...document.querySelectorAll(".moments > li")].map((e) => e.dataset.depth + e.dataset.kind).join(" ")`)
	if want := "0agent 1turn 1question 1tool 1turn 1page 1turn"; kinds != want {
		t.Errorf("the timeline is %q, want %q", kinds, want)
	}
	console.WaitUntil(`document.querySelector(".in-page").innerText.match(/save_note[^]*editing|save_note[^]*SO-1002/)`)
	console.WaitUntil(`document.querySelector("#run-usage tbody").innerText.match(/clerk.*\s3\s+30\s+15/)`)
	console.Click(".moments [data-kind=tool] details[open] summary") // an update has not closed it
	inspect(t, console, "run")

	press(t, console, "Receipt")
	console.WaitText("4 of 4 completed")
	console.ClickElement(`document.readyState === "complete" && document.querySelector(".facts a[href*='/runs/']")`)
	waitStatus(console, "Succeeded")
}

func TestAModelsTextShowsAsItIsWrittenAndStaysText(t *testing.T) {
	s := server.Start(t)
	next := make(chan string)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for text := range next {
			_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%s}}]}\n\n", browser.Quote(text))
			w.(http.Flusher).Flush()
		}
		_, _ = fmt.Fprint(w, "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n")
	}))
	t.Cleanup(model.Close)
	t.Cleanup(s.Kill)
	lab := agenttest.New(s.Client, "openai")
	lab.Put("/api/models/slow", `{"provider":"openai","model":"slow","baseUrl":"`+model.URL+`"}`)
	lab.Put("/api/agents/poet", `{"instructions":"Write.","model":"slow"}`)
	lab.Flow("poem", agenttest.Direct("poet"))
	lab.Flow("anthology", `{"flowKind":"composite","mode":"sequential","flows":[{"flowId":"poem"}]}`)
	s.Do(http.MethodPost, "/api/flows/anthology/runs", map[string]any{"input": map[string]string{"prompt": hostile}}).Want(http.StatusAccepted)

	console := browser.Open(t, s.SignInURL)
	openRun(t, console, "anthology")
	console.WaitText("model turn")
	next <- "Roses are "
	console.WaitText("Roses are")
	next <- hostile
	wantNoMarkup(t, console)
	waitStatus(console, "Running")
	close(next)
	waitStatus(console, "Succeeded")
	wantNoMarkup(t, console)
	press(t, console, "Conversation 1")
	console.WaitUntil(`document.querySelector(".talk")`)
	wantNoMarkup(t, console)
	press(t, console, "Timeline 3")
	press(t, console, "Open the child run")
	press(t, console, "Output in full")
	console.WaitText("run.succeeded")
	console.WaitText("<img src=x")
}

func TestARunIsCancelledResumedAndAnsweredWithoutLosingTyping(t *testing.T) {
	s := server.Start(t)
	lab := agenttest.New(s.Client, "openai")
	lab.Flow("survey", `{"flowKind":"workflow","entry":"name","edges":[{"from":"name","to":"size"},{"from":"size","to":"refuse","when":"nodes.size.output.value == 'huge'"}],"nodes":[
		{"id":"name","type":"human","inputType":"text","prompt":"${input.prompt}"},
		{"id":"size","type":"human","inputType":"choice","prompt":"Which size?","options":["small","huge"]},
		{"id":"refuse","type":"fail","code":"TOO_BIG","message":"we have none that large"}]}`)
	console := browser.Open(t, s.SignInURL)
	press(t, console, "Runs")
	console.WaitText("No runs yet")
	inspect(t, console, "runs-empty")
	first := lab.Run("survey", hostile)

	openRun(t, console, "survey")
	wantNoMarkup(t, console)
	press(t, console, "Cancel run")
	press(t, console, "Cancel run")
	waitStatus(console, "Cancelled")
	press(t, console, "Resume")
	waitStatus(console, "Waiting for input")

	press(t, console, "Inbox")
	console.WaitText("the oldest first")
	fill(t, console, "value", "Ann")
	second := lab.Run("survey", "Who else?")
	console.WaitText("Who else?")
	press(t, console, "Answer")
	press(t, console, "huge")
	console.WaitUntil(`document.querySelectorAll(".question").length === 1 && !document.body.innerText.includes("Which size?")`)
	first.Settle().Fails("TOO_BIG", "none that large").Has("steps.0.output.value", `"Ann"`)

	fill(t, console, "value", "Too late")
	console.Run(`document.addEventListener("htmx:beforeSwap", (e) => e.preventDefault())`) // the click comes before the next update
	second.Answer("Bob")
	press(t, console, "Answer")
	console.WaitText("already answered")
	console.WaitText("Too late")

	press(t, console, "Runs")
	console.WaitText("TOO_BIG")
	inspect(t, console, "runs")
	choose(t, console, "status", "Failed")
	press(t, console, "Filter")
	console.WaitUntil(`location.search.includes("Failed") && document.querySelectorAll("tbody tr").length === 1`)
	press(t, console, "survey")
	waitBox(console, "refuse", "bad")
	inspect(t, console, "run-failed")
	press(t, console, "Retry")
	console.WaitText("tried again after")
}

func TestMagenticShowsItsLedgersAndItsConversation(t *testing.T) {
	s := server.Start(t, "--demo")
	s.Do(http.MethodPost, "/api/flows/explain-returns/runs", `{"input":{"prompt":"Why did returns rise in March?"}}`).Want(http.StatusAccepted)
	console := browser.Open(t, s.SignInURL)
	openRun(t, console, "explain-returns")
	console.WaitUntil(`document.querySelector("#run-ledger").innerText.includes("Boots account for 28")`)
	press(t, console, "Approve")
	waitStatus(console, "Succeeded")
	waitBox(console, "returns-analyst", "good")
	console.WaitText("Round 3, 0 stalls")
	console.WaitUntil(`document.querySelector("#run-usage").innerText.includes("scripted")`)
	inspect(t, console, "run-magentic")
	console.ClickElement(`document.readyState === "complete" && document.querySelector(".views a[href*=conversation]")`)
	console.WaitUntil(`document.querySelector(".talk").innerText.match(/To returns-analyst[^]*28 of 30[^]*size chart[^]*Boots explain 93%/)`)
	inspect(t, console, "run-conversation")
}

func TestARunOfTenThousandEventsKeepsItsPageSmall(t *testing.T) {
	s := server.Start(t)
	lab := agenttest.New(s.Client, "openai")
	lab.Flow("double", `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"transform","value":"${input * 2}"}]}`)
	lab.Flow("many", `{"flowKind":"workflow","entry":"each","nodes":[{"id":"each","type":"forEach","items":"${input.items}","flow":{"flowId":"double"},"concurrency":64}]}`)
	run := lab.Start("many", `{"input":{"items":[`+strings.Repeat("1,", 4999)+`21]}}`)
	if events := s.Get(run.Path() + "?wait=60s").Field("lastEventId").Int(); events < 10_000 {
		t.Fatalf("the run has only %d events", events)
	}
	console := browser.Open(t, s.SignInURL)
	console.Navigate(s.URL + "/runs/" + run.ID)
	console.WaitText("1 to 250 of 5,026")
	if elements := browser.Eval[int](console, `document.querySelectorAll("*").length`); elements > 10_000 {
		t.Errorf("the page has %d elements", elements)
	}
	t.Log(browser.Eval[string](console, `(async () => {
		const frames = [];
		for (let last = performance.now(); frames.length < 60; last += frames.at(-1)) {
			scrollBy(0, 200);
			frames.push(await new Promise(requestAnimationFrame) - last);
		}
		frames.sort((a, b) => a - b);
		const [page] = performance.getEntriesByType("navigation");
		return JSON.stringify({ served: page.responseEnd, loaded: page.loadEventEnd, medianFrame: frames[30], worstFrame: frames[59] }) + " in ms";
	})()`))
	press(t, console, "Last")
	console.WaitText("4,777 to 5,026")
	console.ClickElement(`document.readyState === "complete" && document.querySelector(".views a[href*=events]")`)
	console.WaitText("run.created")
	inspect(t, console, "run-events")
}
