package runs

import (
	"context"
	"encoding/json"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

// SignalTopic offers each open wait on a topic to match, with its Wanted, and ends
// those for which that returns a value. With no such wait it writes nothing.
func (e *Engine) SignalTopic(ctx context.Context, topic string, match func(wanted json.RawMessage) any) error {
	type wait struct {
		runID, step    string
		wanted, signal json.RawMessage
	}
	open, err := store.All(e.db.Read(ctx), func(row store.Row) (w wait, err error) {
		err = row.Scan(&w.runID, &w.step, &w.wanted)
		return w, err
	}, `SELECT run_id, step, wanted FROM run_waits WHERE topic = $1 AND topic <> '' ORDER BY run_id, step`, topic)
	var matched []wait
	for _, w := range open {
		if value := match(w.wanted); value != nil {
			w.signal = mustEncode(value)
			matched = append(matched, w)
		}
	}
	if err != nil || len(matched) == 0 {
		return err
	}
	return e.db.Write(ctx, func(tx *store.Tx) error {
		for _, w := range matched {
			if err := e.signal(tx, w.runID, w.step, w.signal); err != nil {
				return err
			}
		}
		return nil
	})
}

// signal ends a wait with a value, or with nil when its time is up, and has the
// run go on. It does nothing to a wait that is already over.
func (e *Engine) signal(tx *store.Tx, runID, step string, value json.RawMessage) error {
	if open, err := closeWait(tx, runID, step); !open {
		return err
	}
	if value == nil {
		if err := e.closeInput(tx, runID, step, InputStatusExpired); err != nil {
			return err
		}
	}
	return e.wake(tx, runID, step, value)
}

// withdraw ends a wait whose result nobody wants any more.
func (e *Engine) withdraw(tx *store.Tx, runID, step string) error {
	if open, err := closeWait(tx, runID, step); !open {
		return err
	}
	if err := e.closeInput(tx, runID, step, InputStatusCancelled); err != nil {
		return err
	}
	_, err := e.appendEvents(tx, runID, newEvent(StepAbandoned, step, nil, nil))
	return err
}

func closeWait(tx *store.Tx, runID, step string) (wasOpen bool, err error) {
	deleted, err := tx.Exec(`DELETE FROM run_waits WHERE run_id = $1 AND step = $2`, runID, step)
	return deleted > 0, err
}

// wake records that a step may go on, and passes that up the tree as far as the
// first run that is not parked, or else queues the root.
func (e *Engine) wake(tx *store.Tx, runID, step string, value json.RawMessage) error {
	at, err := e.appendEvents(tx, runID, newEvent(StepWoken, step, nil, value))
	if err != nil {
		return err
	}
	if !at.status.Parked() {
		tx.AfterCommit(func() { e.bus.Publish(topicWoken, []byte(runID)) })
		return nil
	}
	if err := tx.Send(`UPDATE runs SET status = 'Pending' WHERE id = $1 AND status IN `+parkedStatuses, runID); err != nil {
		return err
	}
	if at.parent != "" {
		return e.wake(tx, at.parent, at.parentStep, nil)
	}
	return e.schedule(tx, runID, store.Now())
}
