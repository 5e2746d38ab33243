package mcp

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// How long a repeat joins a call whose outcome was never reported, and one that had a key.
const (
	unreportedWindow = time.Hour
	keyedWindow      = 24 * time.Hour
)

// A claim is on disk before its call can change anything, and until the caller has been
// told how it ended. Clients and models repeat a call that timed out or was cut off,
// with nothing to mark it as a repeat; finding the claim keeps it from running twice.
type claim struct {
	id  string // of the page call or the run
	tab string
}

// claimant is the same for all of a person's agent tokens, so that a new token does
// not repeat the old one's call. API tokens may share a name and still be strangers.
func (c *call) claimant() string {
	if c.caller.Scoped() {
		return c.caller.String()
	}
	return c.caller.TokenID
}

func (c *call) fingerprint(t target, arguments json.RawMessage) string {
	parts := []string{c.claimant(), t.flow, t.action, string(flows.Canonical(arguments)), c.key, c.tab}
	return hex.EncodeToString(c.Box.Sign("mcp-call", []byte(encode(parts))))
}

// stake stores wanted, unless an identical call has a claim, and returns the one that holds.
func (c *call) stake(tx *store.Tx, fingerprint string, wanted claim) (held claim, err error) {
	now, window := store.Now(), unreportedWindow
	if c.key != "" {
		window = keyedWindow
	}
	if _, err := tx.Exec(`DELETE FROM mcp_calls WHERE expires_at < $1`, now); err != nil {
		return held, err
	}
	// The update changes nothing. It makes the statement return the earlier row.
	err = tx.QueryRow(`INSERT INTO mcp_calls (fingerprint, id, caller, tab, keyed, expires_at) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (fingerprint) DO UPDATE SET keyed = excluded.keyed RETURNING id, tab`,
		fingerprint, wanted.id, c.claimant(), wanted.tab, c.key != "", now.Add(window)).Scan(&held.id, &held.tab)
	return held, err
}

// findClaim returns the caller's claim whose id or fingerprint is the given one.
func (c *call) findClaim(ctx context.Context, column, value string) (held claim, found bool, _ error) {
	err := c.DB.Read(ctx).QueryRow(`SELECT id, tab FROM mcp_calls WHERE `+column+` = $1 AND caller = $2 AND expires_at >= $3`,
		value, c.claimant(), store.Now()).Scan(&held.id, &held.tab)
	if errors.Is(err, store.ErrNoRows) {
		return held, false, nil
	}
	return held, err == nil, err
}

// release lets an identical call run again, unless it has a key or the caller is no
// longer there to hear the outcome. Failing to is safe: the next one is told that it is a repeat.
func (c *call) release(id string) {
	if c.connection.Err() != nil || withdrawn(c.ctx) {
		return
	}
	c.drop(`DELETE FROM mcp_calls WHERE id = $1 AND caller = $2 AND NOT keyed`, id)
}

// forget removes the claim of a call that is known to have changed nothing.
func (c *call) forget(id string) {
	c.drop(`DELETE FROM mcp_calls WHERE id = $1 AND caller = $2`, id)
}

func (c *call) drop(query, id string) {
	err := c.DB.Write(context.WithoutCancel(c.ctx), func(tx *store.Tx) error {
		_, err := tx.Exec(query, id, c.claimant())
		return err
	})
	if err != nil {
		c.Log.Error("an MCP call could not be marked as reported", "call", id, "error", err)
	}
}
