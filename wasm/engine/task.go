package engine

import (
	"encoding/json"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// Durations and deadlines are in milliseconds, as in the browser.
const (
	second = 1000.0
	minute = 60 * second
	day    = 24 * 60 * minute
	never  = math.MaxFloat64
	// endOfTime bounds the clock, so that a deadline is always later than now.
	endOfTime = 1e14
)

var (
	errTimeout   = errors.New("it gave no answer in time")
	errCancelled = errors.New("it was cancelled")
)

// A task is a coroutine, so that work which waits on the page reads as a plain
// loop. One task runs at a time, and only inside Handle.
type task struct {
	*Engine
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	// It is resumed once ready holds or the deadline has passed.
	ready    func() bool
	deadline float64
	done     bool
}

func (e *Engine) spawn(body func(*task)) {
	t := &task{Engine: e}
	t.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		t.yield = yield
		body(t)
		t.done = true
	})
	e.tasks = append(e.tasks, t)
}

// runTasks resumes tasks until all of them wait, then sets the host's timer.
func (e *Engine) runTasks() {
	for ran := true; ran; {
		ran = false
		for i := 0; i < len(e.tasks); i++ {
			if t := e.tasks[i]; e.now >= t.deadline || t.ready() {
				t.resume()
				ran = true
			}
		}
		e.tasks = slices.DeleteFunc(e.tasks, func(t *task) bool { return t.done })
	}
	// The timer only moves earlier: a spare tick is cheaper than a timer per wait.
	earliest := never
	for _, t := range e.tasks {
		earliest = min(earliest, t.deadline)
	}
	if earliest < e.timer {
		e.timer = earliest
		e.tell(bridge.Timer, math.Ceil(earliest-e.now))
	}
}

// wait returns true once ready holds, or false at the deadline.
func (t *task) wait(deadline float64, ready func() bool) bool {
	for !ready() {
		if t.now >= deadline {
			return false
		}
		t.ready, t.deadline = ready, deadline
		t.yield(struct{}{})
	}
	return true
}

// A request is a command whose reply has not been collected yet.
type request struct {
	id       int
	answered bool
	value    json.RawMessage
	err      error
}

func (e *Engine) request(op bridge.Op, with any) *request {
	e.lastID++
	r := &request{id: e.lastID}
	e.requests[r.id] = r
	e.command(op, r.id, with)
	return r
}

func (e *Engine) answer(id int, value json.RawMessage, err error) {
	if r := e.requests[id]; r != nil {
		delete(e.requests, id)
		r.answered, r.value, r.err = true, value, err
	}
}

// collect waits for the reply and decodes it into reply, if that is not nil. It
// aborts the request at the deadline, or once *cancelled is set.
func (t *task) collect(r *request, deadline float64, cancelled *bool, reply any) error {
	stopped := t.wait(deadline, func() bool { return r.answered || cancelled != nil && *cancelled })
	switch {
	case !r.answered:
		delete(t.requests, r.id)
		t.tell(bridge.Abort, r.id)
		if stopped {
			return errCancelled
		}
		return errTimeout
	case r.err != nil || reply == nil || len(r.value) == 0 || string(r.value) == "{}":
		return r.err
	}
	return json.Unmarshal(r.value, reply)
}

// hostTimeout bounds the requests that should be answered at once: storage, and
// the app's own small functions.
const hostTimeout = 10 * second

// ask makes such a request and waits for its reply.
func (t *task) ask(op bridge.Op, with, reply any) error {
	return t.collect(t.request(op, with), t.now+hostTimeout, nil, reply)
}
