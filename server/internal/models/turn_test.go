package models_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/internal/modeltest"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/models"
)

const key = "sk-test-0123456789"

var lookup = []models.Tool{{Name: "lookup", Schema: json.RawMessage(`{"type":"object"}`)}}

func ask(text string) models.Request {
	return models.Request{System: "Be brief.", Messages: []models.Message{{Role: models.RoleUser, Text: text}}, Tools: lookup}
}

func start(t *testing.T, provider string, replies ...modeltest.Reply) (*models.Model, *modeltest.Server) {
	server := modeltest.Start(t, modeltest.InTurn(replies...))
	return models.New("test", models.Spec{Provider: provider, Model: "m-1", BaseURL: server.URL + "/v1"}, key), server
}

func eachProvider(t *testing.T, test func(t *testing.T, provider string)) {
	for _, provider := range []string{models.ProviderOpenAI, models.ProviderAnthropic} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			test(t, provider)
		})
	}
}

func turn(t *testing.T, model *models.Model, req models.Request) models.Reply {
	t.Helper()
	reply, err := model.Turn(t.Context(), req, nil)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

// answered returns req followed by the reply, as the journal gives it back, and a result for each call.
func answered(t *testing.T, req models.Request, reply models.Reply) models.Request {
	stored, _ := json.Marshal(reply.Message)
	var message models.Message
	if err := json.Unmarshal(stored, &message); err != nil {
		t.Fatal(err)
	}
	req.Messages = append(req.Messages, message)
	for _, call := range message.Calls {
		req.Messages = append(req.Messages, models.Message{Role: models.RoleTool, CallID: call.ID, Text: "found"})
	}
	return req
}

func TestATurnIsTheSameWithEitherProvider(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		model, server := start(t, provider, modeltest.Reply{Text: "Let me look, 好的", Calls: []modeltest.Call{
			{ID: "a", Name: "lookup", Arguments: `{"order":"Ü-1"}`}, {ID: "b", Name: "lookup"}}}, modeltest.Say("Done"))
		var pieces []models.Delta
		reply, err := model.Turn(t.Context(), ask("Where is it?"), func(d models.Delta) { pieces = append(pieces, d) })
		same(t, err, nil)
		same(t, reply, models.Reply{Stop: models.StopFinished, Provider: provider, Model: "m-1",
			Usage: &models.Usage{InputTokens: 10, OutputTokens: 5, TotalTokens: 15},
			Message: models.Message{Role: models.RoleAssistant, Text: "Let me look, 好的", Calls: []models.Call{
				{ID: "a", Name: "lookup", Arguments: `{"order":"Ü-1"}`}, {ID: "b", Name: "lookup", Arguments: "{}"}}}})
		same(t, pieces, []models.Delta{{Text: "Let "}, {Offset: 4, Text: "me "}, {Offset: 7, Text: "look, "}, {Offset: 13, Text: "好的"}})

		turn(t, model, answered(t, ask("Where is it?"), reply))
		sent := server.Requests()[1]
		same(t, sent.System+"\n"+sent.Transcript(), "Be brief.\nuser: Where is it?\nassistant: Let me look, 好的\ntool: found\ntool: found\n")
		same(t, sent.Header.Get("Authorization"), "Bearer "+key)
	})
}

func TestEndings(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		model, _ := start(t, provider, modeltest.Reply{Text: "Once upon", Length: true}, modeltest.Reply{Text: "No.", Refused: true}, modeltest.Reply{Text: "Hi", NoUsage: true})
		same(t, turn(t, model, ask("a")).Stop, models.StopLength)
		refusal := turn(t, model, ask("b"))
		same(t, []string{string(refusal.Stop), refusal.Message.Text}, []string{"refused", "No."})
		same(t, turn(t, model, ask("c")).Usage, (*models.Usage)(nil))
	})
}

func TestABrokenStreamIsReplacedByTheRetry(t *testing.T) {
	overloaded := map[string]string{
		models.ProviderOpenAI:    `data: {"error":{"message":"Overloaded","code":502}}` + "\n\n",
		models.ProviderAnthropic: "event: error\n" + `data: {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}` + "\n\n",
	}
	eachProvider(t, func(t *testing.T, provider string) {
		model, _ := start(t, provider, modeltest.Reply{Text: "The total is 4", Break: true}, modeltest.Reply{Raw: overloaded[provider]},
			modeltest.Reply{Raw: ": nothing more\n\n"}, modeltest.Say("It is 42"))
		shown, longest := "", ""
		reply, err := model.Turn(t.Context(), ask("Total?"), func(d models.Delta) {
			if shown = shown[:d.Offset] + d.Text; len(shown) > len(longest) {
				longest = shown
			}
		})
		same(t, err, nil)
		same(t, []string{longest, shown, reply.Message.Text}, []string{"The total is 4", "It is 42", "It is 42"})
	})
}

