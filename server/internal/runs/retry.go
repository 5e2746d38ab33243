package runs

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Retry continues a run that failed, timed out or was cancelled, under the same id
// and snapshot. Finished steps stand. A call in doubt is asked about, not repeated.
// A repeat with the same idempotency key, unless that is empty, does nothing.
func (e *Engine) Retry(ctx context.Context, id, idempotencyKey string) error {
	return e.db.Write(ctx, func(tx *store.Tx) error {
		run, err := readRecord(ctx, tx, id)
		if err != nil {
			return err
		}
		if run.ParentID != "" {
			return fault.New(fault.Conflict, "run %s is a step of another; retry run %s, which continues it", id, run.RootID)
		}
		if idempotencyKey != "" {
			added, err := tx.Exec(`INSERT INTO run_requests (key, fingerprint, run_id) VALUES ($1, '', $2) ON CONFLICT DO NOTHING`,
				digest(auth.From(ctx).String(), idempotencyKey, id), id)
			if added == 0 {
				return err
			}
		}
		ended, err := readOutcome(tx, id)
		if err != nil {
			return err
		}
		if ended.failure == nil {
			return fault.New(fault.Conflict, "run %s is %s; only one that is Failed, TimedOut or Cancelled can be retried", id, ended.status)
		}
		if err := e.reopen(tx, id, retrying{Error: ended.failure, By: auth.From(ctx).String()}); err != nil {
			return err
		}
		if err := e.schedule(tx, id, store.Now()); err != nil {
			return err
		}
		return auth.Audit(ctx, tx, "run.retry", id)
	})
}

func (e *Engine) reopen(tx *store.Tx, id string, cause retrying) error {
	changed, err := tx.Exec(`UPDATE runs SET status = 'Pending', error = NULL, ended_at = NULL, worked = 0
		WHERE id = $1 AND status IN ('Failed', 'TimedOut', 'Cancelled')`, id)
	if changed == 0 {
		return cmp.Or[error](err, fault.New(fault.Conflict, "run %s is already being retried", id))
	}
	_, err = e.appendEvents(tx, id, newEvent(RunRetried, "", cause, nil))
	return err
}

// readOutcome returns a run's status and, if it has ended, its output or whole failure.
func readOutcome(db store.Reader, id string) (result outcome, err error) {
	var last Event
	err = db.QueryRow(`SELECT r.status, e.data, e.value FROM runs r JOIN run_events e ON e.run_id = r.id AND e.id = r.last_event
		WHERE r.id = $1`, id).Scan(&result.status, &last.Data, &last.Value)
	switch {
	case err != nil || !result.status.Ended():
	case result.status == Succeeded:
		result.output = last.Value
	default:
		err = json.Unmarshal(last.Data, &result.failure)
	}
	return result, err
}
