package e2e

import (
	"net/http"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

const (
	hostedNote = `{"flowKind": "page", "app": "demo", "params": [{"name": "orderId"}, {"name": "note"}], "steps": [
		{"action": "filter_all"}, {"action": "open_order@{{orderId}}"}, {"action": "note_input", "args": {"text": "{{note}}"}}, {"action": "save_note"}]}`
	confirmedNote = `{"flowKind": "workflow", "entry": "sure", "edges": [{"from": "sure", "to": "change"}], "nodes": [
		{"id": "sure", "type": "human", "inputType": "confirmation", "prompt": "Change ${input.orderId}?"},
		{"id": "change", "type": "flow", "flow": {"flowId": "hosted-note"}}]}`
	noteRequest   = `{"input": {"orderId": "SO-1002", "note": "From the server"}, "subject": {"app": "demo", "user": "demo-user"}}`
	noteIsChanged = `document.querySelector("#SO-1002 .note").textContent === "From the server"`
	dialogYes     = `document.querySelector("[data-stepwell-ui=dialog]")?.shadowRoot.querySelector("[name=yes]")`
)

func runReaches(c apitest.Client, path, status string) (run apitest.Response) {
	c.T.Helper()
	apitest.Eventually(c.T, "the run is "+status, func() bool {
		if run = c.Get(path); run.Field("endedAt").Exists() && run.Field("status").Str != status {
			c.T.Fatalf("the run ended as %s", run.Body)
		}
		return run.Field("status").Str == status
	})
	return run
}

func TestAServerRunSurvivesARestartAndResumesItsPageStep(t *testing.T) {
	s := server.Start(t, "--demo")
	publishFlow(s.Client, "hosted-note", hostedNote)
	publishFlow(s.Client, "confirmed-note", confirmedNote)
	tab := browser.Open(t, s.URL+"/demo/?save=0")
	apitest.Eventually(t, "the tab is connected", func() bool { return s.Get("/api/pages").Field("value.#").Int() == 1 })
	tab.Click("#lock")
	run := s.Do(http.MethodPost, "/api/flows/confirmed-note/runs?wait=30s", noteRequest).Want(http.StatusOK).Header.Get("Location")

	s.Restart()
	question := s.Get(run + "/inputs").Field("value.0.id").Str
	s.Do(http.MethodPost, run+"/inputs/"+question+"/response", `{"value": true}`).Want(http.StatusAccepted)
	tab.ClickElement(dialogYes)
	failed := runReaches(s.Client, run, "Failed")
	if got := failed.Field("error.[code,details.flow.completed,details.error.resume.from]").Raw; got != `["ACTION_UNAVAILABLE",3,4]` {
		t.Fatalf("the run failed with %s", failed.Field("error").Raw)
	}

	tab.Click("#lock")
	s.Do(http.MethodPost, run+"/retry", nil).Want(http.StatusAccepted)
	tab.ClickElement(dialogYes)
	done := runReaches(s.Client, run, "Succeeded")
	tab.WaitUntil(noteIsChanged)
	if done.Field("output.resumed").Str != failed.Field("error.details.error.resume.runId").Str {
		t.Errorf("the flow was not resumed: %s", done.Field("output").Raw)
	}
	child := done.Field(`steps.#(key=="change").childRunId`).Raw
	if got := s.Get("/api/receipts?app=demo").Field("value.#.[ok,runId]").Raw; got != "[[true,"+child+"],[false,"+child+"]]" {
		t.Errorf("the receipts are %s, for run %s", got, child)
	}
}

func TestAPageRunWaitsForATabAndOutlivesTheServerWhileThePersonDecides(t *testing.T) {
	s := server.Start(t, "--demo")
	publishFlow(s.Client, "hosted-note", hostedNote)
	run := s.Do(http.MethodPost, "/api/flows/hosted-note/runs", noteRequest).Want(http.StatusAccepted).Header.Get("Location")
	runReaches(s.Client, run, "WaitingForPage")
	tab := browser.Open(t, s.URL+"/demo/?save=0")
	tab.WaitUntil(dialogYes)

	s.Restart()
	runReaches(s.Client, run, "Running")
	tab.ClickElement(dialogYes)
	runReaches(s.Client, run, "Succeeded")
	tab.WaitUntil(noteIsChanged)
	if receipts := s.Get("/api/receipts?app=demo"); receipts.Field("value.#").Int() != 1 {
		t.Errorf("the flow did not run exactly once: %s", receipts.Body)
	}
}
