package runs

import (
	"context"
	"encoding/json"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Run is a scope inside a working run. Its keys are relative to that scope, and
// each names one step. It belongs to one goroutine; see [Run.Group] for more.
type Run struct {
	a      *activation
	prefix string
	strand *strand
	// Ending stop starts nothing new and ends waits; ending ctx also interrupts work.
	ctx, stop context.Context
}

// ID returns the run's id.
func (r *Run) ID() string { return r.a.id }

// Input returns the run's input.
func (r *Run) Input() json.RawMessage {
	r.a.mu.Lock()
	defer r.a.mu.Unlock()
	return r.a.journal.input
}

// Marked returns the run's input with the words that its parent took from a page
// marked as such, or nil if it holds none.
func (r *Run) Marked() json.RawMessage { return r.a.marked }

// ModelInput returns the run's input as a model should read it.
func (r *Run) ModelInput() json.RawMessage {
	if r.a.marked != nil {
		return r.a.marked
	}
	return r.Input()
}

// Flow returns the pinned flow that is being run.
func (r *Run) Flow() *flows.Pinned { return r.a.flow }

// Definition returns the definition of that flow.
func (r *Run) Definition() flows.Definition { return r.a.flow.Definition }

// Snapshot returns all that the run pinned when it started.
func (r *Run) Snapshot() *flows.Snapshot { return r.a.snapshot }

// Subject returns whom the run works for, or the zero Subject.
func (r *Run) Subject() auth.Subject { return r.a.subject }

// Context ends when the scope's work must be cut short.
func (r *Run) Context() context.Context { return r.ctx }

// Key returns the full key of a step in this scope.
func (r *Run) Key(name string) string { return r.prefix + name }

// Scope returns a scope whose keys lie under name.
func (r *Run) Scope(name string) *Run {
	inner := *r
	inner.prefix = r.Key(name) + "/"
	return &inner
}

// Emit adds an event to the history, once for each key and type. It rides with the
// run's next commit. Types that start with run., step. or input. are the engine's.
func (r *Run) Emit(key, eventType string, data any) {
	r.a.mu.Lock()
	first := r.a.journal.markEmitted(r.Key(key), eventType)
	r.a.mu.Unlock()
	if first {
		r.a.note(newEvent(eventType, r.Key(key), data, nil))
	}
}

// Live sends an event to whoever follows this run or an ancestor right now. It
// is not stored. It may be called from any goroutine.
func (r *Run) Live(key, eventType string, data any) {
	if r.a.commit(nil) != nil { // so that the start of its step comes first
		return
	}
	event := newEvent(eventType, r.Key(key), data, nil)
	event.RunID = r.a.id
	payload := mustEncode(event)
	for a := r.a; a != nil; a = a.parent {
		a.engine.bus.Publish(topicEvents(a.id), payload)
	}
}

// Tab returns the browser tab that the run's tree stays with, if it has one yet.
func (r *Run) Tab() string {
	root := r.a.root()
	root.mu.Lock()
	defer root.mu.Unlock()
	return root.tab
}

// KeepTab makes tab the one that the run's tree stays with.
func (r *Run) KeepTab(tab string) error {
	root := r.a.root()
	root.mu.Lock()
	same := root.tab == tab
	root.tab = tab
	root.mu.Unlock()
	if same {
		return nil
	}
	return root.commit(func(tx *store.Tx) error {
		_, err := tx.Exec(`UPDATE runs SET tab = $2 WHERE id = $1`, root.id, tab)
		return err
	})
}

// interrupted returns why the scope must start nothing new, or nil.
func (r *Run) interrupted() error {
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	if r.stop.Err() != nil {
		return context.Cause(r.stop)
	}
	return nil
}

// entry returns a copy of what the journal holds for a full key.
func (r *Run) entry(key string) entry {
	r.a.mu.Lock()
	defer r.a.mu.Unlock()
	if e := r.a.journal.entries[key]; e != nil {
		return *e
	}
	return entry{}
}

// perform calls code that is made of steps, and encodes its result. Whatever it
// makes of having its context ended, the error is then that interruption.
func (r *Run) perform(fn func(*Run) (any, error)) (json.RawMessage, error) {
	value, err := guarded(fn, r)
	if err == nil {
		return r.encodeResult(value)
	}
	if !Interrupted(err) && r.ctx.Err() != nil {
		return nil, context.Cause(r.ctx)
	}
	return nil, err
}
