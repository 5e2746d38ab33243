package e2e

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"

	"github.com/coder/websocket"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
)

// steadyLoad does a little of everything in each round, and checks that it worked.
type steadyLoad struct {
	*server.Server
	t       *testing.T
	desk    *browser.Tab // the demo, which is never reloaded
	console apitest.Client
}

func newSteadyLoad(t *testing.T, s *server.Server) *steadyLoad {
	s.PutApp("shop", tabtest.Origin)
	s.Do(http.MethodPut, "/api/models/steady", `{"provider": "scripted", "script": [
		{"calls": [{"name": "save"}]}, {"text": "It is saved now."}]}`).Want(http.StatusOK)
	s.Do(http.MethodPut, "/api/agents/clerk", `{"instructions": "Save.", "model": "steady", "tools": ["page"]}`).Want(http.StatusOK)
	s.Do(http.MethodPut, "/api/apps/shop/assistant", `{"agent": "clerk"}`).Want(http.StatusOK)
	publishFlow(s.Client, "hosted-note", hostedNote)
	publishFlow(s.Client, "hosted-save", `{"flowKind": "page", "app": "shop", "steps": [{"action": "save"}]}`)
	publishFlow(s.Client, "double", `{"flowKind": "workflow", "entry": "twice", "nodes": [{"id": "twice", "type": "transform", "value": "twice"}]}`)
	publishFlow(s.Client, "review", `{"flowKind": "workflow", "entry": "sure", "edges": [{"from": "sure", "to": "rest"}, {"from": "sure", "to": "each"}], "nodes": [
		{"id": "sure", "type": "human", "inputType": "confirmation", "prompt": "Go on with ${input.user}?"},
		{"id": "rest", "type": "wait", "duration": "5ms"},
		{"id": "each", "type": "forEach", "items": "${[{'n': 1}, {'n': 2}]}", "flow": {"flowId": "double"}}]}`)

	l := &steadyLoad{Server: s, t: t, desk: browser.Open(t, s.URL+"/demo/?save=0"), console: apitest.NewClient(t, s.URL, "")}
	l.console.HTTP.Jar, _ = cookiejar.New(nil) // which fails for no options
	l.console.Do(http.MethodGet, strings.TrimPrefix(s.SignInURL, s.URL), nil).Want(http.StatusSeeOther)
	return l
}

var shopTools = []page.Tool{{ID: "save", Label: "Save", Kind: page.Write, Available: true}}

// A visitor is one round's user, with a tab on a socket.
type visitor struct {
	*steadyLoad
	round       int
	user, token string
	tab         *tabtest.Tab
	receipts    int
}

func (l *steadyLoad) round(n int) {
	v := &visitor{steadyLoad: l, round: n, user: fmt.Sprint("user-", n)}
	v.token = l.PageToken("shop", v.user)
	v.connect()
	for range 5 {
		v.tab.Deliver(v.receipt())
	}
	v.runPageFlowAcrossALostSocket()
	v.askTheAssistant()
	v.callThroughMCP()
	v.watchInTheConsole(v.parkAndAnswer())
	if n%2 == 0 {
		_ = v.tab.Conn.Close(websocket.StatusGoingAway, "")
	} else {
		_ = v.tab.Conn.CloseNow()
	}
	if n%4 == 0 {
		l.useTheDesk(n / 4)
	}
}

func (v *visitor) connect() {
	v.tab = tabtest.Connect(v.t, v.URL, "shop", v.token, "tab-of-"+v.user, "save")
}

func (v *visitor) receipt() page.Receipt {
	v.receipts++
	return page.Receipt{OK: true, ID: fmt.Sprint(v.user, "-", v.receipts), Action: "save", Args: map[string]any{"note": strings.Repeat("text ", 200)}}
}

func (v *visitor) answerCall() {
	v.t.Helper()
	v.tab.Answer(v.tab.Await(wire.Call), v.receipt())
}

func (v *visitor) describe() {
	v.t.Helper()
	v.tab.Send(wire.Message{Type: wire.Result, ID: v.tab.Await(wire.Describe).ID, Description: &page.Description{Actions: shopTools}})
}

func (v *visitor) start(flow, input, wait string) (run string) {
	request := fmt.Sprintf(`{"input": %s, "subject": {"app": "shop", "user": %q}}`, input, v.user)
	return v.Do(http.MethodPost, "/api/flows/"+flow+"/runs"+wait, request).Header.Get("Location")
}

func (v *visitor) runPageFlowAcrossALostSocket() {
	run := v.start("hosted-save", "{}", "")
	call, lost := v.tab.Await(wire.Call), v.tab
	if v.round%2 == 0 {
		_ = lost.Conn.CloseNow()
	}
	// Otherwise the server learns of the loss only from the newer socket.
	v.tab = tabtest.Dial(v.t, v.URL, tabtest.Origin)
	v.tab.Send(tabtest.Hello("shop", v.token, "tab-of-"+v.user))
	v.tab.Send(wire.Message{Type: wire.Catalogue, Catalogue: &page.Catalogue{Tools: shopTools}})
	if again := v.tab.Await(wire.Call); again.ID != call.ID {
		v.t.Fatalf("call %s came again as %s", call.ID, again.ID)
	}
	v.tab.Answer(call, v.receipt())
	_ = lost.Conn.CloseNow()
	runReaches(v.Client, run, "Succeeded")
}

