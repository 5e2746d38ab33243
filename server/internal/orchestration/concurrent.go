package orchestration

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/agents"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// concurrent gives all members the task at once. None hears another.
func concurrent(t *team, p flows.Pattern) (StopReason, error) {
	replies := make([]agents.Reply, len(t.members))
	shortfalls := make([]StopReason, len(t.members))
	err := t.run.Parallel(len(t.members), len(t.members), func(r *runs.Run, i int) (err error) {
		replies[i], err = t.takeTurn(r, i+1, t.members[i], agents.Task{})
		failure, failed := agents.Handleable(err)
		if limit := limitOf(err); failed && (limit != "" || p.OnFailure != flows.FailFast) {
			t.members[i].failure, shortfalls[i] = failure, cmp.Or(limit, PartlyFailed)
			return nil
		}
		return err
	})
	if err != nil {
		return "", err
	}
	outputs := make([]json.RawMessage, len(replies))
	for i, reply := range replies {
		outputs[i] = reply.Output
	}
	if t.final, err = json.Marshal(outputs); err != nil {
		return "", err
	}
	if !slices.Contains(shortfalls, "") {
		return "", allFailed(t.members)
	}
	if p.Aggregator != "" {
		err = aggregate(t, t.addHelper("aggregator", p.Aggregator), replies)
	}
	return cmp.Or(cmp.Or(shortfalls...), Completed), err
}

func aggregate(t *team, aggregator *helper, replies []agents.Reply) error {
	for i, m := range t.members {
		if m.failure != nil {
			aggregator.Tell("[" + m.name + "] (failed, and gave no answer)")
		} else {
			aggregator.Tell(report(m, replies[i]))
		}
	}
	reply, err := t.consult(aggregator, "Those are the answers that each agent gave alone. Combine them into one.", agents.Task{MayAsk: true})
	if err == nil {
		t.final = reply.Output
	}
	return err
}

// allFailed is the first member's failure, as having begun wherever any did, so
// that a retry asks them all again.
func allFailed(members []*member) error {
	all := runs.Failure{Code: members[0].failure.Code, Message: "no participant answered: " + members[0].failure.Message}
	for _, m := range members {
		all.Steps = append(all.Steps, m.failure.Steps...)
	}
	return &all
}
