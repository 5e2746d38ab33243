package runs

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Dispatcher brings runs to the engine when they are due: queued, woken, at the
// end of a timer, or at the end of a lease. The runs table says what is true, so
// a delivery that is early, late or repeated does no harm.
type Dispatcher interface {
	// Recover is called once, before Run.
	Recover(ctx context.Context) error
	// Enqueue arranges, as part of tx, for the run to be delivered at or after the given time.
	Enqueue(tx *store.Tx, runID string, at time.Time) error
	// Run delivers runs to resume until ctx ends, and again if it returns an error.
	// Resume blocks while the engine is full, and returns once the run is claimed.
	Run(ctx context.Context, resume func(ctx context.Context, runID string) error)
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
	db    *store.Store
	log   *slog.Logger
	alarm chan struct{}
}

func newLocalDispatcher(db *store.Store, log *slog.Logger) *localDispatcher {
	return &localDispatcher{db: db, log: log, alarm: make(chan struct{}, 1)}
}

// Recover ends every lease at once, since whoever held them is gone.
func (d *localDispatcher) Recover(ctx context.Context) error {
	return d.db.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(`UPDATE runs SET due_at = $1 WHERE status = 'Running' AND parent_id = ''`, store.Now())
		return err
	})
}

func (d *localDispatcher) Enqueue(tx *store.Tx, _ string, at time.Time) error {
	if time.Until(at) < 2*longestNap {
		tx.AfterCommit(func() {
			select {
			case d.alarm <- struct{}{}:
			default:
			}
		})
	}
	return nil
}

func (d *localDispatcher) Run(ctx context.Context, resume func(context.Context, string) error) {
	for ctx.Err() == nil {
		nap, err := d.deliver(ctx, resume)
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

// deliver resumes a batch of due runs, which share a commit, and returns how long
// it is until the next.
func (d *localDispatcher) deliver(ctx context.Context, resume func(context.Context, string) error) (time.Duration, error) {
	db := d.db.Read(ctx)
	var next time.Time
	if err := db.QueryRow(`SELECT MIN(due_at) FROM runs WHERE due_at IS NOT NULL`).Scan(&next); err != nil || next.IsZero() {
		return longestNap, err
	}
	if nap := time.Until(next); nap > 0 {
		return min(nap, longestNap), nil
	}
	due, err := store.All(db, scanText, `SELECT id FROM runs WHERE due_at <= $1 ORDER BY due_at LIMIT $2`, store.Now(), dispatchBatch)
	errs := make([]error, len(due))
	var claims sync.WaitGroup
	for i, id := range due {
		claims.Go(func() { errs[i] = resume(ctx, id) })
	}
	claims.Wait()
	return 0, errors.Join(err, cmp.Or(errs...))
}

func scanText(row store.Row) (text string, err error) {
	err = row.Scan(&text)
	return text, err
}
