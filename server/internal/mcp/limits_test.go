package mcp_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// post sends one message, as a client of the older revisions does.
func post(c apitest.Client, message string) apitest.Response {
	return c.Do(http.MethodPost, "/mcp", message, "Accept", "application/json, text/event-stream")
}

func TestLimitsOfRequests(t *testing.T) {
	w := start(t)
	limittest.Refuses(t, "MCP: A request's body", "exceeds", func(n int) error { return post(w.Client, limittest.Spaced(n, ping)).Err() })
	limittest.Refuses(t, "MCP: Open requests and streams of one token", "64 requests open", func(n int) error {
		secret, _ := w.agentToken("ada", "write")
		for range n - 1 {
			send(t, w.Server, http.MethodGet, "/mcp", secret, "", "Mcp-Session-Id", "any")
		}
		post(w.Client, ping).Want(http.StatusOK)
		return post(w.As(secret), ping).Err()
	})
	limittest.Refuses(t, "MCP: Messages in one batch", "the limit is 64", func(n int) error {
		return post(w.Client, "["+limittest.List(n, `{"jsonrpc":"2.0","id":#,"method":"ping"}`)+"]").Err()
	})
	limittest.Waits(t, "MCP: Wait of one tool call", "get_run", func(t *testing.T, d time.Duration) error {
		w := world{nodetest.StartInMemory(t), t}
		w.publish("slow", strings.Replace(slow, "1h", d.String(), 1))
		answer := string(post(w.Client, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"slow"}}`).Body)
		return limittest.ErrorIf(!strings.Contains(answer, "Succeeded"), answer)
	})
	limittest.Waits(t, "MCP: Time in which a repeat joins an unreported call", "new call", func(t *testing.T, d time.Duration) error {
		w := world{nodetest.StartInMemory(t), t}
		w.publish("slow", strings.Replace(slow, "1h", "9h", 1))
		const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"slow"}}`
		again := time.After(d)
		post(w.Client, call)
		<-again
		return limittest.ErrorIf(!strings.Contains(string(post(w.Client, call).Body), `"repeat":true`), "it is a new call")
	})
}

func TestAKeyHoldsOnlySoLong(t *testing.T) {
	limittest.RefusesNear(t, "MCP: Time in which a call with a key runs once", "new call", func(seconds int) error {
		const keyed = `{"action": "pay", "key": "k1"}`
		w := start(t)
		tab, a := w.tab("ada", "one", "pay"), w.agentOf("ada")
		result := a.begin(t.Context(), "call_action", keyed)
		succeed(tab, tab.Await(wire.Call))
		next(t, result)
		// A day of a whole node's timers would take long to play, so the claim is made older.
		if err := w.Node.DB.Write(t.Context(), func(tx *store.Tx) error {
			_, err := tx.Exec(`UPDATE mcp_calls SET expires_at = expires_at - $1`, int64(seconds)*1e6)
			return err
		}); err != nil {
			t.Fatal(err)
		}
		result = a.begin(t.Context(), "call_action", keyed)
		if seconds > limittest.Number(t, "MCP: Time in which a call with a key runs once") {
			succeed(tab, tab.Await(wire.Call))
		}
		return limittest.ErrorIf(!next(t, result).Get("repeat").Bool(), "it is a new call")
	})
}

func TestLimitsOfWhatIsShown(t *testing.T) {
	w := start(t)
	w.publish("echo", `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"transform","value":"${input.text}"}]}`)
	w.publish("ask", askThenConfirm)
	w.publish("ask_each", `{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"forEach","items":"${input.items}","flow":{"flowId":"ask"}}]}`)
	operator := connect(t, w.URL, w.Token, "")
	limittest.Refuses(t, "MCP: Text of a result", "1 more bytes were left out", func(n int) error {
		text := strings.Repeat("x", n-len(`{"output":""}`))
		result := operator.call("echo", `{"text":"`+text+`"}`)
		want(t, result, "untrusted.output", `"`+text+`"`)
		_, note, clipped := strings.Cut(result.Get("text").Str, "\n[")
		return limittest.ErrorIf(clipped, note)
	})
	limittest.Keeps(t, "MCP: Open questions in a result", func(n int) int {
		id := w.Do(http.MethodPost, "/api/flows/ask_each/runs?wait=60s", `{"input":{"items":[`+limittest.List(n, "{}")+`]}}`).Field("id").Str
		return int(operator.call("get_run", `{"runId":"`+id+`"}`).Get("untrusted.questions.#").Int())
	})

	ada, tab := w.agentOf("ada"), w.tab("ada", "one")
	fixed := len(ada.list().Array())
	limittest.Keeps(t, "MCP: Tools in one page of the list", func(n int) int {
		tab.Offer(strings.Split(limittest.List(n-fixed, "action#"), ",")...)
		listed := 0
		for _, err := range ada.Tools(t.Context(), nil) {
			if err == nil {
				listed++
			}
		}
		agenttest.Equal(t, listed, n)
		return len(ada.list().Array())
	})
}
