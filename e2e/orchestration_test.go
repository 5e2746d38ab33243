package e2e

import (
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
)

func TestEachStrategyResumesOnItsPinnedAgentsAfterAKill(t *testing.T) {
	say, question := modeltest.Say, modeltest.Use("ask_person", `{"question":"Which one?"}`)
	next := func(name string) modeltest.Reply {
		return say(`{"reason":"r","done":false,"looping":false,"progressing":true,"next":"` + name + `","instruction":"Go"}`)
	}
	cases := []struct {
		name, pattern  string
		first, manager []modeltest.Reply
		final, turns   string
		calls          int
	}{
		{name: "sequential", first: []modeltest.Reply{say("A")}, final: `"B"`, turns: `[["A"],["B"]]`, calls: 3},
		{name: "concurrent", first: []modeltest.Reply{say("A")}, final: `["A","B"]`, turns: `[["A"],["B"]]`, calls: 3},
		{name: "handoff", pattern: `,"initialParticipant":"a-handoff","handoffs":[{"from":"a-handoff","to":"b-handoff"}]`,
			first: []modeltest.Reply{modeltest.Use("transfer_to_b-handoff", `{"note":"A"}`)}, final: `"B"`, turns: `[["A"],["B"]]`, calls: 3},
		{name: "groupChat", pattern: `,"maximumIterations":3`, first: []modeltest.Reply{say("A"), say("A2")}, final: `"A2"`, turns: `[["A","A2"],["B"]]`, calls: 4},
		{name: "magentic", pattern: `,"manager":"boss"`, first: []modeltest.Reply{say("A")}, final: `"End"`, turns: `[["A"],["B"]]`, calls: 8,
			manager: []modeltest.Reply{say(`{"facts":[],"plan":["Both"]}`), next("a-magentic"), next("b-magentic"),
				say(`{"reason":"r","done":true,"looping":false,"progressing":true,"next":"","instruction":""}`), say("End")}},
	}
	agenttest.EachProvider(t, func(t *testing.T, provider string) {
		s := server.Start(t)
		lab := agenttest.New(s.Client, provider)
		var parked []agenttest.Run
		agents, calls := []string{"boss"}, 0
		for _, c := range cases {
			a, b := "a-"+c.name, "b-"+c.name
			lab.Agent(a, "", c.first...)
			lab.Agent(b, "", question, say("B"))
			lab.Agent("boss", "", c.manager...)
			lab.Flow(c.name, agenttest.Team(`"strategy":"`+c.name+`"`+c.pattern, a, b))
			parked = append(parked, lab.Run(c.name, "Task").Has("status", `"WaitingForInput"`))
			agents, calls = append(agents, a, b), calls+c.calls
		}

		s.Restart()
		for _, name := range agents {
			lab.Put("/api/agents/"+name, `{"instructions":"I am edited.","model":"absent"}`)
		}
		s.Restart()

		for i, c := range cases {
			run := parked[i].Answer("The blue one").Has("output.finalOutput", c.final).
				Has("output.participants.#.turns.#.output", c.turns).Has("output.participants.#.agentGeneration", "[1,1]")
			agenttest.Equal(t, run.Field("output.usage.totalTokens").Int(), 15*c.calls)
			agenttest.Holds(t, lab.Sent("b-" + c.name)[1].Last().Text, "The blue one")
		}
		agenttest.Equal(t, len(lab.Provider.Requests()), calls)
		if strings.Contains(s.Output(), agenttest.Key) {
			t.Error("the server printed the key")
		}
	})
}