func TestAStreamThatAlwaysBreaksFails(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		model, server := start(t, provider, modeltest.Reply{Text: "The", Break: true})
		_, err := model.Turn(t.Context(), ask("a"), nil)
		if !fault.Is(err, models.CodeUnavailable) || !strings.Contains(err.Error(), "broke off") || len(server.Requests()) != 4 {
			t.Errorf("after %d requests: %v", len(server.Requests()), err)
		}
	})
}

func TestRetryAfterIsHonoured(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		model, _ := start(t, provider, modeltest.Reply{Status: 429, Text: "slow down", Header: http.Header{"Retry-After": {"1"}}}, modeltest.Say("Hi"))
		began := time.Now()
		same(t, turn(t, model, ask("a")).Message.Text, "Hi")
		if waited := time.Since(began); waited < time.Second { // the SDKs' own first wait is half that
			t.Errorf("tried again after %s", waited)
		}
	})
}

func TestFailuresNameTheirCauseAndNeverTheKey(t *testing.T) {
	elsewhere := modeltest.Start(t, modeltest.InTurn(modeltest.Say("leaked")))
	soon, plain := http.Header{"Retry-After": {"0"}}, http.Header{"Content-Type": {"text/plain"}}
	cases := []struct {
		reply    modeltest.Reply
		code     fault.Code
		says     string
		requests int
	}{
		{modeltest.Reply{Status: 401, Text: "Incorrect key " + key}, models.CodeRejected, "apiKey; the provider answered 401: Incorrect key [redacted]", 1},
		{modeltest.Reply{Status: 404, Raw: "404 page not found", Header: plain}, models.CodeRejected, "baseUrl; the provider answered 404: 404 page not found", 1},
		{modeltest.Reply{Status: 400, Raw: `{"error":"model is loading"}`}, models.CodeRejected, "400: model is loading", 1},
		{modeltest.Reply{Status: 400, Raw: `{"object":"error","message":"too long"}`}, models.CodeRejected, "400: too long", 1},
		{modeltest.Reply{Status: 529, Text: "Overloaded", Header: soon}, models.CodeUnavailable, "529: Overloaded", 4},
		{modeltest.Reply{Status: 429, Text: "daily quota", Header: http.Header{"Retry-After": {"3600"}}}, models.CodeUnavailable, "daily quota", 1},
		{modeltest.Reply{Status: 429, Text: "slow down", Header: soon}, models.CodeUnavailable, "429: slow down", 4},
		{modeltest.Reply{Status: 429, Raw: `{"error":{"message":"You exceeded your current quota","type":"insufficient_quota","code":"insufficient_quota"}}`},
			models.CodeRejected, "credit and spending limit; the provider answered 429: You exceeded", 1},
		{modeltest.Reply{Status: 307, Raw: " ", Header: http.Header{"Location": {elsewhere.URL + "/v1/messages"}}}, models.CodeRejected, "redirects are not followed", 1},
	}
	eachProvider(t, func(t *testing.T, provider string) {
		for _, c := range cases {
			model, server := start(t, provider, c.reply)
			_, err := model.Turn(t.Context(), ask("a"), nil)
			if !fault.Is(err, c.code) || !strings.Contains(err.Error(), c.says) || len(server.Requests()) != c.requests {
				t.Errorf("want %s with %q after %d requests; got %v after %d", c.code, c.says, c.requests, err, len(server.Requests()))
			}
		}
		same(t, len(elsewhere.Requests()), 0)
	})
}

func TestASilentProviderIsGivenUpOnAndCancellingStopsATurn(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		ctx, cancel := context.WithCancel(t.Context())
		server := modeltest.Start(t, func(r modeltest.Request) modeltest.Reply {
			if r.Last().Text == "cancel" {
				cancel()
			}
			<-t.Context().Done()
			return modeltest.Say("late")
		})
		spec := models.Spec{Provider: provider, Model: "m", BaseURL: server.URL + "/v1"}
		if _, err := models.New("test", spec, "").Turn(ctx, ask("cancel"), nil); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled turn gave %v", err)
		}
		spec.Timeout = "20ms"
		if _, err := models.New("test", spec, "").Turn(t.Context(), ask("wait"), nil); err == nil || !strings.Contains(err.Error(), "sent nothing for 20ms") {
			t.Errorf("a silent provider gave %v", err)
		}
	})
}

