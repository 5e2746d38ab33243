package models_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/stepwell-run/stepwell/internal/modeltest"
	"github.com/stepwell-run/stepwell/server/internal/models"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still replace it
	m.Run()
}

// deltas is a stream of these deltas, which ends as Ollama's do: with "stop", even after calls.
func deltas(list ...string) modeltest.Reply {
	var raw strings.Builder
	for _, delta := range list {
		fmt.Fprintf(&raw, "data: {\"error\":null,\"choices\":[{\"delta\":%s}]}\n\n", delta)
	}
	return modeltest.Reply{Raw: raw.String() + `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\n"}
}

func callsOf(t interface{ Errorf(string, ...any) }, reply models.Reply) string {
	var calls []string
	ids := map[string]bool{"": true}
	for _, call := range reply.Message.Calls {
		if ids[call.ID] {
			t.Errorf("the id %q is empty or used twice", call.ID)
		}
		ids[call.ID] = true
		calls = append(calls, call.Name+call.Arguments)
	}
	return strings.Join(calls, " ")
}

func TestCompatibleServersKeepCallsApart(t *testing.T) {
	const first, second = `"function":{"name":"f","arguments":"{\"n\":1}"}`, `"function":{"name":"f","arguments":"{\"n\":2}"}`
	for name, fragments := range map[string][]string{
		"every index is 0":   {`{"index":0,"id":"a",` + first + `}`, `{"index":0,"id":"b",` + second + `}`},
		"no index, no id":    {`{` + first + `}`, `{` + second + `}`},
		"one id for all":     {`{"index":0,"id":"call_0",` + first + `}`, `{"index":0,"id":"call_0",` + second + `}`},
		"one chunk":          {`{"id":"a",` + first + `},{"id":"b",` + second + `}`},
		"arguments as JSON":  {`{"index":1,"function":{"name":"f","arguments":{"n":1}}}`, `{"index":2,"function":{"name":"f","arguments":{"n":2}}}`},
		"an empty last part": {`{"index":0,` + first + `}`, `{"index":1,` + second + `}`, `{"index":2,"id":"","function":{"name":"","arguments":""}}`},
		"interleaved by id": {`{"id":"a","function":{"name":"f","arguments":"{\"n\""}}`, `{"id":"b","function":{"name":"f","arguments":"{\"n\""}}`,
			`{"id":"a","function":{"arguments":":1}"}}`, `{"id":"b","function":{"arguments":":2}"}}`},
		"a new id for each part": {`{"index":0,"id":"a","function":{"name":"f"}}`, `{"index":0,"id":"x","function":{"arguments":"{\"n\":1}"}}`, `{"index":1,"id":"b",` + second + `}`},
	} {
		t.Run(name, func(t *testing.T) {
			for i, fragment := range fragments {
				fragments[i] = `{"tool_calls":[` + fragment + `]}`
			}
			model, _ := start(t, models.ProviderOpenAI, deltas(fragments...))
			same(t, callsOf(t, turn(t, model, ask("a"))), `f{"n":1} f{"n":2}`)
		})
	}
}

func TestAnyFragmentingGivesTheSameCalls(t *testing.T) {
	replies := make(chan modeltest.Reply, 1)
	server := modeltest.Start(t, func(modeltest.Request) modeltest.Reply { return <-replies })
	model := models.New("test", models.Spec{Provider: models.ProviderOpenAI, Model: "m", BaseURL: server.URL + "/v1"}, "")
	rapid.Check(t, func(r *rapid.T) {
		indexed, identified, repeats := rapid.Bool().Draw(r, "indexed"), rapid.Bool().Draw(r, "identified"), rapid.Bool().Draw(r, "repeats the name")
		var stream, want []string
		for i := range rapid.IntRange(1, 5).Draw(r, "calls") {
			name := rapid.SampledFrom([]string{"f", "g"}).Draw(r, "name")
			arguments, _ := json.Marshal(map[string]any{"a": map[string]string{"b": rapid.StringOf(rapid.RuneFrom([]rune(`{}" x`))).Draw(r, "value")}})
			want = append(want, name+string(arguments))
			for rest, part := string(arguments), 0; rest != ""; part++ {
				n := rapid.IntRange(1, len(rest)).Draw(r, "length")
				function := map[string]any{"arguments": rest[:n]}
				fragment := map[string]any{"index": 0, "function": function}
				if indexed {
					fragment["index"] = i
				}
				if part == 0 || repeats {
					if function["name"] = name; identified {
						fragment["id"] = fmt.Sprint("id", i)
					}
				}
				text, _ := json.Marshal(map[string]any{"tool_calls": []any{fragment}})
				stream, rest = append(stream, string(text)), rest[n:]
			}
		}
		replies <- deltas(stream...)
		if got := callsOf(r, turn(t, model, ask("a"))); got != strings.Join(want, " ") {
			r.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestCompatibleServersEndInManyWays(t *testing.T) {
	const hi = `data: {"choices":[{"delta":{"content":"Hi"}}]}`
	for name, reply := range map[string]modeltest.Reply{
		"no finish reason":            {Raw: hi + "\n\ndata: [DONE]\n\n"},
		"no DONE":                     deltas(`{"content":"Hi"}`),
		"no blank line after the end": {Raw: hi + "\n\n" + `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`},
		"comments and CRLF":           {Raw: ": waiting\r\n\r\n" + `data: {"choices":[]}` + "\r\n\r\n" + hi + "\r\n\r\ndata: [DONE]\r\n\r\n"},
		"typed parts":                 deltas(`{"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"Hi"}]}`),
		"not streamed":                {Raw: `{"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}]}`, Header: http.Header{"Content-Type": {"application/json"}}},
	} {
		t.Run(name, func(t *testing.T) {
			model, server := start(t, models.ProviderOpenAI, reply)
			same(t, turn(t, model, ask("a")).Message.Text, "Hi")
			same(t, len(server.Requests()), 1)
		})
	}
}

func TestAGatewaysReasoningIsJoinedBeforeItGoesBack(t *testing.T) {
	model, server := start(t, models.ProviderOpenAI, deltas(
		`{"channel":"analysis","reasoning_details":[{"type":"reasoning.text","index":0,"text":"First ","signature":null}]}`,
		`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"look."}]}`,
		`{"reasoning_details":[{"type":"reasoning.text","index":0,"signature":"s"},{"type":"reasoning.encrypted","data":"e"}]}`,
		`{"tool_calls":[{"id":"a","function":{"name":"lookup"}}]}`))
	turn(t, model, answered(t, ask("a"), turn(t, model, ask("a"))))
	same(t, gjson.Get(server.Requests()[1].Body, "messages.2.[reasoning_details,channel]").Raw,
		`[[{"index":0,"signature":"s","text":"First look.","type":"reasoning.text"},{"data":"e","type":"reasoning.encrypted"}]]`)
}

func TestAFittedHistoryKeepsCallsAndResultsPaired(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		model, _ := start(t, provider, modeltest.Say("Fine"))
		model.Spec.ContextTokens = 1000
		rapid.Check(t, func(r *rapid.T) {
			req := ask("The task")
			for i := range rapid.IntRange(0, 30).Draw(r, "exchanges") {
				text := strings.Repeat("é", rapid.IntRange(1, 150).Draw(r, "length"))
				message, results := models.Message{Role: models.RoleAssistant, Text: text}, []models.Message(nil)
				for j := range rapid.IntRange(0, 3).Draw(r, "calls") {
					id := fmt.Sprint(i, "-", j)
					if rapid.IntRange(0, 9).Draw(r, "call kept") > 0 {
						message.Calls = append(message.Calls, models.Call{ID: id, Name: "lookup", Arguments: "{}"})
					}
					if rapid.IntRange(0, 9).Draw(r, "result kept") > 0 {
						results = append(results, models.Message{Role: models.RoleTool, CallID: id, Text: strings.Repeat(text, 8)})
					}
				}
				req.Messages = append(append(req.Messages, message), results...)
				if len(message.Calls) == 0 {
					req.Messages = append(req.Messages, models.Message{Role: models.RoleUser, Text: text})
				}
			}
			fitted := model.Fit(req)
			if tokens := models.Estimate(fitted, models.Message{}); tokens > 1010 || fitted.Messages[0].Text != "The task" {
				r.Fatalf("%d tokens, beginning with %q", tokens, fitted.Messages[0].Text)
			}
			if _, err := model.Turn(t.Context(), fitted, nil); err != nil { // the server checks the pairing
				r.Fatal(err)
			}
		})
	})
}
