package assistant_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// costing is an answer that took so many tokens. With a call, it asks for another turn.
func costing(tokens int, calls string) modeltest.Reply {
	return modeltest.Reply{Raw: fmt.Sprintf(`data: {"choices":[{"delta":{"content":"So","tool_calls":[%s]},"finish_reason":"stop"}],"usage":{"prompt_tokens":%d}}`, calls, tokens)}
}

// newUser makes ada someone who has used nothing yet.
func (s *shop) newUser() { s.ada = s.As(s.PageToken("shop", store.NewID())) }

// askMany has a new user fill one conversation, and returns how the last message was taken.
func (s *shop) askMany(n int) error {
	s.newUser()
	for range n - 1 {
		s.ask("a", "earlier")
	}
	return s.send("a", "last").Err()
}

func TestLimitsOfAMessageAndAConversation(t *testing.T) {
	t.Parallel()
	s := newShop(t, "openai", "", modeltest.Say("Yes"))
	s.set(`{"agent":"clerk","messagesPerMinute":1000}`).Want(http.StatusOK)
	heard := func(text string) int {
		s.ask("a", "last")
		sent := s.Sent("clerk")
		return strings.Count(sent[len(sent)-1].Transcript(), text)
	}
	limittest.Keeps(t, "Assistant: Earlier messages that the agent reads", func(n int) int {
		s.newUser()
		for range n {
			s.ask("a", "earlier")
		}
		return heard("earlier")
	})
	limittest.RefusesNear(t, "Assistant: Their size, with the answers", "left out", func(n int) error {
		s.newUser()
		for range 8 {
			s.ask("a", limittest.Pad(n/8, "earlier…"))
		}
		return limittest.ErrorIf(heard("earlier") != 8, "a message was left out")
	})
	limittest.Refuses(t, "Assistant: One message", "16000", func(n int) error { return s.send(strconv.Itoa(n), limittest.Letters(n)).Err() })
	limittest.Refuses(t, "Assistant: A conversation's id", "{1,64}", func(n int) error {
		s.newUser()
		return s.send(limittest.Pad(n, "…"), "Hello").Err()
	})
	limittest.Refuses(t, "Assistant: The request that sends it", "256 KiB", func(n int) error {
		return s.ada.Do(http.MethodPost, conversations+"/spaced/messages", limittest.Spaced(n, `{"text":"Hello"}`)).Err()
	})
	s.newUser()
	sent := 0
	limittest.Refuses(t, "Assistant: Messages in one conversation", "start a new one", func(n int) error {
		for ; sent < n-1; sent++ {
			s.ask("a", "earlier")
		}
		taken := s.send("a", "last")
		if sent++; taken.Err() == nil {
			s.Get("/api/flowRuns/" + taken.Field("id").Str + "?wait=60s")
		}
		return taken.Err()
	})
}

func TestLimitsOfAUser(t *testing.T) {
	t.Parallel()
	s := newShop(t, "openai", "", modeltest.Say("Yes"))
	limittest.Refuses(t, "Assistant: One user's messages in a minute", "20 messages a minute", s.askMany)
	// Tokens are known only once they are used, so it is the turn after the last of them that is refused.
	limittest.Refuses(t, "Assistant: One user's tokens in 24 hours", "2000000 tokens", func(n int) error {
		s.Answers("clerk", modeltest.InTurn(costing(n-1, "")))
		return s.askMany(2)
	})
	limittest.Refuses(t, "Assistant: Tokens for one message", "200000", func(n int) error {
		s.newUser()
		s.Answers("clerk", modeltest.InTurn(costing(n-1, `{"function":{"name":"again"}}`), modeltest.Say("Done")))
		return agenttest.Run{Response: s.Get("/api/flowRuns/" + s.ask("a", "go"))}.Err()
	})
	s.hold()
	limittest.Refuses(t, "Assistant: One user's messages being answered", "already working on 3", func(n int) (err error) {
		s.newUser()
		for i := range n {
			err = s.send(strconv.Itoa(i), "go").Err()
		}
		return err
	})
}

func TestOnlyTheLastStepsOfAnAnswerAreShown(t *testing.T) {
	t.Parallel()
	s := newShop(t, "openai", "")
	s.Flow("step", `{"flowKind":"workflow","entry":"x","nodes":[{"id":"x","type":"transform","value":1}]}`)
	limittest.Keeps(t, "Assistant: Steps shown of one answer", func(n int) int {
		name := fmt.Sprint("long", n)
		s.Flow(name, `{"flowKind":"workflow","entry":"x","edges":[`+limittest.List(n, `{"from":"x","to":"n#"}`)+`],
			"nodes":[{"id":"x","type":"transform","value":1},`+limittest.List(n, `{"id":"n#","type":"flow","flow":{"flowId":"step"}}`)+`]}`)
		s.Put("/api/entries/help", `{"binding":{"kind":"flow","id":"`+name+`"}}`)
		s.Do(http.MethodPost, "/api/entries/help/publish", nil).Want(http.StatusOK)
		s.set(`{"entry":"help"}`).Want(http.StatusOK)
		s.ask(name, "go")
		return len(s.ada.Get(conversations + "/" + name).Field(`messages.0.parts.#(type=="tool")#`).Array())
	})
}

// The page keeps to a budget, on both sides of which the engine's own tests try it.
func TestAMessageAsksThePageForABriefDescription(t *testing.T) {
	t.Parallel()
	s := newShop(t, "openai", `"tools":["page"]`, modeltest.Say("Seen"))
	tab := tabtest.Connect(t, s.URL, "shop", s.ada.Token, "tab")
	s.send("a", "look")
	agenttest.Equal(t, tab.Await(wire.Describe).Query.Budget, limittest.Number(t, "Assistant: State and records that go with each message"))
}
