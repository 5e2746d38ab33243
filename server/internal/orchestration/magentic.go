package orchestration

import (
	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/agents"
)

// magentic has a manager plan the task, and then each round judge the progress
// and instruct one member. Too many bad rounds make it plan again.
func magentic(t *team, p flows.Pattern) (StopReason, error) {
	boss := &manager{team: t, helper: t.addHelper("manager", p.Manager), review: p.PlanReview}
	if approved, err := boss.plan(firstPlan); err != nil || !approved {
		return PlanRejected, err
	}
	stalls, resets := 0, 0
	for round := 1; round <= p.MaximumRounds; round++ {
		ledger, err := boss.judge()
		if err != nil {
			return "", err
		}
		stalls = ledger.count(stalls)
		boss.publish(round, stalls, ledger)
		switch {
		case ledger.Done:
			return Completed, boss.conclude(finished)
		case stalls <= p.MaximumStalls:
			m := t.member(ledger.Next)
			m.Tell("[manager] " + ledger.Instruction)
			_, err = t.speak(m, agents.Task{Briefing: briefing(m) + " Do what the manager asks of you."})
		case resets == *p.MaximumResets:
			return ResetLimit, boss.conclude(unfinished)
		default:
			stalls, resets = 0, resets+1
			if approved, err := boss.plan(newPlan); err != nil || !approved {
				return PlanRejected, err
			}
		}
		if err != nil {
			return "", err
		}
	}
	return RoundLimit, boss.conclude(unfinished)
}
