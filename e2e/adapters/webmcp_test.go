package adapters

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/webmcp"
	"github.com/chromedp/chromedp"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/limittest"
)

// agent is Chromium's own WebMCP client, driven from outside the page.
type agent struct {
	*browser.Tab
	t       *testing.T
	mu      sync.Mutex
	tools   map[string]*webmcp.Tool
	answers map[string]*webmcp.EventToolResponded
}

func openWithAgent(t *testing.T, url string) *agent {
	t.Helper()
	a := &agent{t: t, tools: map[string]*webmcp.Tool{}, answers: map[string]*webmcp.EventToolResponded{}}
	a.Tab = browser.NewProfile(t).NewTab(chromedp.WithListener(a.hear))
	a.Navigate(url)
	if _, err := chromedp.Call(a.Context, webmcp.Enable, cdp.Empty{}); err != nil {
		t.Fatalf("this Chromium has no WebMCP client: %v", err)
	}
	return a
}

func (a *agent) hear(event any) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch event := event.(type) {
	case *webmcp.EventToolsAdded:
		for _, tool := range event.Tools {
			a.tools[tool.Name] = tool
		}
	case *webmcp.EventToolsRemoved:
		for _, tool := range event.Tools {
			delete(a.tools, tool.Name)
		}
	case *webmcp.EventToolResponded:
		a.answers[event.InvocationID] = event
	}
}

func (a *agent) listed() map[string]*webmcp.Tool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return maps.Clone(a.tools)
}

func (a *agent) awaitList(names string) {
	a.t.Helper()
	apitest.Eventually(a.t, "the tools are "+names, func() bool { return strings.Join(slices.Sorted(maps.Keys(a.listed())), " ") == names })
}

func (a *agent) invoke(name, input string) (invocation string) {
	a.t.Helper()
	var tool *webmcp.Tool
	apitest.Eventually(a.t, name+" is listed", func() bool { tool = a.listed()[name]; return tool != nil })
	var result webmcp.InvokeToolResult
	// Chromium 156 calls a tool by its name, for which the generated parameters have no field.
	params := map[string]any{"frameId": tool.FrameID, "toolName": name, "input": json.RawMessage(input)}
	if err := chromedp.FromContext(a.Context).Target.Call(a.Context, webmcp.CommandInvokeTool, params, &result); err != nil {
		a.t.Fatal(err)
	}
	return result.InvocationID
}

func answer[T any](a *agent, invocation string) (output T) {
	a.t.Helper()
	var event *webmcp.EventToolResponded
	apitest.Eventually(a.t, "the tool answers", func() bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		event = a.answers[invocation]
		return event != nil
	})
	// Chromium 156 hands some outputs over parsed, and others as their JSON text.
	text := string(event.Output)
	_ = json.Unmarshal(event.Output, &text)
	if err := json.Unmarshal([]byte(text), &output); err != nil {
		a.t.Fatalf("the tool answered %s %q %s: %v", event.Status, event.ErrorText, event.Output, err)
	}
	return output
}

func (a *agent) call(name, input string) page.Receipt {
	a.t.Helper()
	return answer[page.Receipt](a, a.invoke(name, input))
}

func TestBrowsersAgentListsCallsAndResumesTheFlow(t *testing.T) {
	s := server.Start(t, "--demo")
	a := openWithAgent(t, s.URL+"/demo/?save=0")
	const atRest = "describe_page filter_all filter_open filter_shipped hold_order open_order update_order_note"
	a.awaitList(atRest)
	if flow := a.listed()["update_order_note"]; !strings.Contains(flow.Description, "(flow: 4 steps / write)") ||
		!strings.Contains(string(flow.InputSchema), "SO-1002") || flow.Annotations.ReadOnly || !a.listed()["open_order"].Annotations.ReadOnly {
		t.Errorf("the flow is listed as %+v", flow)
	}

	a.Click("#lock")
	invocation := a.invoke("update_order_note", `{"orderId": "SO-1002", "note": "From the browser"}`)
	a.ClickElement(approval)
	locked := answer[page.Receipt](a, invocation)
	wantFailure(t, locked, page.ActionUnavailable, "saving is locked")

	a.Click("#lock")
	invocation = a.invoke("resume_flow", `{"runId": "`+locked.Error.Resume.RunID+`"}`)
	a.ClickElement(approval)
	if r := wantOK(t, answer[page.Receipt](a, invocation)); r.Via != "webmcp" || r.Flow.Completed != 4 {
		t.Errorf("the resume gave %+v", r)
	}
	found := answer[page.Description](a, a.invoke("describe_page", `{"search": "from the browser"}`))
	if len(found.Records) != 1 || found.Records[0].ID != "SO-1002" {
		t.Errorf("describe_page found %+v", found.Records)
	}
	a.awaitList(atRest)
}

