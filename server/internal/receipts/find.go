package receipts

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// StoredReceipt is a receipt as the page made it, with where it came from.
type StoredReceipt struct {
	page.Receipt
	App        string    `json:"app"`
	Tenant     string    `json:"tenant,omitempty"`
	User       string    `json:"user,omitempty" doc:"Absent when the page closed before it learned who was signed in."`
	Tab        string    `json:"tab" doc:"The tab that delivered it."`
	RunID      string    `json:"runId,omitempty" doc:"The run that made the call."`
	ReceivedAt time.Time `json:"receivedAt"`
	Seq        int64     `json:"-"`

	size int // of its JSON
}

const selectReceipts = `SELECT seq, app, tenant, user_id, tab, COALESCE(run_id, ''), received_at, body FROM receipts`

func scanReceipt(row store.Row) (r StoredReceipt, err error) {
	var body json.RawMessage
	if err := row.Scan(&r.Seq, &r.App, &r.Tenant, &r.User, &r.Tab, &r.RunID, &r.ReceivedAt, &body); err != nil {
		return r, err
	}
	r.size = len(body)
	err = json.Unmarshal(body, &r.Receipt)
	return r, err
}

// Filter selects receipts. Empty fields select all.
type Filter struct {
	App, Tenant, User, Action, RunID string
	// Outcome is "ok" or "failed".
	Outcome string
	// Before is the Seq at which an earlier page ended.
	Before int64
	Limit  int
}

// maxPageBytes ends a page early, so that large receipts cannot make a list take gigabytes.
const maxPageBytes = 8 << 20

var errPageFull = errors.New("the page is full")

// List returns a page of receipts, the last to arrive first, and whether more
// follow. A page or agent token gets only its own user's.
func (l *Ledger) List(ctx context.Context, f Filter) (found []StoredReceipt, more bool, err error) {
	query, args := f.query(auth.From(ctx))
	size := 0
	err = l.db.Read(ctx).Query(query, args, func(row store.Row) error {
		if len(found) == f.Limit || size > maxPageBytes {
			return errPageFull
		}
		r, err := scanReceipt(row)
		found, size = append(found, r), size+r.size
		return err
	})
	if errors.Is(err, errPageFull) {
		return found, true, nil
	}
	return found, false, err
}

func (f Filter) query(p auth.Principal) (string, []any) {
	var where store.Where
	// Only the narrowest filter may use its index. Joining '' to the other columns
	// keeps a planner without statistics from walking a whole app's receipts.
	unindexed := ""
	equal := func(column, value string) {
		if value != "" {
			where.And(column+unindexed+" = ?", value)
			unindexed = " || ''"
		}
	}
	equal("run_id", f.RunID)
	if p.Scoped() {
		equal("user_id", p.Subject.User)
		equal("app", p.Subject.App)
		where.And("tenant = ?", p.Subject.Tenant)
	}
	equal("user_id", f.User)
	name, _ := page.SplitID(f.Action)
	equal("action", name)
	switch f.Outcome {
	case "ok":
		where.And("ok")
	case "failed":
		where.And("NOT ok")
		unindexed = " || ''"
	}
	equal("app", f.App)
	equal("tenant", f.Tenant)
	if f.Before > 0 {
		where.And("seq < ?", f.Before)
	}
	query := selectReceipts + where.String() + `ORDER BY seq DESC LIMIT ` + where.Arg(f.Limit+1)
	return query, where.Args
}

// Get returns one receipt. One that the context's principal may not see is not found.
func (l *Ledger) Get(ctx context.Context, id string) (StoredReceipt, error) {
	r, err := scanReceipt(l.db.Read(ctx).QueryRow(selectReceipts+` WHERE id = $1`, id))
	if errors.Is(err, store.ErrNoRows) || err == nil && !auth.From(ctx).Reaches(auth.Subject{App: r.App, Tenant: r.Tenant, User: r.User}) {
		return StoredReceipt{}, fault.New(fault.NotFound, "there is no receipt with id %q", page.Clip(id, maxIDLength))
	}
	return r, err
}

// OfCall returns the first receipt of one of a user's calls, if any has arrived.
func (l *Ledger) OfCall(ctx context.Context, user auth.Subject, callID string) (_ page.Receipt, found bool, _ error) {
	r, err := scanReceipt(l.db.Read(ctx).QueryRow(selectReceipts+` WHERE call_id = $1 AND app || '' = $2 AND tenant = $3 AND user_id || '' = $4 ORDER BY seq LIMIT 1`,
		column(callID), user.App, user.Tenant, user.User))
	if errors.Is(err, store.ErrNoRows) {
		return page.Receipt{}, false, nil
	}
	return r.Receipt, err == nil, err
}

// Loss is a tab's report that its outbox overflowed.
type Loss struct {
	auth.Subject
	Count      int64     `json:"count" doc:"How many receipts were given up."`
	ReceivedAt time.Time `json:"receivedAt"`
	Seq        int64     `json:"-"`
}

// Losses lists reports of lost receipts, newest first, from before a Seq unless that is 0.
func (l *Ledger) Losses(ctx context.Context, before int64, limit int) ([]Loss, error) {
	var where store.Where
	if before > 0 {
		where.And("seq < ?", before)
	}
	query := `SELECT seq, app, tenant, user_id, count, received_at FROM receipt_losses` + where.String() + `ORDER BY seq DESC LIMIT ` + where.Arg(limit)
	return store.All(l.db.Read(ctx), func(row store.Row) (loss Loss, err error) {
		err = row.Scan(&loss.Seq, &loss.App, &loss.Tenant, &loss.User, &loss.Count, &loss.ReceivedAt)
		return loss, err
	}, query, where.Args...)
}
