package orchestration

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/agents"
)

const (
	transferPrefix = "transfer_to_"
	finishExit     = "finish"
)

// handoff lets one member hold the task at a time, and pass it along the
// declared routes. An answer ends the run, unless the team is autonomous: then
// the member goes on until it transfers or declares the task done.
func handoff(t *team, p flows.Pattern) (StopReason, error) {
	m, handoffs := t.member(p.InitialParticipant), 0
	for len(m.turns) < p.MaximumTurnsPerParticipant {
		earlier := t.final
		reply, err := t.speak(m, handoffTask(t, p, m))
		next, transfers := strings.CutPrefix(reply.Exit, transferPrefix)
		switch {
		case err != nil:
			return "", err
		case !transfers && t.terminates(reply, p.TerminationPhrase, earlier):
			return Terminated, nil
		case !transfers && (!p.Autonomous || reply.Exit == finishExit):
			return Completed, nil
		case !transfers:
			continue
		case handoffs == p.MaximumHandoffs:
			return HandoffLimit, nil
		}
		handoffs++
		m.turns[len(m.turns)-1].HandoffTo = next
		t.run.Emit("handoff."+strconv.Itoa(handoffs), "handoff", flows.Route{From: m.name, To: next})
		t.announce("["+m.name+"] (hands the task to "+next+")", m)
		m = t.member(next)
	}
	if handoffs == p.MaximumHandoffs { // two members who pass the task back and forth reach both defaults at once
		return HandoffLimit, nil
	}
	return TurnLimit, nil
}

func handoffTask(t *team, p flows.Pattern, m *member) agents.Task {
	task := agents.Task{Briefing: briefing(m) + " The task is now yours." + closing(p.TerminationPhrase)}
	for _, route := range p.Handoffs {
		if route.From == m.name {
			when := cmp.Or(route.Description, t.member(route.To).Agent.Description)
			task.Exits = append(task.Exits, agents.Exit{Name: transferPrefix + route.To, Description: strings.TrimSpace("Hand the task to " + route.To + ". " + when)})
		}
	}
	if p.Autonomous && p.TerminationPhrase == "" {
		task.Exits = append(task.Exits, agents.Exit{Name: finishExit, Description: "End the task, once it is done. A note becomes the final answer."})
	}
	return task
}
