package orchestration

import (
	"encoding/json"
	"strconv"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/agents"
)

// groupChat has the members talk over one history, round robin or as a selector picks them.
func groupChat(t *team, p flows.Pattern) (StopReason, error) {
	next := func(turn int) (*member, error) { return t.members[turn%len(t.members)], nil }
	if p.Selector != "" {
		selector := t.addHelper("selector", p.Selector)
		next = func(turn int) (*member, error) { return selectSpeaker(t, selector, turn) }
	}
	for turn := range p.MaximumIterations {
		m, err := next(turn)
		if err != nil {
			return "", err
		}
		earlier := t.final
		reply, err := t.speak(m, agents.Task{Briefing: briefing(m) + closing(p.TerminationPhrase) + "\n" + t.roster()})
		if err != nil {
			return "", err
		}
		if t.terminates(reply, p.TerminationPhrase, earlier) {
			return Terminated, nil
		}
	}
	return IterationLimit, nil
}

type selection struct {
	Reason string `json:"reason"`
	Next   string `json:"next"`
}

var selectionSchema = json.RawMessage(`{"type":"object","additionalProperties":false,"required":["reason","next"],"properties":{
"reason":{"type":"string"},"next":{"type":"string","description":"The name of the member who speaks next."}}}`)

func selectSpeaker(t *team, selector *helper, turn int) (*member, error) {
	task := agents.Task{Briefing: "You choose who speaks in a team's conversation, and take no part in it.\n" + t.roster(), Schema: selectionSchema}
	choice, err := decide(t, selector, "Who should speak next?", task, func(s selection) error { return t.checkSpeaker(s.Next) })
	if err != nil {
		return nil, err
	}
	t.run.Emit("speaker."+strconv.Itoa(turn+1), "speaker.selected", choice)
	return t.member(choice.Next), nil
}
