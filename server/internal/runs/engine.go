// Package runs executes flows durably.
//
// A run is plain Go over a journal. [Do] returns a step's stored result, or
// works it out and commits it. A run that can only wait is parked: it unwinds,
// and holds no goroutine, memory or lease until it is woken and replayed from
// its pinned snapshot. The journal is the run's event history, so a result and
// its event are one row. Step keys are stored data: a later release must find
// the same key for the same step.
//
// A tree of runs works on one node under its root's lease. Each child has its
// own journal and status, and parks by itself.
package runs

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// The limits of one run.
const (
	// MaxValueBytes bounds the JSON of an input, a step's result and an output.
	MaxValueBytes = 4 << 20
	// MaxEvents is the length of history past which a run starts no more steps.
	MaxEvents = 250_000
	// MaxHistoryBytes bounds the inputs and results in that history, which a working run holds in memory.
	MaxHistoryBytes = 64 << 20
)

// Kind is the work of one kind of flow. It is called again from the top each
// time the run resumes, so all that it learns from outside must come through
// the journal. Its result is the run's output.
type Kind func(r *Run) (any, error)

// Options tune an Engine. The zero value suits a server.
type Options struct {
	// Lease is how long a silent node keeps its runs. It defaults to 6 s.
	Lease time.Duration
	// MaxWorking is how many trees of runs work here at once. It defaults to 2,000.
	MaxWorking int
	// MaxPending is how many runs may queue before Start refuses. It defaults to 10,000.
	MaxPending int
	Log        *slog.Logger
}

// Engine starts, resumes and reports on runs.
type Engine struct {
	db         *store.Store
	bus        bus.Bus
	options    Options
	dispatcher dispatcher
	kinds      map[flows.Kind]Kind
	snapshots  snapshots
	observers  []Observer
	slots      chan struct{} // one for each root that works here

	// Ending draining starts nothing new; ending alive also interrupts what is under way.
	alive, draining context.Context
	abort, drain    context.CancelCauseFunc

	unsubscribe []func()
	background  sync.WaitGroup
	working     sync.WaitGroup

	mu     sync.Mutex
	active map[string]*activation
}

// New returns an engine that does nothing until [Engine.Open].
func New(db *store.Store, b bus.Bus, options Options) *Engine {
	options.Lease = cmp.Or(options.Lease, 6*time.Second)
	options.MaxWorking = cmp.Or(options.MaxWorking, 2000)
	options.MaxPending = cmp.Or(options.MaxPending, 10_000)
	options.Log = cmp.Or(options.Log, slog.Default())
	e := &Engine{
		db: db, bus: b, options: options,
		kinds:  map[flows.Kind]Kind{},
		slots:  make(chan struct{}, options.MaxWorking),
		active: map[string]*activation{},
	}
	e.dispatcher = e.newDispatcher()
	e.alive, e.abort = context.WithCancelCause(context.Background())
	e.draining, e.drain = context.WithCancelCause(e.alive)
	return e
}

// Register says how one kind of flow works. Call it before Open.
func (e *Engine) Register(kind flows.Kind, work Kind) { e.kinds[kind] = work }

// Open recovers every unfinished run and starts dispatching.
func (e *Engine) Open(ctx context.Context) error {
	if err := e.dispatcher.open(ctx); err != nil {
		return err
	}
	e.unsubscribe = []func(){
		e.bus.Subscribe(topicWoken, e.forActive((*activation).nudge)),
		e.bus.Subscribe(topicCancelled, e.forActive(func(a *activation) { a.abort(errCancelled) })),
	}
	e.background.Go(func() { e.dispatcher.run(e.draining) })
	e.background.Go(e.renewLeases)
	return nil
}

// Close lets the steps under way finish and hands their runs back as Pending.
// When ctx ends it interrupts those steps, as a crash would.
func (e *Engine) Close(ctx context.Context) {
	e.mu.Lock()
	e.drain(errStopping)
	e.mu.Unlock()
	defer context.AfterFunc(ctx, func() { e.abort(errStopping) })()
	e.working.Wait()
	e.abort(errStopping)
	e.background.Wait()
	for _, cancel := range e.unsubscribe {
		cancel()
	}
}

// admit accounts for a root that has taken a slot. It gives the slot back and
// reports false once the engine is closing.
func (e *Engine) admit() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.draining.Err() != nil {
		<-e.slots
		return false
	}
	e.working.Add(1)
	return true
}

// dismiss undoes admit.
func (e *Engine) dismiss() {
	<-e.slots
	e.working.Done()
}

func (e *Engine) track(a *activation) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.active[a.id] = a
}

func (e *Engine) forget(a *activation) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.active[a.id] == a {
		delete(e.active, a.id)
	}
}

func (e *Engine) activation(id string) *activation {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.active[id]
}

// forActive turns a message that names a run into a call, if that run works here.
func (e *Engine) forActive(call func(*activation)) func([]byte) {
	return func(id []byte) {
		if a := e.activation(string(id)); a != nil {
			call(a)
		}
	}
}
