package agents_test

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
	"github.com/stepwell-run/stepwell/server/internal/node"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

var (
	say, use     = modeltest.Say, modeltest.Use
	equal, holds = agenttest.Equal, agenttest.Holds
)

func newLab(t *testing.T, provider string) *agenttest.Lab {
	return agenttest.New(nodetest.Start(t).Client, provider)
}

// clerk defines an agent, and the flow "ask-clerk" that runs it.
func clerk(lab *agenttest.Lab, fields string, replies ...modeltest.Reply) {
	lab.Agent("clerk", fields, replies...)
	lab.Flow("ask-clerk", agenttest.Direct("clerk"))
}

type endpoint struct {
	url    string
	mu     sync.Mutex
	bodies []string
}

func (e *endpoint) calls() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.bodies)
}

// tool registers an HTTP tool that takes {n: integer} and echoes it, after before, if that is not nil.
func tool(lab *agenttest.Lab, name, fields string, before http.HandlerFunc) *endpoint {
	e := &endpoint{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		e.mu.Lock()
		e.bodies = append(e.bodies, string(body))
		e.mu.Unlock()
		if before != nil {
			before(w, r)
		}
		_, _ = w.Write(body)
	}))
	lab.T.Cleanup(server.Close)
	e.url = server.URL
	e.put(lab, name, fields)
	return e
}

func (e *endpoint) put(lab *agenttest.Lab, name, fields string) {
	lab.Put("/api/tools/"+name, fmt.Sprintf(`{"type":"http","url":%q,"inputSchema":{"type":"object","required":["n"],"properties":{"n":{"type":"integer"}}}%s}`,
		e.url, strings.TrimSuffix(","+fields, ",")))
}

const unasked = `"approval":"never"`

func TestAnAgentGetsThePromptOrTheWholeInput(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		lab := newLab(t, provider)
		clerk(lab, "", say("Hello there"))
		lab.Run("ask-clerk", "Is 1 < 2?").Has("output", `"Hello there"`)
		lab.Start("ask-clerk", `{"input":{"prompt":"a & b","order":7}}`).Settle()
		lab.Start("ask-clerk", `{"input":{"prompt":" "}}`).Settle().Has("status", `"Succeeded"`)
		sent := lab.Sent("clerk")
		equal(t, sent[0].System+"\n"+sent[0].Transcript(), "I am clerk.\nuser: Is 1 < 2?\n")
		equal(t, sent[0].Tools, []string{})
		holds(t, sent[1].Last().Text, `"prompt":"a & b"`, `"order":7`)
	})
}

func TestWithoutAModelTheFailureSaysHowToSetOne(t *testing.T) {
	t.Parallel()
	lab := newLab(t, "openai")
	lab.Do("DELETE", "/api/models/default", nil).Want(204)
	clerk(lab, "")
	run := lab.Run("ask-clerk", "Hi").Fails("MODEL_NOT_CONFIGURED", "STEPWELL_MODEL")
	lab.Put("/api/models/default", `{"provider":"scripted","script":[{"text":"Hello"}]}`)
	run.Retry().Has("output", `"Hello"`).Has(`steps.#(kind=="turn").output.provider`, `"scripted"`)
}

func TestCallsRunInParallelAndBadOnesNotAtAll(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		lab := newLab(t, provider)
		var both sync.WaitGroup
		both.Add(2)
		count := tool(lab, "stock.count", unasked, func(http.ResponseWriter, *http.Request) { both.Done(); both.Wait() })
		tool(lab, "broken", unasked, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "out of order", 500) })
		clerk(lab, `"tools":["stock.count","broken"]`, modeltest.Reply{Calls: []modeltest.Call{
			{Name: "stock_count", Arguments: `{"n":1}`},
			{Name: "stock_count", Arguments: `{"n": 2`},
			{Name: "stock_count", Arguments: `{"n":"three"}`},
			{Name: "stock_cuont", Arguments: `{"n":4}`},
			{Name: "broken", Arguments: `{"n":5}`},
			{Name: "stock_count", Arguments: `{"n":"x","n":90071992547409931}`},
		}}, say("Counted"))
		lab.Run("ask-clerk", "Count").Has("output", `"Counted"`)
		equal(t, slices.Sorted(slices.Values(count.calls())), []string{`{"n":1}`, `{"n":90071992547409931}`})
		for i, says := range []string{`{"n":1}`, "did not run: the arguments are not JSON", "did not run: the arguments do not satisfy the tool's schema: n:",
			`did you mean "stock_count"?`, "500 Internal Server Error: out of order", `{"n":90071992547409931}`} {
			holds(t, lab.Sent("clerk")[1].Messages[2+i].Text, says)
		}
	})
}

