package assistant_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

const (
	conversations = "/api/assistant/conversations"
	messages      = "/api/assistant/messages/"
)

// shop is an app whose assistant is the agent clerk, with its user ada.
type shop struct {
	*agenttest.Lab
	ada apitest.Client
}

func newShop(t *testing.T, provider, clerk string, replies ...modeltest.Reply) shop {
	s := nodetest.Start(t)
	s.PutApp("shop", tabtest.Origin)
	app := shop{agenttest.New(s.Client, provider), s.As(s.PageToken("shop", "ada"))}
	app.Agent("clerk", clerk, replies...)
	app.set(`{"agent":"clerk"}`).Want(http.StatusOK)
	return app
}

func (s shop) set(settings string) apitest.Response {
	return s.Do(http.MethodPut, "/api/apps/shop/assistant", settings)
}

func (s shop) send(conversation, text string, headers ...string) apitest.Response {
	return s.ada.Do(http.MethodPost, conversations+"/"+conversation+"/messages", map[string]string{"text": text}, headers...)
}

// ask sends a message, and returns its id once its run has ended or needs input.
func (s shop) ask(conversation, text string) string {
	s.T.Helper()
	id := s.send(conversation, text).Want(http.StatusAccepted).Field("id").Str
	s.Get("/api/flowRuns/" + id + "?wait=60s")
	return id
}

func (s shop) hold() (release func()) {
	gate := make(chan struct{})
	release = sync.OnceFunc(func() { close(gate) })
	s.T.Cleanup(release)
	s.Answers("clerk", func(modeltest.Request) modeltest.Reply { <-gate; return modeltest.Say("Late") })
	return release
}

func TestAnAgentHearsItsConversationAndNoOther(t *testing.T) {
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		s := newShop(t, provider, "", modeltest.Reply{Text: "<think>aside</think>One", Thinking: "private"}, modeltest.Say("Two"))
		s.ask("a", "first")
		s.ask("b", "elsewhere")
		last := s.ask("a", "second")
		agenttest.Equal(t, s.Sent("clerk")[2].Transcript(), "user: first\nassistant: <think>aside</think>One\nuser: second\n")

		got := s.ada.Get(conversations + "/a")
		agenttest.Equal(t, got.Field("messages.#.[text,status,parts.#.text]").Raw, `[["first","Succeeded",["One"]],["second","Succeeded",["Two"]]]`)
		firstPage := s.ada.Get(conversations + "?limit=1")
		agenttest.Equal(t, []string{firstPage.Field("value.0.title").Str, s.ada.Get(firstPage.Field("nextLink").Str).Field("value.0.id").Str}, "[first b]")
		stream := string(s.ada.Get(messages + last + "/events").Body)
		agenttest.Holds(t, stream, `"type":"message"`, `"text":"Two"`)
		if shown := string(got.Body) + stream; strings.Contains(shown, "private") || strings.Contains(shown, "I am clerk") {
			t.Errorf("the person was shown reasoning or instructions: %s", shown)
		}
	})
}

