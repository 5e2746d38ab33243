package mcp_test

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

const fixedNames = `"describe_page","call_action","resume_flow","get_run","answer_input"`

type world struct {
	*nodetest.Server
	t *testing.T
}

func start(t *testing.T) world {
	s := nodetest.Start(t)
	s.PutApp("shop", tabtest.Origin)
	s.Node.MCP.TabGrace = time.Millisecond
	return world{s, t}
}

func (w world) agentToken(user, scope string) (secret, id string) {
	issued := w.Do(http.MethodPost, "/api/apps/shop/agent-tokens", map[string]string{"user": user, "scope": scope}).Want(http.StatusCreated)
	return issued.Field("token").Str, issued.Field("id").Str
}

func (w world) agentOf(user string) *agent {
	secret, _ := w.agentToken(user, "write")
	return connect(w.t, w.URL, secret, "")
}

func (w world) tab(user, id string, actions ...string) *tabtest.Tab {
	return tabtest.Connect(w.t, w.URL, "shop", w.PageToken("shop", user), id, actions...)
}

func (w world) publish(name, definition string) {
	w.Do(http.MethodPost, "/api/flows", `{"name": "`+name+`", "description": "About `+name+`", "definition": `+definition+`}`).Want(http.StatusCreated)
	w.Do(http.MethodPost, "/api/flows/"+name+"/versions", `{"version": "1.0.0"}`).Want(http.StatusCreated)
}

func (w world) offer(ids ...string) {
	w.Do(http.MethodPut, "/api/apps/shop/agent-flows", map[string]any{"flows": append([]string{}, ids...)}).Want(http.StatusOK)
}

func declare(tab *tabtest.Tab, tools ...page.Tool) {
	for i := range tools {
		tools[i].Available = tools[i].Reason == ""
	}
	tab.Send(wire.Message{Type: wire.Catalogue, Catalogue: &page.Catalogue{Tools: tools}})
	tab.Sync()
}

func succeed(tab *tabtest.Tab, call wire.Message) {
	tab.Answer(call, page.Receipt{OK: true, ID: store.NewID()})
}

// wantNoCall fails if the tab has been sent a call that it has not read yet.
func wantNoCall(t *testing.T, tab *tabtest.Tab) {
	t.Helper()
	tab.Send(wire.Message{Type: wire.Ping})
	for {
		if m, err := tab.Read(); err != nil || m.Type == wire.Call || m.Type == wire.Describe {
			t.Fatalf("the tab got %+v, %v", m, err)
		} else if m.Type == wire.Pong {
			return
		}
	}
}

// An agent is the official Go client.
type agent struct {
	*sdk.ClientSession
	t        *testing.T
	changes  chan struct{}
	progress chan *sdk.ProgressNotificationParams
}

type bearer struct {
	http.RoundTripper
	token string
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.token)
	return b.RoundTripper.RoundTrip(r)
}

func connect(t *testing.T, url, token, revision string) *agent {
	t.Helper()
	a := &agent{t: t, changes: make(chan struct{}, 100), progress: make(chan *sdk.ProgressNotificationParams, 100)}
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, &sdk.ClientOptions{
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { a.changes <- struct{}{} },
		ProgressNotificationHandler: func(_ context.Context, r *sdk.ProgressNotificationClientRequest) { a.progress <- r.Params },
	})
	connections := &http.Transport{}
	transport := &sdk.StreamableClientTransport{Endpoint: url + "/mcp", HTTPClient: &http.Client{Transport: bearer{connections, token}}}
	var err error
	if a.ClientSession, err = client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = a.Close(); connections.CloseIdleConnections() })
	return a
}

func (a *agent) list() gjson.Result {
	a.t.Helper()
	result, err := a.ListTools(a.t.Context(), nil)
	if err != nil {
		a.t.Fatal(err)
	}
	return parsed(result.Tools)
}

// begin starts a call. Its result is the structured content, with isError and text added.
func (a *agent) begin(ctx context.Context, name, arguments string) <-chan gjson.Result {
	done := make(chan gjson.Result, 1)
	params := &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)}
	params.SetProgressToken("p")
	go func() {
		result, err := a.CallTool(ctx, params)
		if err != nil {
			done <- parsed(map[string]string{"error": err.Error()})
			return
		}
		content := result.StructuredContent.(map[string]any)
		content["isError"], content["text"] = result.IsError, result.Content[0].(*sdk.TextContent).Text
		done <- parsed(content)
	}()
	return done
}

func (a *agent) call(name, arguments string) gjson.Result {
	a.t.Helper()
	return next(a.t, a.begin(a.t.Context(), name, arguments))
}

func next[T any](t *testing.T, c <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-c:
	case <-time.After(apitest.Patience):
		t.Fatalf("no %T came", v)
	}
	return v
}

func parsed(v any) gjson.Result {
	text, _ := json.Marshal(v)
	return gjson.ParseBytes(text)
}

func want(t *testing.T, got gjson.Result, path, raw string) {
	t.Helper()
	if found := got.Get(path).Raw; found != raw {
		t.Fatalf("%s is %s, want %s, in %s", path, found, raw, got.Raw)
	}
}
