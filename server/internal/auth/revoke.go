package auth

import (
	"context"
	"errors"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// RevokedTopic is where the revocation of one token is announced, for
// connections that outlast the request that opened them.
func RevokedTopic(tokenID string) string { return "revoked/" + tokenID }

// Revoke ends a token and the console sessions that it started. Revoking it
// again changes nothing.
func (s *Service) Revoke(ctx context.Context, id string) error {
	return s.db.Write(ctx, func(tx *store.Tx) error {
		if err := tx.QueryRow(`SELECT id FROM tokens WHERE id = $1`, id).Scan(new(string)); errors.Is(err, store.ErrNoRows) {
			return fault.New(fault.NotFound, "there is no token with id %q", id)
		}
		count, err := s.revoke(tx, `(id = ? OR (parent_id = ? AND parent_id <> ''))`, id, id)
		if err != nil || count == 0 {
			return err
		}
		return Audit(ctx, tx, "token.revoke", id)
	})
}

// RevokeUser ends every page and agent token of one user, and returns how many.
func (s *Service) RevokeUser(ctx context.Context, user Subject) (count int, err error) {
	err = s.db.Write(ctx, func(tx *store.Tx) (err error) {
		if _, err := readApp(tx, user.App); err != nil {
			return err
		}
		count, err = s.revoke(tx, `app = ? AND tenant = ? AND user_id = ? AND kind <> 'api'`, user.App, user.Tenant, user.User)
		if err != nil {
			return err
		}
		return Audit(ctx, tx, "user.revoke", user.String())
	})
	return count, err
}

func (s *Service) revoke(tx *store.Tx, condition string, args ...any) (count int, err error) {
	var where store.Where
	where.And(condition+" AND revoked_at IS NULL", args...)
	query := `UPDATE tokens SET revoked_at = ` + where.Arg(store.Now()) + where.String() + `RETURNING id`
	err = tx.Query(query, where.Args, func(row store.Row) error {
		var id string
		count++
		tx.AfterCommit(func() { s.bus.Publish(RevokedTopic(id), nil) })
		return row.Scan(&id)
	})
	return count, err
}

// Watch returns a context that ends when the token with this secret expires or is
// revoked, with ErrExpired or ErrRevoked as its cause. It is Authenticate for
// sockets and streams, which must call stop when they end.
func (s *Service) Watch(ctx context.Context, secret string, kinds ...Kind) (t Token, live context.Context, stop func(), err error) {
	if t, err = s.Authenticate(ctx, secret, kinds...); err != nil {
		return Token{}, nil, nil, err
	}
	live, cancel := context.WithCancelCause(ctx)
	unsubscribe := s.bus.Subscribe(RevokedTopic(t.ID), func([]byte) { cancel(ErrRevoked) })
	watched := live
	stopDoubting := s.bus.Subscribe(bus.Missed, func([]byte) { go s.recheck(watched, secret, kinds, cancel) })
	stopTimer := func() {}
	if !t.ExpiresAt.IsZero() {
		live, stopTimer = context.WithDeadlineCause(live, t.ExpiresAt, ErrExpired)
	}
	stop = func() { unsubscribe(); stopDoubting(); stopTimer(); cancel(nil) }
	// A revocation may have come between the first look and the subscription.
	if _, err := s.Authenticate(ctx, secret, kinds...); err != nil {
		stop()
		return Token{}, nil, nil, err
	}
	return t, live, stop, nil
}

// recheck ends a watch whose revocation this node may not have heard. While the
// database is away it waits, rather than trust the token or end every watch.
func (s *Service) recheck(live context.Context, secret string, kinds []Kind, end context.CancelCauseFunc) {
	for live.Err() == nil {
		_, err := s.Authenticate(live, secret, kinds...)
		if !errors.Is(err, store.ErrUnreachable) {
			if err != nil {
				end(err)
			}
			return
		}
		select {
		case <-time.After(time.Second):
		case <-live.Done():
		}
	}
}
