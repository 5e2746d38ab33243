package runs

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// A dispatcher brings runs to the engine when they are due: queued, woken, at the
// end of a timer, or at the end of a lease. The runs table says what is true, so
// a delivery that is early, late or repeated does no harm.
type dispatcher interface {
	// open is called once, before run.
	open(ctx context.Context) error
	// enqueue arranges, as part of tx, for the run to be delivered at or after the
	// given time. A lease needs no such call.
	enqueue(tx *store.Tx, runID string, at time.Time)
	// run delivers runs until ctx ends, and again if a delivery fails.
	run(ctx context.Context)
}

// A resumeFunc blocks while the engine is full, and returns once the run is claimed.
type resumeFunc func(ctx context.Context, runID string) error

func (e *Engine) newDispatcher() dispatcher {
	if e.db.Pool() != nil {
		return &riverDispatcher{db: e.db, log: e.options.Log, lease: e.options.Lease, resume: e.resume}
	}
	return &localDispatcher{db: e.db, log: e.options.Log, resume: e.resume, alarm: make(chan struct{}, 1)}
}

const (
	dispatchBatch = 256
	// longestNap bounds how long the local dispatcher goes without looking, so it
	// need not be told of anything that is further off.
	longestNap = time.Second
)

// localDispatcher serves a database that has one server. Its queue is the index
// on runs.due_at, so it holds nothing in memory.
type localDispatcher struct {
	db     *store.Store
	log    *slog.Logger
	resume resumeFunc
	alarm  chan struct{}
}

// open ends every lease at once, since whoever held them is gone.
func (d *localDispatcher) open(ctx context.Context) error {
	return d.db.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(`UPDATE runs SET due_at = $1 WHERE status = 'Running' AND parent_id = ''`, store.Now())
		return err
	})
}

func (d *localDispatcher) enqueue(tx *store.Tx, _ string, at time.Time) {
	if time.Until(at) < 2*longestNap {
		tx.AfterCommit(func() { bus.Nudge(d.alarm) })
	}
}

func (d *localDispatcher) run(ctx context.Context) {
	for ctx.Err() == nil {
		nap, err := d.deliver(ctx)
		if err != nil && ctx.Err() == nil {
			d.log.Warn("runs could not be resumed", "error", err)
			nap = outagePause
		}
		select {
		case <-time.After(nap):
		case <-d.alarm:
		case <-ctx.Done():
		}
	}
}

// deliver resumes a batch of due runs, and returns how long it is until the next.
func (d *localDispatcher) deliver(ctx context.Context) (time.Duration, error) {
	var next time.Time
	if err := d.db.Read(ctx).QueryRow(`SELECT MIN(due_at) FROM runs WHERE due_at IS NOT NULL`).Scan(&next); err != nil || next.IsZero() {
		return longestNap, err
	}
	if nap := time.Until(next); nap > 0 {
		return min(nap, longestNap), nil
	}
	_, err := resumeAll(ctx, d.db, d.resume, `SELECT id FROM runs WHERE due_at <= $1 ORDER BY due_at LIMIT $2`, store.Now(), dispatchBatch)
	return 0, err
}

// resumeAll resumes the runs that a query finds, together so that they share a commit.
func resumeAll(ctx context.Context, db *store.Store, resume resumeFunc, query string, args ...any) (found int, _ error) {
	due, err := store.All(db.Read(ctx), scanText, query, args...)
	errs := make([]error, len(due))
	var claims sync.WaitGroup
	for i, id := range due {
		claims.Go(func() { errs[i] = resume(ctx, id) })
	}
	claims.Wait()
	return len(due), errors.Join(err, cmp.Or(errs...))
}

func scanText(row store.Row) (text string, err error) {
	err = row.Scan(&text)
	return text, err
}
