package runs

import (
	"context"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Observer takes part in the transactions of every run, so what it stores is as
// durable as the event that it reacts to. Its functions may be nil, must be quick,
// and may be called for a transaction that is then undone.
type Observer struct {
	// Started is told of a new top-level run, with the context that asked for it.
	Started func(ctx context.Context, tx *store.Tx, runID string) error
	// Stored is told of each event as it joins a run's history.
	Stored func(tx *store.Tx, runID string, event *Event) error
	// Ended alone is outside the transaction. It is told of each run that ends on this
	// node, once that is on disk, and must not block.
	Ended func(Ending)
}

// Observe adds an observer. Call it before Open.
func (e *Engine) Observe(o Observer) { e.observers = append(e.observers, o) }

func (e *Engine) observeStart(ctx context.Context, tx *store.Tx, runID string) (err error) {
	for _, o := range e.observers {
		if o.Started != nil && err == nil {
			err = o.Started(ctx, tx, runID)
		}
	}
	return err
}

func (e *Engine) observeEvents(tx *store.Tx, runID string, events []Event) (err error) {
	for _, o := range e.observers {
		for i := 0; i < len(events) && o.Stored != nil && err == nil; i++ {
			err = o.Stored(tx, runID, &events[i])
		}
	}
	return err
}

func (e *Engine) observeEnd(ending Ending) {
	for _, o := range e.observers {
		if o.Ended != nil {
			o.Ended(ending)
		}
	}
}

// ReadSummary is [Engine.Summary] inside a transaction.
func ReadSummary(db store.Reader, id string) (Record, error) {
	return scanRecord(db.QueryRow(selectRecords+` WHERE id = $1`, id))
}
