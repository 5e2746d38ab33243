package orchestration

import (
	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/agents"
)

// sequential gives each member one turn, in order.
func sequential(t *team, p flows.Pattern) (StopReason, error) {
	for _, m := range t.members {
		if !*p.IncludeFullHistory {
			m.History = m.History[len(m.History)-1:] // the reply before, or for the first the task
		}
		if _, err := t.speak(m, agents.Task{Briefing: briefing(m)}); err != nil {
			return "", err
		}
	}
	return Completed, nil
}
