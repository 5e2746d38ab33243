package auth

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

const maxNameLength = 256

// lifetimes gives the default and the longest life of a user's tokens.
var lifetimes = map[Kind]struct{ usual, longest time.Duration }{
	KindPage:  {time.Hour, 24 * time.Hour},
	KindAgent: {24 * time.Hour, 90 * 24 * time.Hour},
}

// NewToken asks for an API token.
type NewToken struct {
	Name     string // the role, if empty
	Role     Role
	App      string        // for a minter only
	Lifetime time.Duration // 0 for no expiry
}

func (n NewToken) check() error {
	var problems fault.Fields
	checkName(&problems, "name", n.Name)
	if strings.Contains(n.Name, ":") || n.Name == System.Name {
		problems.Add("name", "must not be %q or hold a colon, which mark other principals in records", System.Name)
	}
	switch {
	case !slices.Contains(Roles, n.Role):
		problems.Add("role", "%q is not a role; use viewer, operator, editor, admin or minter", n.Role)
	case n.Role == Minter && n.App == "":
		problems.Add("app", "a minter needs the app whose tokens it issues")
	case n.Role != Minter && n.App != "":
		problems.Add("app", "only a minter is tied to an app; a token of role %s reaches all of them", n.Role)
	}
	if n.Lifetime < 0 {
		problems.Add("expiresIn", "must be positive")
	}
	return problems.Err("the token cannot be created")
}

func checkName(problems *fault.Fields, path, name string) {
	if utf8.RuneCountInString(name) > maxNameLength || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		problems.Add(path, "must be at most %d characters of text, without control characters", maxNameLength)
	}
}

// CreateToken issues an API token.
func (s *Service) CreateToken(ctx context.Context, n NewToken) (Issued, error) {
	if err := n.check(); err != nil {
		return Issued{}, err
	}
	return s.issue(ctx, Token{Kind: KindAPI, Name: cmp.Or(n.Name, string(n.Role)), Role: n.Role, App: n.App}, n.Lifetime)
}

// Mint issues a page or agent token for one user of a registered app. A lifetime
// of 0 means the usual one for its kind.
func (s *Service) Mint(ctx context.Context, kind Kind, user Subject, lifetime time.Duration) (Issued, error) {
	return s.mint(ctx, Token{Kind: kind, App: user.App, Tenant: user.Tenant, User: user.User}, lifetime)
}

func (s *Service) mint(ctx context.Context, t Token, lifetime time.Duration) (Issued, error) {
	var problems fault.Fields
	checkName(&problems, "name", t.Name)
	checkName(&problems, "user", t.User)
	checkName(&problems, "tenant", t.Tenant)
	if t.Kind == KindAgent {
		if t.Scope = cmp.Or(t.Scope, ScopeWrite); t.Scope != ScopeRead && t.Scope != ScopeWrite {
			problems.Add("scope", "must be %s or %s", ScopeRead, ScopeWrite)
		}
	}
	if strings.TrimSpace(t.User) == "" {
		problems.Add("user", "must name the person who is signed in to the app")
	}
	life := lifetimes[t.Kind]
	if lifetime = cmp.Or(lifetime, life.usual); lifetime <= 0 || lifetime > life.longest {
		problems.Add("expiresIn", "must be positive and at most %.0fh", life.longest.Hours())
	}
	if err := problems.Err("the %s token cannot be issued", t.Kind); err != nil {
		return Issued{}, err
	}
	return s.issue(ctx, t, lifetime)
}

func (s *Service) issue(ctx context.Context, t Token, lifetime time.Duration) (issued Issued, err error) {
	err = s.db.Write(ctx, func(tx *store.Tx) (err error) {
		if t.Kind == KindPage || t.Kind == KindAgent || t.Role == Minter {
			if _, err := readApp(tx, t.App); err != nil {
				return err
			}
		}
		if t.Kind == KindAgent && From(ctx).Kind == KindPage {
			if err := checkRoomForAgent(tx, t.Principal().Subject); err != nil {
				return err
			}
		}
		issued, err = insert(ctx, tx, t, lifetime)
		return err
	})
	return issued, err
}