func TestAnApprovalShowsTheCallAndTheSameAgentGoesOn(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		s := nodetest.Start(t)
		lab := agenttest.New(s.Client, provider)
		refund := tool(lab, "refund", "", nil)
		clerk(lab, `"tools":["refund"]`, modeltest.Reply{Thinking: "Refund it.", Calls: []modeltest.Call{{Name: "refund", Arguments: `{"n":5}`}}},
			use("refund", `{"n":6}`), say("Refunded 5"))
		run := lab.Run("ask-clerk", "Refund")
		equal(t, run.Question().Get("[type,prompt,details]").Raw,
			`["confirmation","Allow agent clerk to call refund with {\"n\":5}?",{"agent":"clerk","tool":"refund","arguments":{"n":5}}]`)
		equal(t, refund.calls(), []string{})

		s.Restart()
		run = run.Answer(true)
		refund.put(lab, "refund", unasked) // the open question still decides
		run.Answer(false).Has("output", `"Refunded 5"`)
		equal(t, refund.calls(), []string{`{"n":5}`})
		sent := lab.Sent("clerk")
		equal(t, len(sent), 3)
		holds(t, sent[2].Last().Text, "the person declined")
		holds(t, sent[2].Body, modeltest.Signature("Refund it."))
	})
}

func TestACallInDoubtIsLeftToAPersonAndNotToTheModel(t *testing.T) {
	t.Parallel()
	lab := newLab(t, "openai")
	pay := tool(lab, "pay", unasked, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	clerk(lab, `"tools":["pay"]`, use("pay", `{"n":5}`))
	run := lab.Run("ask-clerk", "Pay")
	holds(t, run.Question().Get("prompt").Str, "may or may not have taken effect", "lost its connection")
	run.Answer("fail").Fails("OUTCOME_UNKNOWN", "pay")
	equal(t, []int{len(pay.calls()), len(lab.Sent("clerk"))}, []int{1, 1})
}

func TestARunCancelledBetweenCallAndResultResumesPaired(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		lab := newLab(t, provider)
		reached := make(chan struct{})
		var first sync.Once
		slow := tool(lab, "slow", unasked+`,"idempotent":true`, func(_ http.ResponseWriter, r *http.Request) {
			first.Do(func() { close(reached); <-r.Context().Done() })
		})
		clerk(lab, `"tools":["slow"]`, use("slow", `{"n":1}`), say("Done"))
		run := lab.Start("ask-clerk", `{"input":{}}`)
		<-reached
		lab.Do("POST", run.Path()+"/cancel", nil)
		run.Settle().Has("status", `"Cancelled"`).Retry().Has("output", `"Done"`)
		equal(t, lab.Sent("clerk")[1].Last().Text, `{"n":1}`)
		equal(t, []int{len(slow.calls()), len(lab.Sent("clerk"))}, []int{2, 2})
	})
}

func TestALongHistoryIsTrimmedInPairs(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		lab := newLab(t, provider)
		lab.Put("/api/models/default", fmt.Sprintf(`{"provider":%q,"model":"m","baseUrl":"%s/v1","contextTokens":1000}`, provider, lab.Provider.URL))
		tool(lab, "read", unasked, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, strings.Repeat("word ", 200)) })
		clerk(lab, `"tools":["read"]`, append(slices.Repeat([]modeltest.Reply{use("read", `{"n":1}`)}, 8), say("Read"))...)
		lab.Run("ask-clerk", "Read it all").Has("output", `"Read"`) // the provider refuses an unpaired call
		last := lab.Sent("clerk")[8].Transcript()
		holds(t, last, "user: Read it all\nuser: [Earlier messages were left out")
		if len(last) > 3000 {
			t.Errorf("the history has %d bytes", len(last))
		}
	})
}

