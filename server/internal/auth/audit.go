package auth

import (
	"context"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Change is one entry of the audit record.
type Change struct {
	Seq       int64     `json:"seq"`
	At        time.Time `json:"at"`
	Principal string    `json:"principal"`
	TokenID   string    `json:"tokenId,omitempty"`
	Action    string    `json:"action" example:"token.revoke"`
	Target    string    `json:"target"`
}

// Audit records that the context's principal did action ("app.update") to target.
// The record shares the change's transaction, so neither exists without the other.
func Audit(ctx context.Context, tx *store.Tx, action, target string) error {
	p := From(ctx)
	_, err := tx.Exec(`INSERT INTO audit (at, principal, token_id, action, target) VALUES ($1, $2, $3, $4, $5)`,
		store.Now(), p.String(), p.TokenID, action, target)
	return err
}

// Changes lists the audit record, newest first. An empty target means all, and
// before, unless it is 0, is the Seq at which an earlier page ended.
func (s *Service) Changes(ctx context.Context, target string, before int64, limit int) ([]Change, error) {
	var where store.Where
	where.Equal("target", target)
	if before > 0 {
		where.And("seq < ?", before)
	}
	query := `SELECT seq, at, principal, token_id, action, target FROM audit` + where.String() + `ORDER BY seq DESC LIMIT ` + where.Arg(limit)
	return store.All(s.db.Read(ctx), func(row store.Row) (c Change, err error) {
		err = row.Scan(&c.Seq, &c.At, &c.Principal, &c.TokenID, &c.Action, &c.Target)
		return c, err
	}, query, where.Args...)
}
