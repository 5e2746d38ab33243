package runs

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
)

// An activation is one stretch of work on a run: from its claim until it parks,
// ends, or is lost.
type activation struct {
	engine     *Engine
	id         string
	epoch      int64
	parent     *activation // nil for a root
	parentStep string
	marked     json.RawMessage // the Marked of that step
	snapshot   *flows.Snapshot
	flow       *flows.Pinned
	subject    auth.Subject
	worked     time.Duration // before this activation
	began      time.Time
	created    []Event // its whole history, if it is new
	load       load    // of a root

	ctx    context.Context
	abort  context.CancelCauseFunc
	nudged chan struct{} // the history may hold events that others wrote

	flushing sync.Mutex // held to write, and to move the journal's cursor
	flushed  int        // how many of the queued writes are on disk
	written  int64      // the id of the newest event, as of the write under way
	broken   error      // why nothing more can be written

	mu         sync.Mutex // guards what follows, and every strand
	journal    journal
	unwritten  batch
	queued     int
	flushTimer *time.Timer
	waiters    map[string]*waiter
	parked     *parking
	tab        string
	summary    Record // of a run that was started here, as it was created or as it ended
}

// parking is the decision to park, made when the last branch began to wait.
type parking struct {
	waiting
	wakes int // the journal's count at that moment
}

// activate readies a claimed run to work inside ctx.
func (e *Engine) activate(ctx context.Context, a *activation) {
	a.engine, a.began = e, time.Now()
	a.journal, a.nudged = newJournal(), make(chan struct{}, 1)
	a.ctx, a.abort = context.WithCancelCause(ctx)
	e.track(a)
}

func (a *activation) root() *activation {
	if a.parent == nil {
		return a
	}
	return a.parent.root()
}

func (a *activation) nudge() { bus.Nudge(a.nudged) }

// outcome is how an activation left its run. Its status is empty if the run was lost.
type outcome struct {
	status  Status
	until   time.Time
	output  json.RawMessage
	failure *Failure
}

// execute works on the run until it ends, parks or must stop, and commits which.
// Once stop has ended, no new step starts.
func (a *activation) execute(stop context.Context) outcome {
	defer a.close()
	for {
		result := a.replay(stop)
		if result.status == "" {
			return result
		}
		if left, err := a.leave(result); err != nil {
			return outcome{}
		} else if left {
			return result
		}
		// A wait ended just as the run was parking.
		if a.catchUp() != nil {
			return outcome{}
		}
	}
}

// replay calls the run's kind from the top.
func (a *activation) replay(stop context.Context) outcome {
	stop, park := context.WithCancelCause(stop)
	defer park(errParked)
	a.mu.Lock()
	a.waiters, a.parked = nil, nil
	a.mu.Unlock()

	limit := a.flow.Definition.RunTimeout()
	timeout := &interruption{reason: "the run timed out", abandons: true}
	ctx, expire := context.WithCancelCause(a.ctx)
	defer expire(errParked)
	clock := startStopwatch(limit-a.worked-time.Since(a.began), func() { expire(timeout) })
	defer clock.pause()

	r := &Run{a: a, ctx: ctx, stop: stop, strand: &strand{busy: 1, onIdle: func() { a.parkIfAllWait(park) }}}
	output, err := r.perform(a.work)
	switch {
	case err == nil:
		return outcome{status: Succeeded, output: output}
	case errors.Is(err, errParked):
		return outcome{status: a.parked.Status, until: a.parked.Until}
	case errors.Is(err, errStopping):
		return outcome{status: Pending}
	case errors.Is(err, timeout):
		return outcome{status: TimedOut, failure: Fail(CodeRunTimeout, "the run worked for longer than its timeout of %s", flows.Duration(limit))}
	case abandons(err):
		return outcome{status: Cancelled, failure: Fail(CodeCancelled, "its parent stopped it: %v", err)}
	case Interrupted(err):
		return outcome{}
	}
	failure := r.Failure(err)
	return outcome{status: failure.status(), failure: failure}
}

func (a *activation) work(r *Run) (any, error) {
	kind := a.engine.kinds[a.flow.Definition.Kind]
	if kind == nil {
		return nil, Fail("UNSUPPORTED", "this server cannot run flows of kind %q", a.flow.Definition.Kind)
	}
	return kind(r)
}

// parkIfAllWait is called, with mu held, when no branch is working.
func (a *activation) parkIfAllWait(park context.CancelCauseFunc) {
	decision := parking{wakes: a.journal.wakes}
	for _, w := range a.waiters {
		if w.run.interrupted() != nil {
			return // it is about to go on
		}
		if w.Status.urgency() > decision.Status.urgency() {
			decision.Status = w.Status
		}
		if decision.Until.IsZero() || !w.Until.IsZero() && w.Until.Before(decision.Until) {
			decision.Until = w.Until
		}
	}
	if len(a.waiters) > 0 {
		a.parked = &decision
		park(errParked)
	}
}

func (a *activation) close() {
	a.abort(errLost)
	a.flushing.Lock()
	a.broken = errLost
	a.flushing.Unlock()
	a.engine.forget(a)
}
