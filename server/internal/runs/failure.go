package runs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// The failure codes that the engine itself gives.
const (
	CodeDeclined       = "DECLINED"        // a person said no
	CodeExpired        = "EXPIRED"         // nobody answered, or no tab came, in time
	CodeTimeout        = "TIMEOUT"         // one attempt of a step worked too long
	CodeRunTimeout     = "RUN_TIMEOUT"     // the run worked too long
	CodeCancelled      = "CANCELLED"       // the run, or its child, was cancelled
	CodeOutcomeUnknown = "OUTCOME_UNKNOWN" // a person chose not to repeat a call that may have worked
	CodeLimitExceeded  = "LIMIT_EXCEEDED"
	CodeInvalidInput   = "INVALID_INPUT"
)

// maxMessage bounds a failure's message, which may quote any value.
const maxMessage = 4000

// Failure is why a step or a run did not succeed. Its message is safe to show.
type Failure struct {
	Code    string          `json:"code"`
	Message string          `json:"message"`
	Details json.RawMessage `json:"details,omitempty"`
	Steps   []string        `json:"steps,omitempty" doc:"The keys of the steps where it began, which a retry does again."`
}

// Fail returns a Failure with a formatted message.
func Fail(code, format string, args ...any) *Failure {
	return &Failure{Code: code, Message: page.Clip(fmt.Sprintf(format, args...), maxMessage)}
}

func (f *Failure) Error() string { return f.Message }

// from returns a copy that began at the given steps.
func (f *Failure) from(steps ...string) *Failure {
	blamed := *f
	blamed.Steps = steps
	return &blamed
}

// Refusal reports whether a person's consent was needed and not given.
func (f *Failure) Refusal() bool {
	return f.Code == CodeDeclined || f.Code == CodeExpired || f.Code == string(page.PermissionDenied)
}

// retryable reports whether a retry policy may try again. A person's decision,
// or their silence, stands until a person retries the run.
func (f *Failure) retryable() bool {
	return !f.Refusal() && !slices.Contains([]string{CodeCancelled, CodeOutcomeUnknown, CodeLimitExceeded, CodeInvalidInput}, f.Code)
}

// status is that of a run which ends with f.
func (f *Failure) status() Status {
	if f.Code == CodeExpired || f.Code == CodeRunTimeout {
		return TimedOut
	}
	return Failed
}

// Failure returns what may be stored and shown of err. An unknown cause is logged. An
// outage of the database is no step's result: the run is let go, and later resumed.
func (r *Run) Failure(err error) *Failure {
	if errors.Is(err, store.ErrUnreachable) || errors.Is(err, store.ErrInDoubt) {
		r.a.flushing.Lock()
		r.a.giveUpOn(err)
		r.a.flushing.Unlock()
	}
	if f, ok := errors.AsType[*Failure](err); ok {
		return f
	}
	public := fault.Public(r.a.engine.options.Log.With("run", r.a.id), err)
	return &Failure{Code: string(public.Code), Message: public.Error()}
}

// Blame returns err as having begun at the step with the given key, so that a
// retry does that step again even if it had succeeded.
func (r *Run) Blame(key string, err error) error {
	if Interrupted(err) {
		return err
	}
	f := r.Failure(err)
	return f.from(append(slices.Clone(f.Steps), r.Key(key))...)
}

// failureAt is err as the failure of a step, which is where it began unless it names another.
func (r *Run) failureAt(key string, err error) *Failure {
	f := r.Failure(err)
	if len(f.Steps) == 0 {
		return f.from(key)
	}
	return f
}

// An interruption unwinds a run, or a part of it, without being anything's result.
type interruption struct {
	reason string
	// abandons says that the work will not be continued, so its waits are withdrawn.
	abandons bool
	// For a step's timeout: the run that it belongs to, and whether it cut
	// short a call that may have worked.
	timeoutOf *activation
	doubt     atomic.Bool
}

func (i *interruption) Error() string { return i.reason }

var (
	errParked        = &interruption{reason: "the run is parked"}
	errStopping      = &interruption{reason: "the server is stopping"}
	errLost          = &interruption{reason: "the run is no longer ours"}
	errCancelled     = &interruption{reason: "the run was cancelled"}
	errSiblingFailed = &interruption{reason: "a parallel branch failed", abandons: true}
)

// Interrupted reports whether err only unwinds the run: it is parked, cancelled,
// out of time, or the server is stopping. Return such an error unchanged.
func Interrupted(err error) bool {
	_, ok := errors.AsType[*interruption](err)
	return ok
}

// Abandoned reports whether a step's context has ended for good, as on a
// cancellation or a timeout, rather than to be taken up again after a restart.
func Abandoned(ctx context.Context) bool {
	return abandons(context.Cause(ctx)) || errors.Is(context.Cause(ctx), errCancelled)
}

func abandons(err error) bool {
	i, ok := errors.AsType[*interruption](err)
	return ok && i.abandons
}

// Unknown marks the error of a call that may have taken effect, such as a
// timeout or a lost connection. See [Call].
func Unknown(err error) error { return unknownOutcome{err} }

type unknownOutcome struct{ error }

func (u unknownOutcome) Unwrap() error { return u.error }

// guarded turns a panic into an error, so that one run cannot end the server.
func guarded[A, T any](fn func(A) (T, error), arg A) (value T, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = Unknown(fmt.Errorf("panic: %v\n%s", p, debug.Stack()))
		}
	}()
	return fn(arg)
}
