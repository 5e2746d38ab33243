package auth

import (
	"context"
	"time"
)

// vouchedLifetime bounds how long a role outlasts its removal at the identity provider.
const vouchedLifetime = 12 * time.Hour

// SignInVouched starts a console session for someone whom an identity provider has vouched for.
func (s *Service) SignInVouched(ctx context.Context, name string, role Role) (Issued, error) {
	session := Token{Kind: KindSession, Name: name, Role: role}
	return s.issue(With(ctx, session.Principal()), session, vouchedLifetime)
}
