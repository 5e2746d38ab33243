package mcp_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

const (
	askThenConfirm = `{"flowKind": "workflow", "entry": "colour", "edges": [{"from": "colour", "to": "sure"}], "outputs": "${nodes.colour.output.value}", "nodes": [
		{"id": "colour", "type": "human", "inputType": "choice", "prompt": "Which?", "options": ["red", "blue"]},
		{"id": "sure", "type": "human", "inputType": "confirmation", "prompt": "Sure?"}]}`
	double = `{"flowKind": "workflow", "inputSchema": {"type": "number"}, "entry": "twice", "outputs": "${nodes.twice.output}",
		"nodes": [{"id": "twice", "type": "transform", "value": "${input + input}"}]}`
	slow   = `{"flowKind": "workflow", "entry": "rest", "nodes": [{"id": "rest", "type": "wait", "duration": "1h"}]}`
	inPage = `{"flowKind": "workflow", "entry": "save", "nodes": [{"id": "save", "type": "page", "action": "save"}]}`
)

func TestFlowsFollowTheRoleOrWhatTheAppOffers(t *testing.T) {
	w := start(t)
	w.publish("double", double)
	w.publish("payroll", slow)
	w.publish("hosted", `{"flowKind": "page", "app": "shop", "steps": [{"action": "save"}]}`)
	w.Do(http.MethodPost, "/api/flows", `{"name": "draft", "definition": `+slow+`}`).Want(http.StatusCreated)
	operator, viewer, ada := connect(t, w.URL, w.NewToken("operator"), ""), connect(t, w.URL, w.NewToken("viewer"), ""), w.agentOf("ada")
	want(t, operator.list(), "#.name", "["+fixedNames+`,"double","payroll"]`)
	want(t, viewer.list(), "#.name", "["+fixedNames+"]")
	want(t, ada.list(), "#.name", "["+fixedNames+"]")

	w.Do(http.MethodPut, "/api/apps/shop/agent-flows", `{"flows": ["hosted"]}`).Want(http.StatusUnprocessableEntity)
	w.Do(http.MethodPut, "/api/apps/shop/agent-flows", `{"flows": ["dubble"]}`).Want(http.StatusUnprocessableEntity)
	w.offer("double", "draft")
	next(t, ada.changes)
	want(t, ada.list(), "[#,5.name,5.description,5.inputSchema.properties.input.type]", `[6,"double","About double","number"]`)
	done := ada.call("double", `{"input": 21}`)
	want(t, done, "[status,untrusted.output]", `["Succeeded",42]`)
	want(t, parsed(next(t, ada.progress)), "message", `"twice running"`)
	want(t, w.Get("/api/flowRuns/"+done.Get("runId").Str).Field("@this"), "[subject.user,startedBy]", `["ada","agent:shop/ada"]`)
	want(t, ada.call("double", `{"input": "x"}`), "[status,code]", `["Refused","INVALID"]`)
	want(t, viewer.call("get_run", `{"runId": `+done.Get("runId").Raw+`}`), "untrusted.output", "42")

	secret, _ := w.agentToken("ada", "read")
	for a, flow := range map[*agent]string{ada: "payroll", viewer: "double", connect(t, w.URL, secret, ""): "double"} {
		want(t, a.call("call_action", `{"action": "`+flow+`", "args": {"input": 1}}`), "status", `"Refused"`)
	}
	want(t, w.Get("/api/flowRuns").Field("value"), "#", "1")

	behalf := w.Do(http.MethodPost, "/api/flows/payroll/runs", `{"subject": {"app": "shop", "user": "ada"}}`).Field("id").Raw
	want(t, ada.call("get_run", `{"runId": `+behalf+`}`), "code", `"NOT_FOUND"`)

	w.Do(http.MethodDelete, "/api/flows/double", nil).Want(http.StatusNoContent)
	w.publish("double", double)
	want(t, ada.list(), "#.name", "["+fixedNames+"]")
}

func TestAnAgentAnswersQuestionsButNeverAConfirmation(t *testing.T) {
	w := start(t)
	w.publish("ask", askThenConfirm)
	w.offer("ask")
	for _, a := range []*agent{w.agentOf("ada"), connect(t, w.URL, w.Token, "")} {
		asked := a.call("ask", `{}`)
		run := asked.Get("runId")
		want(t, asked, "[status,isError,untrusted.questions.0.options]", `["WaitingForInput",false,["red","blue"]]`)
		want(t, a.call("ask", `{}`), "[repeat,runId]", "[true,"+run.Raw+"]")
		answering := func(inputID, value string) string {
			return `{"runId": ` + run.Raw + `, "inputId": "` + inputID + `", "value": ` + value + `}`
		}
		colour := asked.Get("untrusted.questions.0.inputId").Str
		want(t, a.call("answer_input", answering(colour, `"green"`)), "code", `"INVALID"`)
		asked = a.call("answer_input", answering(colour, `"red"`))
		want(t, asked, "untrusted.questions.#.[type,personOnly]", `[["confirmation",true]]`)
		sure := asked.Get("untrusted.questions.0.inputId").Str
		for _, value := range []string{"true", "false"} {
			want(t, a.call("answer_input", answering(sure, value)), "[status,code]", `["Refused","FORBIDDEN"]`)
		}

		result := a.begin(t.Context(), "get_run", `{"runId": `+run.Raw+`}`)
		w.Do(http.MethodPost, "/api/flowRuns/"+run.Str+"/inputs/"+sure+"/response", `{"value": true}`).Want(http.StatusAccepted)
		want(t, next(t, result), "[status,untrusted.output]", `["Succeeded","red"]`)
		if again := a.call("ask", `{}`); again.Get("runId").Str == run.Str {
			t.Errorf("a deliberate second call joined the first: %s", again.Raw)
		}
	}
}

