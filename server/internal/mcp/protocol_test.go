package mcp_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/mcp"
	"github.com/stepwell-run/stepwell/server/internal/node"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

func TestEveryRevisionListsCallsReportsAndCancels(t *testing.T) {
	w := start(t)
	for _, revision := range sdk.SupportedProtocolVersions() {
		t.Run(revision, func(t *testing.T) {
			w := world{w.Server, t}
			secret, _ := w.agentToken(revision, "write")
			a := connect(t, w.URL, secret, revision)
			if got := a.InitializeResult().ProtocolVersion; got != revision {
				t.Fatalf("the revision is %s", got)
			}
			want(t, a.list(), "#.name", "["+fixedNames+"]")
			tab := w.tab(revision, "one", "save")
			next(t, a.changes)
			want(t, a.list(), "#.name", "["+fixedNames+`,"save"]`)

			result := a.begin(t.Context(), "save", `{"note": "x"}`)
			call := tab.Await(wire.Call)
			want(t, parsed(call.Call), "@this", `{"action":"save","args":{"note":"x"}}`)
			tab.Send(wire.Message{Type: wire.Progress, ID: call.ID, Step: &page.Progress{Total: 2, StepReport: page.StepReport{Index: 1, Action: "open", Status: page.Done}}})
			want(t, parsed(next(t, a.progress)), "[progress,total,message]", `[1,2,"open done"]`)
			succeed(tab, call)
			want(t, next(t, result), "[status,isError,untrusted.receipt.ok]", `["Succeeded",false,true]`)

			ctx, cancel := context.WithCancel(t.Context())
			a.begin(ctx, "save", `{}`)
			call = tab.Await(wire.Call)
			cancel()
			if got := tab.Await(wire.Cancel).ID; got != call.ID {
				t.Errorf("%s was cancelled in place of %s", got, call.ID)
			}

			_ = tab.Conn.CloseNow()
			next(t, a.changes)
		})
	}
}

const (
	ping   = `{"jsonrpc": "2.0", "id": 1, "method": "ping"}`
	listen = `{"jsonrpc": "2.0", "id": 1, "method": "subscriptions/listen", "params": {"notifications": {"toolsListChanged": true}, ` + modernMeta + `}}`

	modernMeta = `"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}`
)

// send makes a request by hand. Headers are pairs of name and value.
func send(t *testing.T, s *nodetest.Server, method, path, token, body string, headers ...string) *http.Response {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(body))
	headers = append(headers, "Content-Type", "application/json", "Accept", "application/json, text/event-stream", "Authorization", "Bearer "+token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := s.HTTP.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func TestRequestsAreCheckedBeforeTheProtocol(t *testing.T) {
	s := nodetest.Start(t, func(c *node.Config) { c.PublicURL = "https://example.com/stepwell" })
	s.PutApp("shop", "https://app.example.com")
	minter := s.Do(http.MethodPost, "/api/tokens", `{"role": "minter", "app": "shop"}`).Field("token").Str
	for name, c := range map[string]struct {
		token, body string
		headers     []string
		status      int
		says        string
	}{
		"on loopback":        {s.Token, ping, nil, 200, `"result"`},
		"through the proxy":  {s.Token, ping, []string{"Host", "example.com", "Origin", "https://example.com"}, 200, `"result"`},
		"under another name": {s.Token, ping, []string{"Host", "other.example"}, 403, "--public-url"},
		"from another site":  {s.Token, ping, []string{"Origin", "https://app.example.com"}, 403, "origin"},
		"from another port":  {s.Token, ping, []string{"Origin", "http://127.0.0.1:1"}, 403, "origin"},
		"with no token":      {"", ping, nil, 401, "assistant panel"},
		"with a guess":       {"guess", ping, nil, 401, "not known"},
		"with a page token":  {s.PageToken("shop", "ada"), ping, nil, 401, `kind \"agent\" is needed`},
		"as a minter":        {minter, ping, nil, 403, "only issues"},
		"with no JSON":       {s.Token, "{", nil, 400, "malformed"},
		"with too much":      {s.Token, strings.Repeat(" ", mcp.MaxRequestBytes+1), nil, 413, "exceeds"},
	} {
		response := send(t, s, http.MethodPost, "/stepwell/mcp", c.token, c.body, c.headers...)
		body, _ := io.ReadAll(response.Body)
		if response.StatusCode != c.status || !strings.Contains(string(body), c.says) || c.status == 401 && response.Header.Get("WWW-Authenticate") != "Bearer" {
			t.Errorf("a request %s got %d: %s", name, response.StatusCode, body)
		}
	}
}

func TestRevokingATokenEndsItsStreamsAndCancelsItsCalls(t *testing.T) {
	w := start(t)
	tab := w.tab("ada", "one", "save")
	secret, id := w.agentToken("ada", "write")
	streams := []*http.Response{
		send(t, w.Server, http.MethodPost, "/mcp", secret, listen, "Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "subscriptions/listen"),
		send(t, w.Server, http.MethodGet, "/mcp", secret, "", "Mcp-Session-Id", "any"),
	}
	result := connect(t, w.URL, secret, "").begin(t.Context(), "save", `{}`)
	tab.Await(wire.Call)

	w.Do(http.MethodDelete, "/api/tokens/"+id, nil).Want(http.StatusNoContent)
	tab.Await(wire.Cancel)
	want(t, next(t, result), "[isError,status,note]", `[true,"Unknown","the token was revoked"]`)
	for _, stream := range streams {
		if _, err := io.ReadAll(stream.Body); err != nil || stream.StatusCode != http.StatusOK {
			t.Errorf("a stream with status %d ended with %v", stream.StatusCode, err)
		}
	}
}

func TestASessionOutlivesItsServer(t *testing.T) {
	w := start(t)
	secret, _ := w.agentToken("ada", "write")
	a := connect(t, w.URL, secret, "2025-06-18")
	w.Restart()
	want(t, a.list(), "#.name", "["+fixedNames+"]")
}