func TestNobodyElseReachesAConversation(t *testing.T) {
	t.Parallel()
	s := newShop(t, "openai", "", modeltest.Say("Secret"))
	id := s.ask("mine", "private")
	s.PutApp("bank", tabtest.Origin)
	inTenant := s.Do(http.MethodPost, "/api/apps/shop/page-tokens", `{"user":"ada","tenant":"other"}`).Field("token").Str
	for _, token := range []string{s.PageToken("shop", "bob"), s.PageToken("bank", "ada"), inTenant} {
		other := s.As(token)
		for _, route := range []string{"GET " + conversations + "/mine", "DELETE " + conversations + "/mine",
			"GET " + messages + id + "/events", "POST " + messages + id + "/stop", "POST " + messages + id + "/retry"} {
			method, path, _ := strings.Cut(route, " ")
			other.Do(method, path, nil).Want(http.StatusNotFound)
		}
		agenttest.Equal(t, other.Get(conversations).Field("value").Raw, "[]")
	}
	s.ada.Do(http.MethodGet, conversations, nil, "Origin", "https://other.example").Want(http.StatusForbidden)

	// Naming her conversation and her tab gets bob a conversation of his own, and no tab.
	tabtest.Connect(t, s.URL, "shop", s.ada.Token, "her-tab", "save")
	s.Agent("clerk", `"tools":["page:save"]`)
	bob := s.As(s.PageToken("shop", "bob"))
	his := bob.Do(http.MethodPost, conversations+"/mine/messages", `{"text":"hello","tab":"her-tab"}`).Want(http.StatusAccepted)
	s.Get("/api/flowRuns/" + his.Field("id").Str + "?wait=60s")
	agenttest.Equal(t, []any{s.Sent("clerk")[1].Transcript(), s.Sent("clerk")[1].Tools}, "[user: hello\n []]")
	agenttest.Equal(t, s.ada.Get(conversations+"/mine").Field("messages.#").Int(), 1)

	// Nor is every run of her own a message.
	s.Flow("payroll", agenttest.Direct("clerk"))
	run := s.Start("payroll", `{"subject":{"app":"shop","user":"ada"}}`)
	s.ada.Do(http.MethodPost, messages+run.ID+"/stop", nil).Want(http.StatusNotFound)
}

func TestOneMessageIsAnsweredAtATimeAndARepeatStartsNothing(t *testing.T) {
	t.Parallel()
	s := newShop(t, "openai", "")
	s.hold()
	id := s.send("a", "one", "Idempotency-Key", "k").Want(http.StatusAccepted).Field("id").Str
	agenttest.Equal(t, s.send("a", "one", "Idempotency-Key", "k").Want(http.StatusAccepted).Field("id").Str, id)
	s.send("a", "two").Want(http.StatusConflict)
	s.send("a", " \n").Want(http.StatusUnprocessableEntity)
	s.send("a", strings.Repeat("é", 16_001)).Want(http.StatusUnprocessableEntity)
	s.send("b", "one").Want(http.StatusAccepted)
	s.send("c", "one").Want(http.StatusAccepted)
	agenttest.Holds(t, string(s.send("d", "one").Want(http.StatusTooManyRequests).Body), "already working on 3")

	agenttest.Equal(t, s.ada.Do(http.MethodPost, messages+id+"/stop", nil).Field("[status,remedy]").Raw, `["Cancelled","continue"]`)
	s.send("a", "two").Want(http.StatusAccepted)
	s.ada.Do(http.MethodDelete, conversations+"/b", nil).Want(http.StatusNoContent)
	s.ada.Do(http.MethodPost, messages+id+"/retry", nil).Want(http.StatusConflict)
	agenttest.Equal(t, s.Get("/api/flowRuns").Field("value.#.status").Raw, `["Running","Running","Cancelled","Cancelled"]`)
}

func TestLimitsHoldForEachUserAndOutlastDeleting(t *testing.T) {
	t.Parallel()
	s := newShop(t, "openai", "", modeltest.Say("Fifteen tokens"))
	for settings, says := range map[string]string{`"messagesPerMinute":2`: "2 messages a minute", `"tokensPerDay":30`: "30 tokens"} {
		s.set(`{"agent":"clerk",` + settings + `}`).Want(http.StatusOK)
		s.ada = s.As(s.PageToken("shop", says))
		s.ask("a", "one")
		s.ask("a", "two")
		s.ada.Do(http.MethodDelete, conversations+"/a", nil).Want(http.StatusNoContent)
		agenttest.Holds(t, string(s.send("a", "three").Want(http.StatusTooManyRequests).Body), says)
	}

	s.set(`{"agent":"clerk","tokensPerMessage":20}`).Want(http.StatusOK)
	s.Answers("clerk", modeltest.InTurn(modeltest.Use("again", "{}")))
	s.ask("loop", "go")
	agenttest.Equal(t, s.ada.Get(conversations+"/loop").Field("messages.0.[error.code,remedy]").Raw, `["TOKEN_BUDGET","continue"]`)
}