func TestBrowsersAgentMeetsTheSameRules(t *testing.T) {
	a := openWithAgent(t, site.New(t).Page("/", "", `
		import { createStepwell } from "/stepwell.js";
		window.ran = [];
		const sw = window.sw = createStepwell({ approve: ({ action }) => action !== "wipe" });
		sw.action({ id: "open@A 1", run: () => ran.push("open") });
		sw.action({ id: "pay", params: [{ name: "sum", type: "integer", max: 9 }, { name: "pin", secret: true, optional: true }], run: () => ran.push("pay") });
		sw.action({ id: "wipe", kind: "danger", run: () => ran.push("wipe") });
		sw.action({ id: "hidden", internal: true, run() {} });
		sw.action({ id: "fail", run() { throw new Error("the till is shut") } });
		sw.action({ id: "hang", run: (_, { signal }) => new Promise(() => (window.hanging = signal)) });
		const once = sw.action({ id: "once", run: () => (once.dispose(), new Promise((done) => setTimeout(done, 1200, "gone"))) });`))
	a.awaitList("describe_page fail hang once open pay wipe")
	if !a.listed()["wipe"].Annotations.Consequential {
		t.Error("a dangerous tool is not marked as consequential")
	}

	wantOK(t, a.call("open", `{"record": "A 1"}`))
	wantFailure(t, a.call("pay", `{"sum": 10}`), page.InvalidParams, "sum")
	wantFailure(t, a.call("pay", `{"sum": 1, "pin": "1234"}`), page.InvalidParams, "pin")
	wantFailure(t, a.call("wipe", `{}`), page.PermissionDenied, "")
	wantFailure(t, a.call("fail", `{}`), page.ExecutionFailed, "the till is shut")
	want(t, a.Tab, "ran", `["open"]`)

	if r := wantOK(t, a.call("once", `{}`)); string(r.Data) != `"gone"` {
		t.Errorf("the tool that withdrew itself gave %s", r.Data)
	}
	a.awaitList("describe_page fail hang open pay wipe")

	invocation := a.invoke("hang", `{}`)
	a.WaitUntil("window.hanging")
	if _, err := chromedp.Call(a.Context, webmcp.CancelInvocation, webmcp.CancelInvocationParams{InvocationID: invocation}); err != nil {
		t.Fatal(err)
	}
	a.WaitUntil("hanging.aborted")

	a.Run("sw.close()")
	a.awaitList("")
}

func TestBrowserTakesOnlySoLongAName(t *testing.T) {
	a := openWithAgent(t, site.New(t).Page("/", "", `
		import { createStepwell } from "/stepwell.js";
		window.refusals = [];
		console.error = (text) => refusals.push(text);
		window.sw = createStepwell();`))
	limittest.Refuses(t, "Page: The name of a WebMCP tool", "WebMCP refused the tool", func(n int) error {
		name, refusal := limittest.Pad(n, "…"), ""
		a.Run(`void sw.action({ id: "` + name + `", run() {} })`)
		apitest.Eventually(t, "the tool is listed or refused", func() bool {
			refusal = browser.Eval[string](a.Tab, "refusals.join()")
			return refusal != "" || a.listed()[name] != nil
		})
		return limittest.ErrorIf(refusal != "", refusal)
	})
}

func TestWebMCPCanBeTurnedOff(t *testing.T) {
	a := openWithAgent(t, site.New(t).Page("/", "", `
		import { createStepwell } from "/stepwell.js";
		const quiet = createStepwell({ app: "quiet", webmcp: false });
		quiet.action({ id: "kept_back", run() {} });
		quiet.ready.then(() => createStepwell().action({ id: "offered", run() {} }));`))
	a.awaitList("describe_page offered")
	wantNoComplaints(t, a.Tab)
}
