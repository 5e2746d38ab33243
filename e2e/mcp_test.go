package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

// An outsideAgent is the official TypeScript client, in a process of its own.
type outsideAgent struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Reader
}

func startOutsideAgent(t *testing.T, url, token, negotiation string) outsideAgent {
	ctx, cancel := context.WithTimeout(t.Context(), 2*apitest.Patience)
	node := exec.CommandContext(ctx, "node", "testdata/mcp-agent.mjs", url+"/mcp", negotiation)
	node.Env, node.Stderr = append(os.Environ(), "STEPWELL_TOKEN="+token), t.Output()
	in, _ := node.StdinPipe()
	out, _ := node.StdoutPipe()
	if err := node.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cancel(); _ = node.Wait() })
	return outsideAgent{t, in, bufio.NewReader(out)}
}

// ask sends a line, lets the person do what they must, and checks part of the result.
func (a outsideAgent) ask(line string, person func(), path, want string) gjson.Result {
	a.t.Helper()
	_, _ = fmt.Fprintln(a.in, line)
	if person != nil {
		person()
	}
	result, err := a.out.ReadString('\n')
	if got := gjson.Get(result, path).Raw; err != nil || got != want {
		a.t.Fatalf("%s gave %s for %s, want %s (%v): %s", line, got, path, want, err, result)
	}
	return gjson.Parse(result)
}

func TestAnOutsideAgentRunsAndResumesAFlowInALiveTab(t *testing.T) {
	const (
		outcome  = "structuredContent.[status,untrusted.receipt.flow.completed]"
		dialogNo = `document.querySelector("[data-stepwell-ui=dialog]").shadowRoot.querySelector("[name=no]")`
	)
	s := server.Start(t, "--demo")
	tab := browser.Open(t, s.URL+"/demo/?save=0")
	apitest.Eventually(t, "the tab offers its flow", func() bool {
		return s.Get("/api/pages").Field(`value.0.catalogue.tools.#(id=="update_order_note")`).Exists()
	})
	person := s.As(s.PageToken("demo", "demo-user"))
	token := person.Do(http.MethodPost, "/api/me/agent-tokens", `{}`).Want(http.StatusCreated).Field("token").Str
	approve := func() { tab.ClickElement(dialogYes) }

	for negotiation, revision := range map[string]string{"auto": "2026-07-28", "legacy": "2025-11-25"} {
		agent := startOutsideAgent(t, s.URL, token, negotiation)
		listed := agent.ask("list", nil, `[revision,tools.#(name=="update_order_note").inputSchema.required]`, `["`+revision+`",["orderId","note"]]`)
		if size := len(listed.Get("tools").Raw); size >= 4000 {
			t.Errorf("the tools take %d bytes: %s", size, listed.Get("tools.#.name").Raw)
		}
		change := func(note string) string {
			return `{"name": "update_order_note", "arguments": {"orderId": "SO-1002", "note": "` + note + `"}}`
		}
		shows := func(note string) {
			tab.WaitUntil(`document.querySelector("#SO-1002 .note").textContent === ` + browser.Quote(note))
		}

		done := agent.ask(change(revision), approve, outcome, `["Succeeded",4]`)
		shows(revision)
		if done.Get("progress.0").Str != "filter_all running" {
			t.Errorf("the progress was %s", done.Get("progress").Raw)
		}
		s.Get("/api/receipts/" + done.Get("structuredContent.untrusted.receipt.id").Str)

		agent.ask(change("unwanted"), func() { tab.ClickElement(dialogNo) }, "[isError,structuredContent.untrusted.receipt.error.code]", `[true,"PERMISSION_DENIED"]`)
		agent.ask(`{"name": "describe_page", "arguments": {"search": "SO-1002"}}`, nil, "structuredContent.untrusted.page.records.#.fields.note", `["`+revision+`"]`)

		tab.Click("#lock")
		failed := agent.ask(change("resumed "+revision), approve, outcome, `["Failed",3]`)
		tab.Click("#lock")
		handle := failed.Get("structuredContent.untrusted.receipt.error.resume.runId").Raw
		agent.ask(`{"name": "resume_flow", "arguments": {"runId": `+handle+`}}`, approve, "structuredContent.[status,untrusted.receipt.resumed]", `["Succeeded",`+handle+`]`)
		shows("resumed " + revision)
	}
}