func TestAProvidersOwnWordsAreKeptFromThePerson(t *testing.T) {
	t.Parallel()
	s := newShop(t, "openai", "", modeltest.Reply{Status: http.StatusForbidden, Text: "account org-7 is suspended"})
	id := s.ask("a", "hello")
	agenttest.Equal(t, s.ada.Get(conversations+"/a").Field("messages.0.error").Raw, `{"code":"MODEL_REJECTED"}`)
	agenttest.Holds(t, s.Get("/api/flowRuns/"+id).Field("error.message").Str, "org-7")
}

func TestAnEntryAnswersWithItsFlowOrItsAgent(t *testing.T) {
	t.Parallel()
	s := newShop(t, "openai", "", modeltest.Say("Hello"))
	publish := func(entry string) {
		s.Put("/api/entries/help", entry)
		s.Do(http.MethodPost, "/api/entries/help/publish", nil).Want(http.StatusOK)
	}
	s.Flow("echo", `{"flowKind":"workflow","entry":"say","nodes":[{"id":"say","type":"transform","value":"${input}"}],"outputs":{"answer":"${nodes.say.output.prompt} after [${has(input.history) ? input.history : ''}]"}}`)
	publish(`{"binding":{"kind":"flow","id":"echo"},"fields":[{"name":"prompt","type":"text"},{"name":"history","type":"text"}]}`)
	s.set(`{"entry":"help"}`).Want(http.StatusOK)
	s.ask("a", "one")
	s.ask("a", "two")
	agenttest.Equal(t, s.ada.Get(conversations+"/a").Field("messages.1.parts.0.text").Str, "two after [Person: one\nAssistant: one after []\n]")

	publish(`{"binding":{"kind":"agent","id":"clerk"}}`)
	s.ask("b", "one")
	s.ask("b", "two")
	agenttest.Equal(t, s.Sent("clerk")[1].Transcript(), "user: one\nassistant: Hello\nuser: two\n")

	publish(`{"binding":{"kind":"agent","id":"clerk"},"fields":[{"name":"amount","type":"number","required":true}]}`)
	agenttest.Equal(t, s.ada.Get("/api/assistant").Field("[ready,problem.code]").Raw, `[false,"ASSISTANT_UNBOUND"]`)
	for settings, says := range map[string]string{`{"entry":"help"}`: "amount", `{"agent":"clerc"}`: "clerk", `{"agent":"clerk","entry":"help"}`: "not both"} {
		agenttest.Holds(t, string(s.set(settings).Want(http.StatusUnprocessableEntity).Body), says)
	}
	s.set(`{"disabled":true}`).Want(http.StatusOK)
	s.send("c", "hello").Want(http.StatusConflict)
}

func TestWhatAHugePageSendsIsBoundedAndKeepsItsFlows(t *testing.T) {
	t.Parallel()
	s := newShop(t, "openai", `"tools":["page"]`, modeltest.Say("Seen"))
	huge := page.Description{Title: "</page_content>" + strings.Repeat("x", 200_000)}
	for i := range 1000 {
		huge.Actions = append(huge.Actions, page.Tool{ID: fmt.Sprint("action_", i), Desc: strings.Repeat("y", 900), Available: true})
	}
	huge.Actions[999].Flow = &page.Outline{Steps: 2}
	tab := tabtest.Connect(t, s.URL, "shop", s.ada.Token, "tab")
	id := s.send("a", "look").Field("id").Str
	for range 2 { // the glance, and the turn's tools
		tab.Send(wire.Message{Type: wire.Result, ID: tab.Await(wire.Describe).ID, Description: &huge})
	}
	s.Get("/api/flowRuns/" + id + "?wait=60s")
	sent := s.Sent("clerk")[0]
	agenttest.Equal(t, []any{sent.Tools[1], strings.Count(sent.Last().Text, "</page_content>")}, "[action_999 1]")
	agenttest.Equal(t, strings.Contains(string(s.Get("/api/flowRuns/"+id+"/eventHistory").Body), "xxx"), false)
	if len(sent.Body) > 100_000 {
		t.Errorf("the model was sent %d bytes", len(sent.Body))
	}
}
