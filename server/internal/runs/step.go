package runs

import (
	"context"
	"encoding/json"
)

// Step names a piece of a run, and says how its timeline shows it.
type Step struct {
	Key string `json:"-"`
	// Kind is what sort of step it is, such as "tool". A step with none is
	// bookkeeping, and is left out of the timeline.
	Kind string `json:"kind"`
	// Name is what it works with, such as the tool's name.
	Name  string `json:"name,omitempty"`
	Input any    `json:"-"`
	// Marked is what a child gets from [Run.Marked]. It is not stored, so a replay gives it again.
	Marked json.RawMessage `json:"-"`
}

// Do returns the step's stored result or failure. If there is none it calls fn,
// and commits what that gives before returning it. A crash in between calls fn
// again, so an effect on the world belongs in [Call].
func Do[T any](r *Run, step Step, fn func(context.Context) (T, error)) (T, error) {
	key := r.Key(step.Key)
	known := r.entry(key)
	if known.finished() {
		return decode[T](known.result())
	}
	if err := r.begin(step, known); err != nil {
		return decode[T](nil, err)
	}
	value, err := guarded(fn, r.ctx)
	return decode[T](r.settle(step, value, err))
}

// Halt returns failure until a retry has reopened it, and nil from then on. It
// lets a retry carry on past the point of failure rather than do something again.
func (r *Run) Halt(key string, failure *Failure) error {
	if r.entry(r.Key(key)).attempt > 0 {
		return nil
	}
	return r.fail(r.Key(key), failure)
}

// begin checks that a step may start, and announces it unless an earlier activation did.
func (r *Run) begin(step Step, known entry) error {
	if err := r.interrupted(); err != nil {
		return err
	}
	if err := r.checkHistory(); err != nil {
		return err
	}
	if step.Kind == "" || known.started {
		return nil
	}
	var input json.RawMessage
	if step.Input != nil {
		var err error
		if input, err = encode(step.Input); err != nil {
			return err
		}
	}
	r.a.note(newEvent(StepStarted, r.Key(step.Key), step, input))
	return nil
}

func (r *Run) checkHistory() error {
	r.a.mu.Lock()
	defer r.a.mu.Unlock()
	if r.a.journal.cursor >= MaxEvents {
		return Fail(CodeLimitExceeded, "the run has reached its limit of %d events; split the work into child flows", MaxEvents)
	} else if r.a.journal.bytes >= MaxHistoryBytes {
		return errHistoryFull
	}
	return nil
}

var errHistoryFull = Fail(CodeLimitExceeded, "the run has reached its limit of %d MiB of inputs and results; pass ids in place of content", MaxHistoryBytes>>20)

// encodeResult counts a result before it is committed, so that parallel steps cannot pass the limit together.
func (r *Run) encodeResult(value any) (json.RawMessage, error) {
	encoded, err := encode(value)
	r.a.mu.Lock()
	defer r.a.mu.Unlock()
	j := &r.a.journal
	total := max(j.bytes, j.promised) + len(encoded)
	if total > MaxHistoryBytes {
		return nil, errHistoryFull
	}
	j.promised = total
	return encoded, err
}

// settle commits what a step's work gave, unless that was only the end of its context.
func (r *Run) settle(step Step, value any, err error) (json.RawMessage, error) {
	var encoded json.RawMessage
	switch {
	case err == nil:
		if encoded, err = r.encodeResult(value); err != nil {
			// The work itself did not fail, so a call stays in doubt.
			err = r.Blame(step.Key+"/result", err)
		}
	case r.ctx.Err() != nil:
		return nil, context.Cause(r.ctx)
	}
	if err != nil {
		return nil, r.fail(r.Key(step.Key), err)
	}
	return encoded, r.a.commit(nil, r.completion(step, encoded))
}

func (r *Run) completion(step Step, value json.RawMessage) Event {
	if step.Kind == "" {
		return newEvent(StepRecorded, r.Key(step.Key), nil, value)
	}
	return newEvent(StepCompleted, r.Key(step.Key), nil, value)
}

// fail commits err as the failure of the step with that full key, and returns it.
func (r *Run) fail(key string, err error) error {
	if known := r.entry(key); known.failure != nil {
		return known.failure
	}
	if Interrupted(err) {
		return err
	}
	failure := r.failureAt(key, err)
	if err := r.a.commit(nil, newEvent(StepFailed, key, failure, nil)); err != nil {
		return err
	}
	return failure
}
