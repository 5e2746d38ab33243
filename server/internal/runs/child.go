package runs

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Child runs a pinned flow as a run of its own, for the same subject, and returns
// its output or its failure. While the child is parked, this branch waits. A
// retry of this step retries the child from where it failed.
func (r *Run) Child(step Step, ref flows.FlowRef, input json.RawMessage) (json.RawMessage, error) {
	key := r.Key(step.Key)
	known := r.entry(key)
	if known.finished() {
		return known.result()
	}
	if err := r.begin(step, known); err != nil {
		return nil, r.leaveChild(known.child, err)
	}
	flow := r.a.snapshot.Flow(ref)
	if known.child == "" {
		var err error
		if input, err = r.checkChild(ref, flow, input); err != nil {
			return nil, r.fail(key, err)
		}
	}
	result, err := r.seeThrough(key, flow, input, step.Marked)
	if err != nil {
		return nil, r.leaveChild(r.entry(key).child, err)
	}
	if result.status != Succeeded {
		return nil, r.fail(key, result.failure.from(key))
	}
	r.a.note(r.completion(step, result.output))
	return result.output, nil
}

func (r *Run) checkChild(ref flows.FlowRef, flow *flows.Pinned, input json.RawMessage) (json.RawMessage, error) {
	if flow == nil {
		return nil, Fail(CodeInvalidInput, "flow %s was not pinned when the run started", ref)
	}
	depth := 1
	for a := r.a; a != nil; a = a.parent {
		depth++
	}
	if depth > flows.MaxNesting {
		return nil, Fail(CodeLimitExceeded, "flow %s would nest runs more than %d deep", ref, flows.MaxNesting)
	}
	input, err := encode(input)
	if err != nil {
		return nil, err
	}
	if problems := flows.CheckValue(flow.Definition.InputSchema, input); len(problems) > 0 {
		return nil, Fail(CodeInvalidInput, "flow %s does not take this input: %v", ref, problems.Under("input"))
	}
	return input, nil
}

// seeThrough works on the child whenever it can go on, until it has ended.
func (r *Run) seeThrough(key string, flow *flows.Pinned, input, marked json.RawMessage) (outcome, error) {
	for {
		if err := r.block(key); err != nil {
			return outcome{}, err
		}
		child, result, err := r.claimChild(key, flow, input)
		if err != nil {
			return outcome{}, err
		}
		if child != nil {
			child.marked = marked
			result = r.a.engine.load(r.ctx, r.stop, child)
		}
		// A child that was stopped on our account has no result of its own.
		if result.status.Ended() && (result.status != Cancelled || r.interrupted() == nil) {
			return result, nil
		}
		if err := cmp.Or(r.a.catchUp(), r.interrupted()); err != nil {
			return outcome{}, err
		}
	}
}

// claimChild creates, resumes or retries the child. If that has ended, it returns how.
func (r *Run) claimChild(key string, flow *flows.Pinned, input json.RawMessage) (child *activation, ended outcome, err error) {
	e, known := r.a.engine, r.entry(key)
	id := cmp.Or(known.child, store.NewID())
	var events []Event
	if known.child == "" || known.reopened {
		events = append(events, newEvent(StepLinked, key, nil, mustEncode(id)))
	}
	if known.wait != nil {
		events = append(events, newEvent(StepWoken, key, nil, nil))
	}
	err = r.a.commit(func(tx *store.Tx) (err error) {
		child = &activation{id: id, epoch: 1, parent: r.a, parentStep: key, snapshot: r.a.snapshot, flow: flow, subject: r.a.subject}
		if known.child == "" {
			child.created, err = e.insertRun(tx, child, Running, time.Time{}, input, "run:"+r.a.id)
			return err
		}
		if ended, err = readOutcome(tx, id); err != nil {
			return err
		}
		if ended.status == Succeeded || ended.status.Ended() && !known.reopened {
			child = nil
			return nil
		}
		if ended.status.Ended() {
			if err := e.reopen(tx, id, retrying{Error: ended.failure, By: "run:" + r.a.id}); err != nil {
				return err
			}
		}
		return e.take(tx, child)
	}, events...)
	return child, ended, err
}

// leaveChild returns err, after cancelling the child if nobody will come back for it.
func (r *Run) leaveChild(id string, err error) error {
	if id != "" && abandons(err) {
		// If this is lost, so is the run, and its next write finds that.
		_ = r.a.commit(func(tx *store.Tx) error {
			_, err := r.a.engine.cancel(tx, id, Fail(CodeCancelled, "its parent stopped it: %v", err))
			return err
		})
	}
	return err
}