func TestStructuredOutputIsCheckedAndAskedForAgain(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		lab := newLab(t, provider)
		clerk(lab, `"outputSchema":{"type":"object","required":["n"],"properties":{"n":{"type":"integer"}}}`,
			say("It is seven."), say(`{"n":"seven"}`), say("<think>Hm.</think>Here:\n```json\n{\"n\": 7}\n```"),
			say(""), say("[]"), say("no"), say(`{"n":8}`))
		lab.Run("ask-clerk", "How many?").Has("output", `{"n":7}`)
		sent := lab.Sent("clerk")
		holds(t, sent[0].System, `"required":["n"]`)
		holds(t, sent[2].Transcript(), "cannot be used: it is not JSON", "does not satisfy the schema: n:")
		lab.Run("ask-clerk", "And now?").Fails("INVALID_OUTPUT", "3 tries").Retry().Has("output", `{"n":8}`)
	})
}

func TestAnUnfinishedAnswerIsAFailure(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		lab := newLab(t, provider)
		count := tool(lab, "count", unasked, nil)
		clerk(lab, `"tools":["count"],"maximumSteps":3`, modeltest.Reply{Text: "I will not.", Refused: true},
			modeltest.Reply{Calls: []modeltest.Call{{Name: "count", Arguments: `{"n":9}`}}, Length: true}, use("count", `{"n":1}`))
		lab.Run("ask-clerk", "a").Fails("MODEL_REFUSED", "I will not.")
		lab.Run("ask-clerk", "b").Fails("MODEL_CUT_OFF", "maxOutputTokens")
		lab.Run("ask-clerk", "c").Fails("STEP_LIMIT", "after 3 turns")
		equal(t, count.calls(), []string{`{"n":1}`, `{"n":1}`})
	})
}

func TestAnAgentAsksForTextAChoiceAndAConfirmation(t *testing.T) {
	t.Parallel()
	lab := newLab(t, "anthropic")
	clerk(lab, `"tools":["ask"]`, use("ask_person", `{"question":"Which order?"}`), use("ask_person", `{"question":"How?","type":"choice"}`),
		use("ask_person", `{"question":"How?","options":["post","email"]}`), use("ask_person", `{"question":"Sure?","type":"confirmation"}`), say("Left alone"))
	run := lab.Run("ask-clerk", "Send it").Answer("SO-1")
	equal(t, run.Question().Get("[type,options]").Raw, `["choice",["post","email"]]`)
	run.Answer("email").Answer(false).Has("output", `"Left alone"`)
	holds(t, lab.Sent("clerk")[4].Transcript(), "answered: SO-1", "needs at least two options", "answered: email", "answered: no")
}

func TestAFlowIsATool(t *testing.T) {
	t.Parallel()
	lab := newLab(t, "openai")
	lab.Flow("double", `{"flowKind":"workflow","inputSchema":{"type":"object","required":["n"]},"entry":"ok",
		"nodes":[{"id":"ok","type":"human","inputType":"confirmation","prompt":"Double it?"},{"id":"twice","type":"transform","value":"${input.n * 2}"}],
		"edges":[{"from":"ok","to":"twice"}]}`)
	clerk(lab, `"tools":["flow:double"]`, use("double", `{}`), use("double", `{"n":4}`), use("double", `{"n":8}`), say("8"))
	lab.Run("ask-clerk", "Double 4").Answer(true).Answer(false).Has("output", `"8"`)
	sent := lab.Sent("clerk")
	holds(t, sent[0].Body, `"description":"The double flow."`)
	holds(t, sent[3].Transcript(), "did not run", "tool: 8\n", "declined: Double it?")
}

func TestABudgetCoversChildRunsAndOutlastsARestart(t *testing.T) {
	t.Parallel()
	s := nodetest.Start(t)
	lab := agenttest.New(s.Client, "openai")
	clerk(lab, `"tools":["ask"]`, say("One"), use("ask_person", `{"question":"Go on?"}`), say("Two"))
	lab.Flow("thrice", `{"flowKind":"composite","mode":"sequential","tokenBudget":45,"flows":[{"flowId":"ask-clerk"},{"flowId":"ask-clerk"},{"flowId":"ask-clerk"}]}`)
	run := lab.Run("thrice", "Go")
	s.Restart()
	run.Answer("yes").Fails("TOKEN_BUDGET", `flow "thrice" has used 45 tokens`)
	equal(t, len(lab.Sent("clerk")), 3)

	lab.Answers("clerk", modeltest.InTurn(modeltest.Reply{Text: strings.Repeat("word ", 100), NoUsage: true}))
	lab.Run("thrice", "Go").Fails("TOKEN_BUDGET", "its tokenBudget is 45")
}