func TestALongRunGoesOnUnlessItsCallIsCancelled(t *testing.T) {
	w := start(t)
	w.publish("slow", slow)
	a := connect(t, w.URL, w.Token, "")
	ctx, cancel := context.WithCancel(t.Context())
	a.begin(ctx, "slow", `{"n": 1}`)
	next(t, a.progress)
	cancel()
	apitest.Eventually(t, "the run is cancelled", func() bool { return w.Get("/api/flowRuns").Field("value.0.status").Str == "Cancelled" })

	w.Node.MCP.Patience = time.Second
	left := a.call("slow", `{"n": 2}`)
	want(t, left, "[status,isError]", `["Sleeping",false]`)
	want(t, w.Get("/api/flowRuns/"+left.Get("runId").Str).Field("@this"), "status", `"Sleeping"`)
}

func TestAFailedRunResumesItsPageStep(t *testing.T) {
	w := start(t)
	w.publish("in-page", inPage)
	w.offer("in-page")
	tab, a := w.tab("ada", "one", "save"), w.agentOf("ada")
	result := a.begin(t.Context(), "in-page", `{}`)
	tab.Answer(tab.Await(wire.Call), page.Receipt{ID: "locked", Error: &page.Failure{Code: page.StepFailed, Effect: page.NoEffect, Resume: &page.Handle{RunID: "h", From: 2}}})
	failed := next(t, result)
	want(t, failed, "[status,isError,untrusted.error.code]", `["Failed",true,"STEP_FAILED"]`)
	resume := `{"runId": ` + failed.Get("runId").Raw + `}`

	w.offer()
	want(t, a.call("resume_flow", resume), "code", `"FORBIDDEN"`)
	w.offer("in-page")
	result = a.begin(t.Context(), "resume_flow", resume)
	call := tab.Await(wire.Call)
	want(t, parsed(call.Call), "[action,args.runId]", `["resume_flow","h"]`)
	succeed(tab, call)
	want(t, next(t, result), "status", `"Succeeded"`)
}

func TestAUsersAgentLearnsOnlyTheCodeOfWhatIsNotTheirs(t *testing.T) {
	w := start(t)
	ledger := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "private: ledger-7 is down", map[string]int{"/refuse": http.StatusForbidden, "/lose": http.StatusBadGateway}[r.URL.Path])
	}))
	defer ledger.Close()
	for _, name := range []string{"refuse", "lose"} {
		w.Do(http.MethodPut, "/api/tools/"+name, map[string]string{"type": "http", "url": ledger.URL + "/" + name}).Want(http.StatusOK)
		w.publish(name, `{"flowKind": "workflow", "entry": "a", "nodes": [{"id": "a", "type": "tool", "tool": "`+name+`"}]}`)
	}
	w.publish("vet", `{"flowKind": "workflow", "entry": "a", "nodes": [
		{"id": "a", "type": "human", "inputType": "confirmation", "prompt": "private: is she honest?", "assignees": ["boss"]}]}`)
	w.offer("refuse", "lose", "vet")
	ada, operator := w.agentOf("ada"), connect(t, w.URL, w.NewToken("operator"), "")

	refused, lost, vetted := ada.call("refuse", `{}`), ada.call("lose", `{}`), `{"runId": `+ada.call("vet", `{}`).Get("runId").Raw+`}`
	boss := w.As(w.PageToken("shop", "boss"))
	asked := boss.Get("/api/inputs").Field("value.0")
	boss.Do(http.MethodPost, "/api/flowRuns/"+asked.Get("runId").Str+"/inputs/"+asked.Get("id").Str+"/response", `{"value": false}`).Want(http.StatusAccepted)
	declined := ada.call("get_run", vetted)
	want(t, refused, "untrusted.error.code", `"TOOL_FAILED"`)
	want(t, lost, "untrusted.questions.0.options", `["retry","fail"]`)
	want(t, declined, "untrusted.error.code", `"DECLINED"`)
	if shown := refused.Raw + lost.Raw + declined.Raw; strings.Contains(shown, "private") {
		t.Errorf("the agent was shown what is not its user's: %s", shown)
	}
	want(t, operator.call("get_run", vetted), "untrusted.error.message", `"user:shop/boss declined: private: is she honest?"`)
}
