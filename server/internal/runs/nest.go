package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Policy bounds the attempts of a step that holds steps.
type Policy struct {
	// Retry tries again from where the attempt failed. What had finished stands.
	Retry *flows.Retry
	// Timeout is the longest that an attempt may work. Waiting does not count.
	Timeout time.Duration
}

// Nest is a step that holds steps, in a scope under its key. Once it has finished,
// a replay takes its result and skips its inside. Its success costs no commit.
func Nest[T any](r *Run, step Step, fn func(*Run) (T, error)) (T, error) {
	return Try(r, step, Policy{}, fn)
}

// Try is [Nest] with retries and a timeout.
func Try[T any](r *Run, step Step, policy Policy, fn func(*Run) (T, error)) (T, error) {
	return decode[T](r.try(step, policy, func(r *Run) (any, error) { return fn(r) }))
}

func (r *Run) try(step Step, policy Policy, fn func(*Run) (any, error)) (json.RawMessage, error) {
	key, inner := r.Key(step.Key), r.Scope(step.Key)
	known := r.entry(key)
	if known.finished() {
		return known.result()
	}
	if err := r.begin(step, known); err != nil {
		return nil, err
	}
	for ; ; known = r.entry(key) {
		if known.retries > 0 {
			if err := inner.Sleep("backoff-"+strconv.Itoa(known.attempt), policy.Retry.Backoff(known.retries)); err != nil {
				return nil, err
			}
		}
		value, err := inner.within(policy.Timeout, time.Duration(known.worked)*time.Microsecond, fn)
		if err == nil {
			r.a.note(r.completion(step, value))
			return value, nil
		} else if Interrupted(err) {
			return nil, err
		}
		failure := r.failureAt(key, err)
		if known.retries+1 >= policy.Retry.Attempts() || !failure.retryable() {
			return nil, cmp.Or[error](inner.endAttempt(newEvent(StepFailed, key, failure, nil)), failure)
		}
		if err := inner.endAttempt(newEvent(StepRetrying, key, retrying{Error: failure}, nil)); err != nil {
			return nil, err
		}
	}
}

// endAttempt commits the failure of a scope, and clears up what it left open. Branches
// withdraw their own waits, but a replay may fail before it has reached them all.
func (r *Run) endAttempt(event Event) error {
	return r.a.commit(func(tx *store.Tx) error {
		if !r.a.journal.tangled {
			return nil
		}
		return r.a.engine.clearUp(tx, r.a.id, r.prefix, Fail(CodeCancelled, "the step of its parent failed"))
	}, event)
}

// within performs fn against a clock that stands still while all of it waits. When
// the run parks or is released, the time worked so far is stored for the next replay.
func (r *Run) within(limit, worked time.Duration, fn func(*Run) (any, error)) (json.RawMessage, error) {
	if limit == 0 {
		return r.perform(fn)
	}
	timeout := &interruption{reason: "the step timed out", abandons: true, timeoutOf: r.a}
	ctx, expire := context.WithCancelCause(r.ctx)
	defer expire(errParked)
	clock := startStopwatch(limit-worked, func() { expire(timeout) })
	defer clock.pause()

	timed := *r
	// The new strand takes over this goroutine's share of the outer one.
	timed.ctx, timed.strand = ctx, &strand{parent: r.strand, busy: 1, onIdle: clock.pause, onBusy: clock.resume}
	value, err := timed.perform(fn)
	switch {
	case errors.Is(err, errParked) || errors.Is(err, errStopping):
		worked = limit - clock.left + time.Since(clock.since)
		r.a.note(newEvent(StepPaused, strings.TrimSuffix(r.prefix, "/"), nil, mustEncode(worked.Microseconds())))
		return nil, err
	case !errors.Is(err, timeout):
		return value, err
	case timeout.doubt.Load():
		return r.within(limit, 0, fn) // the replay finds the call in doubt, and asks a person
	}
	return nil, Fail(CodeTimeout, "the step worked for longer than its timeout of %s", flows.Duration(limit))
}

// A stopwatch calls a function once it has run for a given time in all.
type stopwatch struct {
	timer *time.Timer
	left  time.Duration
	since time.Time
}

func startStopwatch(limit time.Duration, expire func()) *stopwatch {
	return &stopwatch{timer: time.AfterFunc(limit, expire), left: limit, since: time.Now()}
}

func (s *stopwatch) pause() {
	s.timer.Stop()
	s.left -= time.Since(s.since)
}

func (s *stopwatch) resume() {
	s.since = time.Now()
	s.timer.Reset(s.left)
}