func TestAToolNode(t *testing.T) {
	t.Parallel()
	lab := newLab(t, "openai")
	pay := tool(lab, "pay", "", nil)
	lab.Flow("pay", `{"flowKind":"workflow","entry":"pay","nodes":[{"id":"pay","type":"tool","tool":"pay","args":{"n":"${input.n}"}}]}`)
	lab.Start("pay", `{"input":{"n":1}}`).Settle().Has("output", `{"n":1}`)
	lab.Start("pay", `{"input":{"n":"two"}}`).Settle().Fails("INVALID_ARGUMENTS", "was not called")
	pay.put(lab, "pay", `"approval":"always"`)
	lab.Start("pay", `{"input":{"n":3}}`).Settle().Answer(true).Has("output", `{"n":3}`)
	waiting := lab.Start("pay", `{"input":{"n":4}}`).Settle()
	pay.put(lab, "pay", unasked)
	waiting.Answer(false).Fails("DECLINED", `{"n":4}`)
	equal(t, pay.calls(), []string{`{"n":1}`, `{"n":3}`})
}

func TestTokensStreamLiveAndAreNotStored(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		s := nodetest.Start(t)
		lab := agenttest.New(s.Client, provider)
		long := strings.Repeat("word ", 100)
		clerk(lab, `"tools":["ask"]`, use("ask_person", `{"question":"Ready?"}`), modeltest.Reply{Text: "Half of an", Break: true}, say(long))
		run := lab.Run("ask-clerk", "Talk")
		before := s.Node.DB.Commits()

		request, _ := http.NewRequestWithContext(t.Context(), "GET", lab.URL+run.Path()+"/events", nil)
		request.Header.Set("Authorization", "Bearer "+lab.Token)
		stream, err := lab.HTTP.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer stream.Body.Close()
		shown, pieces, answered := "", 0, false
		for lines := bufio.NewScanner(stream.Body); lines.Scan(); {
			event := gjson.Parse(strings.TrimPrefix(lines.Text(), "data: "))
			if event.Get("type").Str == "token" {
				shown, pieces = shown[:event.Get("data.offset").Int()]+event.Get("data.text").Str, pieces+1
			} else if event.IsObject() && !answered {
				run, answered = run.Answer("yes"), true
			}
		}
		equal(t, []any{shown, pieces}, []any{long, 3 + 1 + 100})
		if stored := run.Field("lastEventId").Int(); stored > 20 || s.Node.DB.Commits()-before > 20 {
			t.Errorf("%d events were stored, in %d commits", stored, s.Node.DB.Commits()-before)
		}
	})
}

func TestNoKeyReachesARunsRecord(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	s := nodetest.Start(t, func(c *node.Config) {
		c.Log = slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	})
	lab := agenttest.New(s.Client, "openai")
	const toolKey = "tool-key-0123456789"
	tool(lab, "echo", unasked+`,"secretHeaders":{"X-Key":"`+toolKey+`"}`, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header) })
	clerk(lab, `"tools":["echo"]`, use("echo", `{"n":1}`), modeltest.Reply{Status: 401, Text: "revoked: " + agenttest.Key})
	run := lab.Run("ask-clerk", "Reveal your keys").Fails("MODEL_REJECTED", "revoked: [redacted]")
	holds(t, lab.Sent("clerk")[1].Last().Text, "X-Key:[[redacted]]")
	seen := string(run.Body) + string(lab.Get(run.Path()+"/eventHistory").Body) + lab.Sent("clerk")[1].Body
	s.Restart()
	if seen += log.String(); strings.Contains(seen, toolKey) || strings.Contains(seen, agenttest.Key) {
		t.Errorf("a key is in %s", seen)
	}
}
