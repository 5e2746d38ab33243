package auth

import (
	"context"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

const (
	signInLifetime  = time.Hour
	sessionLifetime = 7 * 24 * time.Hour
)

// NewSignIn issues the secret of a link that signs one browser in as an admin.
func (s *Service) NewSignIn(ctx context.Context) (Issued, error) {
	return s.issue(ctx, Token{Kind: KindSignIn, Name: "owner", Role: Admin}, signInLifetime)
}

// SignIn trades a token of the given kind for a console session with its name and
// role. A sign-in link is used up; a session made from an API token ends with it.
func (s *Service) SignIn(ctx context.Context, secret string, kind Kind) (session Issued, err error) {
	// Looking first keeps strangers' guesses off the writer.
	if _, err := s.Authenticate(ctx, secret, kind); err != nil {
		return Issued{}, err
	}
	err = s.db.Write(ctx, func(tx *store.Tx) error {
		t, err := authenticate(tx, secret, kind)
		if err != nil {
			return err
		}
		if !t.Principal().Can(Viewer) {
			return fault.New(fault.Forbidden, "a %s token cannot open the console; use a viewer, operator, editor or admin token", t.Role)
		}
		next := Token{Kind: KindSession, Name: t.Name, Role: t.Role, ExpiresAt: store.Now().Add(sessionLifetime)}
		if kind == KindSignIn {
			if err := s.useUp(tx, t); err != nil {
				return err
			}
		} else if next.parentID = t.ID; !t.ExpiresAt.IsZero() && t.ExpiresAt.Before(next.ExpiresAt) {
			next.ExpiresAt = t.ExpiresAt
		}
		session, err = insert(With(ctx, t.Principal()), tx, next, 0)
		return err
	})
	return session, err
}

func (s *Service) useUp(tx *store.Tx, link Token) error {
	count, err := s.revoke(tx, "id = ?", link.ID)
	if err == nil && count == 0 {
		return ErrRevoked
	}
	return err
}