func (v *visitor) askTheAssistant() {
	person := v.As(v.token)
	message := person.Do(http.MethodPost, "/api/assistant/conversations/chat/messages", `{"text": "Save it"}`).Want(http.StatusAccepted).Field("id").Str
	answer := v.follow(person, "/api/assistant/messages/"+message+"/events")
	v.describe() // for the assistant's glance at the page, and then before each of the model's turns
	v.describe()
	v.answerCall()
	v.describe()
	answer.awaitLine("It is saved now.")
	runReaches(v.Client, "/api/flowRuns/"+message, "Succeeded")
	answer.leave()
}

// parkAndAnswer has two readers of the run's events, of whom one leaves early. Every fourth run is cancelled.
func (v *visitor) parkAndAnswer() (run string) {
	run = v.start("review", fmt.Sprintf(`{"user": %q}`, v.user), "?wait=60s")
	v.follow(v.Client, run+"/events").leave()
	events := v.follow(v.Client, run+"/events")
	defer events.leave()
	if v.round%4 == 3 {
		v.Do(http.MethodPost, run+"/cancel", nil)
		events.awaitLine("run.cancelled")
		return run
	}
	question := v.Get(run + "/inputs").Field("value.0.id").Str
	v.Do(http.MethodPost, run+"/inputs/"+question+"/response", `{"value": true}`).Want(http.StatusAccepted)
	events.awaitLine("run.succeeded")
	return run
}

type eventStream struct {
	t     *testing.T
	lines *bufio.Scanner
	leave func()
}

func (l *steadyLoad) follow(c apitest.Client, path string) eventStream {
	request, _ := http.NewRequestWithContext(l.t.Context(), http.MethodGet, c.URL+path, nil)
	request.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := c.HTTP.Do(request)
	if err != nil || response.StatusCode != http.StatusOK {
		l.t.Fatalf("GET %s: %v, %v", path, response, err)
	}
	return eventStream{l.t, bufio.NewScanner(response.Body), func() { _ = response.Body.Close() }}
}

func (s eventStream) awaitLine(text string) {
	s.t.Helper()
	for s.lines.Scan() {
		if strings.Contains(s.lines.Text(), text) {
			return
		}
	}
	s.t.Fatalf("the stream ended without %q: %v", text, s.lines.Err())
}

type withBearer struct {
	http.RoundTripper
	token string
}

func (b withBearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.token)
	return b.RoundTripper.RoundTrip(r)
}

// callThroughMCP alternates between two revisions, which listen for changes in different ways.
func (v *visitor) callThroughMCP() {
	token := v.As(v.token).Do(http.MethodPost, "/api/me/agent-tokens", `{}`).Want(http.StatusCreated).Field("token").Str
	connections := &http.Transport{}
	defer connections.CloseIdleConnections()
	client := sdk.NewClient(&sdk.Implementation{Name: "steady", Version: "1"}, &sdk.ClientOptions{
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) {},
	})
	transport := &sdk.StreamableClientTransport{Endpoint: v.URL + "/mcp", HTTPClient: &http.Client{Transport: withBearer{connections, token}}}
	session, err := client.Connect(v.t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: []string{"2026-07-28", "2025-11-25"}[v.round%2]})
	if err != nil {
		v.t.Fatal(err)
	}
	defer session.Close()
	var result *sdk.CallToolResult
	called := make(chan error, 1)
	go func() {
		var err error
		result, err = session.CallTool(v.t.Context(), &sdk.CallToolParams{Name: "save"})
		called <- err
	}()
	v.answerCall()
	if err := <-called; err != nil || result.IsError {
		v.t.Fatalf("the MCP call gave %+v, %v", result, err)
	}
}

func (v *visitor) watchInTheConsole(run string) {
	runPage := strings.Replace(run, "/api/flowRuns/", "/runs/", 1)
	views := [][2]string{{runPage, "/live" + runPage}, {"/", "/live/overview"}, {"/runs", "/live/runs"}, {"/receipts", "/live/receipts"}, {"/pages", "/live/pages"}}
	view := views[v.round%len(views)]
	v.console.Get(view[0])
	live, _, err := websocket.Dial(v.t.Context(), v.URL+view[1], &websocket.DialOptions{HTTPClient: v.console.HTTP})
	if err == nil {
		defer func() { _ = live.CloseNow() }()
		_, _, err = live.Read(v.t.Context())
	}
	if err != nil {
		v.t.Fatalf("%s: %v", view[1], err)
	}
}

// useTheDesk changes a note in the real tab, by a run and by the page's own call in turn.
// Now and then it revokes the tab's token, so that the tab has to get another and reconnect.
func (l *steadyLoad) useTheDesk(n int) {
	if n%5 == 4 {
		l.Do(http.MethodPost, "/api/apps/demo/revocations", `{"user": "demo-user"}`).Want(http.StatusOK)
	}
	note := fmt.Sprint("Note ", n)
	if n%2 == 0 {
		request := strings.Replace(noteRequest, "From the server", note, 1)
		run := l.Do(http.MethodPost, "/api/flows/hosted-note/runs", request).Want(http.StatusAccepted).Header.Get("Location")
		l.desk.ClickElement(dialogYes)
		runReaches(l.Client, run, "Succeeded")
	} else {
		l.desk.Run(`void (window.changing = sw.execute("update_order_note", { orderId: "SO-1002", note: ` + browser.Quote(note) + ` }))`)
		l.desk.ClickElement(dialogYes)
		l.desk.WaitUntil(`(await changing).ok`)
	}
	l.desk.WaitUntil(`document.querySelector("#SO-1002 .note").textContent === ` + browser.Quote(note))
}
