// Package receipts keeps what pages report that they did.
package receipts

import (
	"context"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Topic announces that receipts were stored. Its messages are empty.
const Topic = "receipts"

// Ledger stores and finds receipts.
type Ledger struct {
	db  *store.Store
	bus bus.Bus
}

// NewLedger returns the ledger in db.
func NewLedger(db *store.Store, b bus.Bus) *Ledger {
	return &Ledger{db: db, bus: b}
}

// Record stores a tab's deliveries and returns once they are on disk. An id that
// is stored already changes nothing, so a tab may resend after reconnecting. It
// returns the ids that it refused because they are someone else's.
func (l *Ledger) Record(ctx context.Context, from auth.Subject, tab string, deliveries []Delivery) (taken []string, err error) {
	err = l.db.WriteRepeatable(ctx, func(tx *store.Tx) error {
		taken = nil
		for _, d := range deliveries {
			kept, err := d.insert(tx, from, tab)
			if err != nil {
				return err
			} else if !kept {
				taken = append(taken, d.ID)
			}
		}
		tx.AfterCommit(func() { l.bus.Publish(Topic, nil) })
		return nil
	})
	return taken, err
}

var insertReceipt = store.NewBulk(`INSERT INTO receipts (id, app, tenant, user_id, tab, action, ok, received_at, body) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
	ON CONFLICT (id) DO NOTHING`)

// insertAnswer is insertReceipt for the receipt of a call, which a run may have made.
var insertAnswer = store.NewBulk(`INSERT INTO receipts (id, app, tenant, user_id, tab, action, ok, received_at, body, call_id, run_id)
	VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, (SELECT run_id FROM page_calls WHERE call_id = $10 AND subject = $11))
	ON CONFLICT (id) DO NOTHING`)

func (d Delivery) insert(tx *store.Tx, from auth.Subject, tab string) (kept bool, err error) {
	if d.lost > 0 {
		err := tx.Send(`INSERT INTO receipt_losses (id, app, tenant, user_id, count, received_at) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (id) DO NOTHING`, d.ID, from.App, from.Tenant, from.User, d.lost, store.Now())
		return true, err
	}
	owner := from
	if d.unattributed {
		owner = auth.Subject{App: from.App}
	}
	insert, args := insertReceipt, []any{d.ID, owner.App, owner.Tenant, owner.User, tab, d.action, d.ok, store.Now(), d.Body}
	if d.CallID != "" {
		insert, args = insertAnswer, append(args, d.CallID, owner.String())
	}
	added, err := insert.Likely(tx, args...)
	if err != nil || added > 0 {
		return true, err
	}
	var first auth.Subject
	err = tx.QueryRow(`SELECT app, tenant, user_id FROM receipts WHERE id = $1`, d.ID).Scan(&first.App, &first.Tenant, &first.User)
	return first == from || first == auth.Subject{App: from.App}, err
}

// Expect links the receipt of a call to a run, whenever that receipt arrives.
func (l *Ledger) Expect(ctx context.Context, user auth.Subject, callID, runID string) error {
	return l.db.Write(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(`INSERT INTO page_calls (call_id, subject, run_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, column(callID), user.String(), runID)
		return err
	})
}
