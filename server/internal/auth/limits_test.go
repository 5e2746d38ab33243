package auth

import (
	"context"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/internal/limittest"
)

func TestSignInsEndOnTime(t *testing.T) {
	for limit, issue := range map[string]func(context.Context, *Service) (Issued, error){
		"Access: A sign-in link": func(ctx context.Context, s *Service) (Issued, error) { return s.NewSignIn(ctx) },
		"Access: A console session": func(ctx context.Context, s *Service) (Issued, error) {
			return s.SignIn(ctx, must(s.NewSignIn(ctx)).Secret, KindSignIn)
		},
		"Access: A session from single sign-on": func(ctx context.Context, s *Service) (Issued, error) { return s.SignInVouched(ctx, "ada", Viewer) },
	} {
		limittest.Waits(t, limit, "expired", func(t *testing.T, d time.Duration) error {
			ctx, s := newService(t, t.TempDir())
			issued := must(issue(ctx, s))
			time.Sleep(d)
			_, err := s.Authenticate(ctx, issued.Secret, issued.Kind)
			return err
		})
	}
}
