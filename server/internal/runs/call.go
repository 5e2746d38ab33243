package runs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
)

// Call is [Do] for an effect on the world. Its operation id is the same in every
// attempt, so that the other side can tell a repeat.
//
// A call that is not idempotent commits its intent first. If its outcome is then
// unknown, because the server died, time ran out or fn returned [Unknown], it is
// not repeated until a person says so.
func Call[T any](r *Run, step Step, idempotent bool, fn func(ctx context.Context, operationID string) (T, error)) (T, error) {
	key := r.Key(step.Key)
	call := func(ctx context.Context) (T, error) { return fn(ctx, r.OperationID(step.Key)) }
	// An intent binds even if the tool has been declared idempotent since.
	if idempotent && !r.entry(key).inDoubt {
		return Do(r, step, call)
	}
	cause := "the server stopped, or time ran out, before the result was stored"
	for {
		known := r.entry(key)
		if known.finished() {
			return decode[T](known.result())
		}
		if err := r.dispatch(step, known, cause); err != nil {
			return decode[T](nil, err)
		}
		value, err := guarded(call, r.ctx)
		if err != nil && r.ctx.Err() != nil {
			return decode[T](nil, r.cutShort())
		}
		if _, unknown := errors.AsType[unknownOutcome](err); !unknown {
			return decode[T](r.settle(step, value, err))
		}
		// The question goes to the run's user, so what the other side said, after the colon, goes to the log.
		r.a.engine.options.Log.Warn("a call's outcome is unknown", "run", r.a.id, "step", key, "error", err)
		cause, _, _ = strings.Cut(r.Failure(err).Message, ": ")
	}
}

// OperationID returns an id that is the same each time for this key of this run,
// and differs for any other.
func (r *Run) OperationID(key string) string {
	return digest(r.a.id, r.Key(key))[:32]
}

func digest(parts ...string) string {
	sum := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(sum, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// dispatch commits the intent to call, after asking if an earlier call is in doubt.
func (r *Run) dispatch(step Step, known entry, cause string) error {
	key := r.Key(step.Key)
	if err := r.begin(step, known); err != nil {
		return err
	}
	if known.inDoubt {
		err := r.Scope(step.Key).ResolveDoubt("doubt-"+strconv.Itoa(known.dispatches), cmp.Or(step.Name, key), cause, step.Input)
		if err != nil {
			return r.fail(key, err)
		}
	}
	return r.a.commit(nil, newEvent(StepDispatched, key, nil, nil))
}

// cutShort returns why a dispatched call's context ended, and tells a step's
// timeout that it may not simply fail.
func (r *Run) cutShort() error {
	cause := context.Cause(r.ctx)
	if i, ok := errors.AsType[*interruption](cause); ok && i.timeoutOf == r.a {
		i.doubt.Store(true)
	}
	return cause
}

// The answers to a question about an unknown outcome.
const (
	choiceRetry = "retry"
	choiceFail  = "fail"
)

// ResolveDoubt asks a person about something that may or may not have taken effect.
// It returns nil if they want it done again, and otherwise a failure.
func (r *Run) ResolveDoubt(key, what, cause string, details any) error {
	answer, err := r.Ask(key, Question{
		Type: flows.InputChoice, Options: []string{choiceRetry, choiceFail}, PersonOnly: true, Details: details,
		Prompt: fmt.Sprintf("%s may or may not have taken effect: %s. Check, then choose retry to do it again, or fail to stop here.", what, cause),
	})
	if err != nil || string(answer.Value) == strconv.Quote(choiceRetry) {
		return err
	}
	return r.Blame(key, Fail(CodeOutcomeUnknown, "%s may or may not have taken effect, and %s chose not to repeat it", what, answer.By))
}
