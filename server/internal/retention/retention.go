// Package retention deletes what has grown old and can no longer be needed. It works
// in small transactions, so it holds up no run, and any number of nodes may do it at once.
package retention

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

const (
	batch = 100
	// shortest outlasts a webhook's replay window and the assistant's daily limits, which count rows.
	shortest     = flows.Duration(24 * time.Hour)
	keepMessages = flows.Duration(14 * 24 * time.Hour)
)

// Policy says how long to keep each sort of record. Zero is for good.
type Policy struct {
	Runs, Receipts, Conversations flows.Duration
}

// Check refuses an age that is too short to be safe.
func (p Policy) Check() error {
	for _, age := range []flows.Duration{p.Runs, p.Receipts, p.Conversations} {
		if age != 0 && age < shortest {
			return fmt.Errorf("records are kept for at least %s, so %s is too short; for days, write 30d", shortest, age)
		}
	}
	return nil
}

// Sweep deletes all that is past its age at now, and the webhook messages that were settled long ago.
func (p Policy) Sweep(ctx context.Context, db *store.Store, now time.Time) (err error) {
	for _, rule := range []struct {
		age   flows.Duration
		sweep func(context.Context, *store.Store, time.Time) error
	}{{p.Conversations, sweepConversations}, {p.Runs, sweepRuns}, {p.Receipts, sweepReceipts}, {keepMessages, sweepMessages}} {
		if rule.age != 0 {
			err = errors.Join(err, rule.sweep(ctx, db, now.Add(-time.Duration(rule.age))))
		}
	}
	return err
}

// walk visits the rows of a query in batches, each in one transaction. The query
// takes a cursor and a limit, and gives a key and a time of making, in
// order of both. The walk ends at the first row that is younger than the cutoff.
func walk[K any](ctx context.Context, db *store.Store, query string, cutoff time.Time, visit func(*store.Tx, K) error) error {
	for after, more := *new(K), true; more; {
		var old []K
		err := db.Read(ctx).Query(query, []any{after, batch}, func(row store.Row) error {
			var made time.Time
			err := row.Scan(&after, &made)
			if made.Before(cutoff) {
				old = append(old, after)
			}
			return err
		})
		if more = len(old) == batch; err != nil || len(old) == 0 {
			return err
		}
		err = db.Write(ctx, func(tx *store.Tx) (err error) {
			for i := 0; i < len(old) && err == nil; i++ {
				err = visit(tx, old[i])
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func execAll(tx *store.Tx, statements []string, args ...any) error {
	for _, statement := range statements {
		if _, err := tx.Exec(statement, args...); err != nil {
			return err
		}
	}
	return nil
}