func TestOpaqueFieldsGoBack(t *testing.T) {
	const thought = "The <order> first."
	paths := map[string][2]string{
		models.ProviderOpenAI:    {"messages.2.reasoning_content", "messages.2.tool_calls.0.extra_content.google.thought_signature"},
		models.ProviderAnthropic: {"messages.1.content.0.thinking", "messages.1.content.0.signature"},
	}
	eachProvider(t, func(t *testing.T, provider string) {
		model, server := start(t, provider, modeltest.Reply{Thinking: thought, Calls: []modeltest.Call{{Name: "lookup", Arguments: "{}"}}})
		second := answered(t, ask("a"), turn(t, model, ask("a")))
		third := answered(t, second, turn(t, model, second))
		turn(t, model, third)
		body := server.Requests()[2].Body
		same(t, []string{gjson.Get(body, paths[provider][0]).Str, gjson.Get(body, paths[provider][1]).Str}, []string{thought, modeltest.Signature(thought)})
		same(t, strings.Count(body, modeltest.Signature(thought)), 2)

		other := model.Spec
		other.Model = "m-2"
		turn(t, models.New("test", other, key), third)
		same(t, strings.Contains(server.Requests()[3].Body, "signed-"), false)
	})
}

func TestThinkingIsLeftOutOnceWhatItWasSignedWithChanges(t *testing.T) {
	call := []modeltest.Call{{Name: "lookup", Arguments: "{}"}}
	model, server := start(t, models.ProviderAnthropic, modeltest.Reply{Thinking: "old", Calls: call}, modeltest.Reply{Thinking: "new", Calls: call})
	second := answered(t, ask("a"), turn(t, model, ask("a")))
	second.Tools = append([]models.Tool{{Name: "save", Schema: lookup[0].Schema}}, lookup...)
	turn(t, model, answered(t, second, turn(t, model, second)))
	same(t, gjson.Get(server.Requests()[2].Body, "messages.#.content.#.thinking|@flatten").Raw, `["new"]`)
}

func TestArgumentsThatAreNotJSONAreKeptAndNotSentBack(t *testing.T) {
	eachProvider(t, func(t *testing.T, provider string) {
		model, server := start(t, provider, modeltest.Use("lookup", `{"order": SO-1`))
		reply := turn(t, model, ask("a"))
		same(t, reply.Message.Calls[0].Arguments, `{"order": SO-1`)
		turn(t, model, answered(t, ask("a"), reply))
		same(t, server.Requests()[1].Messages[1].Calls[0].Arguments, "{}")
	})
}

func TestOutputSchemaAndOptions(t *testing.T) {
	const closed = `{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"],"additionalProperties":false}`
	const open = `{"type":"object","properties":{"n":{"type":"integer","minimum":1}}}`
	for _, c := range []struct {
		provider, schema string
		tools            []models.Tool
		path, want       string
	}{
		{"openai", closed, nil, "[response_format.json_schema.strict,max_tokens,temperature,stream_options]", "[true,99,0]"},
		{"openai", open, nil, "response_format.json_schema.strict", "false"},
		{"openai", closed, lookup, "response_format", ""},
		{"anthropic", closed, lookup, "[output_config.format.schema,max_tokens,stream]", "[" + closed + ",99,true]"},
		{"anthropic", open, nil, "output_config", ""},
	} {
		model, server := start(t, c.provider, modeltest.Say("{}"))
		model.Spec.MaxOutputTokens, model.Spec.Options = 99, map[string]any{"temperature": 0, "stream_options": nil}
		req := ask("a")
		req.Tools, req.OutputSchema = c.tools, json.RawMessage(c.schema)
		turn(t, models.New("test", model.Spec, key), req)
		same(t, gjson.Get(server.Requests()[0].Body, c.path).Raw, c.want)
	}
}

func TestTheProcessEnvironmentIsNotRead(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		t.Setenv(name, "foreign")
	}
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Other: foreign")
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Other: foreign")
	for _, provider := range []string{models.ProviderOpenAI, models.ProviderAnthropic} {
		model, server := start(t, provider, modeltest.Say("Hi"))
		turn(t, models.New("keyless", model.Spec, ""), ask("a"))
		for name, values := range server.Requests()[0].Header {
			if name == "Authorization" || strings.Contains(values[0], "foreign") {
				t.Errorf("%s sent the header %s", provider, name)
			}
		}
	}
}

func TestAScriptAnswersByAgentAndTurn(t *testing.T) {
	model := models.New("demo", models.Spec{Provider: models.ProviderScripted, Script: []models.ScriptedAnswer{
		{When: "urgent", Text: "At once"},
		{Agent: "writer", Text: "Draft"},
		{Agent: "critic", JSON: map[string]any{"ok": true}, Repeat: true},
		{Agent: "writer", Text: "Final"},
	}}, "")
	say := func(agent string, n int, text string) string {
		req := ask(text)
		req.Agent, req.Turn = agent, n
		reply, err := model.Turn(t.Context(), req, nil)
		if err != nil {
			return err.Error()
		}
		return reply.Provider + ": " + reply.Message.Text
	}
	same(t, []string{say("writer", 1, "a"), say("writer", 0, "a"), say("critic", 7, "a"), say("writer", 0, "it is urgent"), say("writer", 2, "a")},
		[]string{"scripted: Final", "scripted: Draft", `scripted: {"ok":true}`, "scripted: At once",
			`model "demo": the script has no answer for turn 3 of agent "writer"; add one, or set repeat on the last`})
}
