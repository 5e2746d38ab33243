package retention

import (
	"context"
	"errors"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

var partsOfRun = []string{
	`DELETE FROM input_recipients WHERE input_id IN (SELECT id FROM input_requests WHERE run_id = $1)`,
	`DELETE FROM input_requests WHERE run_id = $1`,
	`DELETE FROM run_events WHERE run_id = $1`,
	`DELETE FROM run_waits WHERE run_id = $1`,
	`DELETE FROM run_requests WHERE run_id = $1`,
	`DELETE FROM run_traces WHERE run_id = $1`,
	`DELETE FROM token_use WHERE run_id = $1`,
	`DELETE FROM page_calls WHERE run_id = $1`,
	`DELETE FROM work_items WHERE run_id = $1`,
	`DELETE FROM conversation_messages WHERE run_id = $1`,
}

// sweepRuns deletes a root that ended before the cutoff, unless a conversation still
// shows it. Its descendants, which come later in the walk, go once it has gone.
func sweepRuns(ctx context.Context, db *store.Store, cutoff time.Time) error {
	return walk(ctx, db, `SELECT id, created_at FROM runs WHERE id > $1 ORDER BY id LIMIT $2`, cutoff, func(tx *store.Tx, id string) error {
		deleted, err := tx.Exec(`DELETE FROM runs WHERE id = $1 AND (
			parent_id = '' AND ended_at < $2 AND NOT EXISTS (SELECT 1 FROM conversation_messages WHERE run_id = $1 AND conversation <> '')
			OR NOT EXISTS (SELECT 1 FROM runs root WHERE root.id = runs.root_id))`, id, cutoff)
		if deleted == 0 {
			return err
		}
		return execAll(tx, partsOfRun, id)
	})
}

// sweepReceipts spares those of a tree that may still go on, by itself or by a
// retry, since a receipt is how it knows that a call was made.
func sweepReceipts(ctx context.Context, db *store.Store, cutoff time.Time) error {
	err := walk(ctx, db, `SELECT seq, received_at FROM receipts WHERE seq > $1 ORDER BY seq LIMIT $2`, cutoff, func(tx *store.Tx, seq int64) error {
		_, err := tx.Exec(`DELETE FROM receipts WHERE seq = $1 AND NOT EXISTS (
			SELECT 1 FROM runs r JOIN runs root ON root.id = r.root_id WHERE r.id = receipts.run_id AND root.status <> 'Succeeded')`, seq)
		return err
	})
	if err != nil {
		return err
	}
	return walk(ctx, db, `SELECT seq, received_at FROM receipt_losses WHERE seq > $1 ORDER BY seq LIMIT $2`, cutoff, func(tx *store.Tx, seq int64) error {
		_, err := tx.Exec(`DELETE FROM receipt_losses WHERE seq = $1`, seq)
		return err
	})
}

// sweepConversations deletes those whose last message was answered before the
// cutoff. Their runs are then left to the age of runs.
func sweepConversations(ctx context.Context, db *store.Store, cutoff time.Time) error {
	const messages = `SELECT m.run_id, r.created_at FROM conversation_messages m JOIN runs r ON r.id = m.run_id
		WHERE m.run_id > $1 AND m.conversation <> '' ORDER BY m.run_id LIMIT $2`
	return walk(ctx, db, messages, cutoff, func(tx *store.Tx, runID string) error {
		var subject, id string
		err := tx.QueryRow(`DELETE FROM conversations WHERE last_message = $1 AND updated_at < $2
			AND subject = (SELECT subject FROM conversation_messages WHERE run_id = $1)
			AND EXISTS (SELECT 1 FROM runs WHERE runs.id = $1 AND ended_at < $2) RETURNING subject, id`, runID, cutoff).Scan(&subject, &id)
		if errors.Is(err, store.ErrNoRows) {
			return nil
		} else if err == nil {
			_, err = tx.Exec(`UPDATE conversation_messages SET conversation = '', transcript = NULL
				WHERE subject = $1 AND conversation = $2 AND conversation <> ''`, subject, id)
		}
		return err
	})
}

func sweepMessages(ctx context.Context, db *store.Store, cutoff time.Time) error {
	return walk(ctx, db, `SELECT id, created_at FROM webhook_deliveries WHERE id > $1 ORDER BY id LIMIT $2`, cutoff, func(tx *store.Tx, id string) error {
		_, err := tx.Exec(`DELETE FROM webhook_deliveries WHERE id = $1 AND due_at IS NULL`, id)
		return err
	})
}
