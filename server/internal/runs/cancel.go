package runs

import (
	"context"
	"errors"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Cancel ends a run and its descendants, withdraws their questions and interrupts
// their work. To its parent, if it has one, the step fails. Cancelling twice is
// harmless; a run that ended in another way is a conflict.
func (e *Engine) Cancel(ctx context.Context, id string) error {
	return e.db.Write(ctx, func(tx *store.Tx) error {
		run, err := readRecord(ctx, tx, id)
		if err != nil || run.Status == Cancelled {
			return err
		}
		was, err := e.cancel(tx, id, Fail(CodeCancelled, "%s cancelled the run", auth.From(ctx)))
		if err != nil {
			return err
		} else if was.Ended() {
			return fault.New(fault.Conflict, "run %s has already ended as %s", id, was)
		}
		if run.ParentID != "" {
			if err := e.wake(tx, run.ParentID, run.ParentStep, nil); err != nil {
				return err
			}
		}
		return auth.Audit(ctx, tx, "run.cancel", id)
	})
}

// cancel ends a run unless it has ended, and returns the status that it had.
func (e *Engine) cancel(tx *store.Tx, id string, why *Failure) (was Status, err error) {
	var worked int64
	// The write locks the row, so that a run which is ending is seen to have ended.
	err = tx.QueryRow(`UPDATE runs SET epoch = epoch + 1 WHERE id = $1 RETURNING status, worked`, id).Scan(&was, &worked)
	if errors.Is(err, store.ErrNoRows) || was.Ended() {
		return was, nil
	} else if err != nil {
		return was, err
	}
	if err := e.clearUp(tx, id, "", why); err != nil {
		return was, err
	}
	if was == Running {
		tx.AfterCommit(func() { e.bus.Publish(topicCancelled, []byte(id)) })
	}
	return was, e.end(tx, id, outcome{status: Cancelled, failure: why}, time.Duration(worked)*time.Microsecond)
}

// clearUp withdraws a run's waits and cancels its children, under the keys that start with prefix.
func (e *Engine) clearUp(tx *store.Tx, id, prefix string, why *Failure) error {
	children, err := store.All(tx, scanText, `SELECT id FROM runs WHERE parent_id = $1 AND parent_id <> '' AND ended_at IS NULL
		AND substr(parent_step, 1, length($2)) = $2`, id, prefix)
	if err != nil {
		return err
	}
	for _, child := range children {
		if _, err := e.cancel(tx, child, why); err != nil {
			return err
		}
	}
	waits, err := store.All(tx, scanText, `SELECT step FROM run_waits WHERE run_id = $1 AND substr(step, 1, length($2)) = $2`, id, prefix)
	for _, step := range waits {
		if err == nil {
			err = e.withdraw(tx, id, step)
		}
	}
	return err
}
