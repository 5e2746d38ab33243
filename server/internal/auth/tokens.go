package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Service keeps tokens, apps and the audit record. Its methods record the
// context's principal; checking that principal's role is the caller's job.
type Service struct {
	lookups lookups
	db      *store.Store
	bus     bus.Bus
}

// NewService returns a Service that announces revocations and app changes on b.
func NewService(db *store.Store, b bus.Bus) *Service {
	return &Service{db: db, bus: b}
}

// Token describes a token. Its secret is stored only as a hash.
type Token struct {
	ID        string    `json:"id"`
	Kind      Kind      `json:"kind" enum:"api,page,agent,session,signin"`
	Name      string    `json:"name,omitempty"`
	Role      Role      `json:"role,omitempty" enum:"viewer,operator,editor,admin,minter"`
	App       string    `json:"app,omitempty"`
	Tenant    string    `json:"tenant,omitempty"`
	User      string    `json:"user,omitempty"`
	Scope     Scope     `json:"scope,omitempty" enum:"read,write" doc:"Of an agent token."`
	CreatedBy string    `json:"createdBy"`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	RevokedAt time.Time `json:"revokedAt,omitzero"`

	parentID string
}

// Principal returns who the token's holder is.
func (t Token) Principal() Principal {
	return Principal{TokenID: t.ID, Name: t.Name, Kind: t.Kind, Role: t.Role, Scope: t.Scope, Subject: Subject{t.App, t.Tenant, t.User}}
}

// The causes of a failed Authenticate.
var (
	ErrUnknownToken = fault.New(fault.Unauthenticated, "the token is not known to this server")
	ErrExpired      = fault.New(fault.Unauthenticated, "the token has expired")
	ErrRevoked      = fault.New(fault.Unauthenticated, "the token was revoked")
)

const tokenColumns = `id, kind, name, role, app, tenant, user_id, scope, parent_id, created_by, created_at, expires_at, revoked_at`

func scanToken(row store.Row) (t Token, err error) {
	err = row.Scan(&t.ID, &t.Kind, &t.Name, &t.Role, &t.App, &t.Tenant, &t.User, &t.Scope, &t.parentID, &t.CreatedBy, &t.CreatedAt, &t.ExpiresAt, &t.RevokedAt)
	return t, err
}

// newSecret starts a page token with its owner, as wire.TokenOwner describes.
func newSecret(t Token) string {
	prefix := "sw_" + string(t.Kind) + "_"
	if t.Kind == KindPage {
		prefix += hash(t.Principal().Subject.String())[:32] + "."
	}
	return prefix + rand.Text()
}

// A secret has 130 random bits, so a fast hash is enough.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Bearer returns the secret in an Authorization header.
func Bearer(header string) (secret string, ok bool) {
	scheme, secret, _ := strings.Cut(header, " ")
	secret = strings.TrimSpace(secret)
	return secret, strings.EqualFold(scheme, "Bearer") && secret != ""
}

// Authenticate returns the live token that has this secret and is of one of the
// kinds. It reads the database each time, so a revocation holds at once.
func (s *Service) Authenticate(ctx context.Context, secret string, kinds ...Kind) (Token, error) {
	hashed := hash(secret)
	t, err := s.lookups.do(hashed, func() (Token, error) { return readToken(s.db.Read(ctx), hashed) })
	return checkToken(t, err, kinds)
}

func authenticate(r store.Reader, secret string, kinds ...Kind) (Token, error) {
	t, err := readToken(r, hash(secret))
	return checkToken(t, err, kinds)
}

func readToken(r store.Reader, hashed string) (Token, error) {
	return scanToken(r.QueryRow(`SELECT `+tokenColumns+` FROM tokens WHERE hash = $1`, hashed))
}

func checkToken(t Token, err error, kinds []Kind) (Token, error) {
	switch {
	case errors.Is(err, store.ErrNoRows):
		return Token{}, ErrUnknownToken
	case err != nil:
		return Token{}, err
	case !t.RevokedAt.IsZero():
		return Token{}, ErrRevoked
	case !t.ExpiresAt.IsZero() && !time.Now().Before(t.ExpiresAt):
		return Token{}, ErrExpired
	case !slices.Contains(kinds, t.Kind):
		return Token{}, fault.New(fault.Unauthenticated, "this token is of kind %q, and one of kind %q is needed here", t.Kind, kinds[0])
	}
	return t, nil
}

// Issued is a new token with its secret, which is never shown again.
type Issued struct {
	Token
	Secret string `json:"token" doc:"The secret. It is shown only here."`
}

// insert stores t with a new id and secret. A lifetime of 0 keeps t.ExpiresAt.
func insert(ctx context.Context, tx *store.Tx, t Token, lifetime time.Duration) (Issued, error) {
	t.ID, t.CreatedBy, t.CreatedAt = store.NewID(), From(ctx).String(), store.Now()
	if lifetime > 0 {
		t.ExpiresAt = t.CreatedAt.Add(lifetime)
	}
	secret := newSecret(t)
	if _, err := tx.Exec(`INSERT INTO tokens (hash, `+tokenColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, NULL)`,
		hash(secret), t.ID, t.Kind, t.Name, t.Role, t.App, t.Tenant, t.User, t.Scope, t.parentID, t.CreatedBy, t.CreatedAt, t.ExpiresAt); err != nil {
		return Issued{}, err
	}
	// Short-lived tokens are made at every page load, so each new one clears away a
	// few that expired long enough ago for "unknown" to be a fair answer.
	if _, err := tx.Exec(`DELETE FROM tokens WHERE id IN (SELECT id FROM tokens WHERE expires_at < $1 AND kind <> 'api' LIMIT 4)`,
		t.CreatedAt.Add(-7*24*time.Hour)); err != nil {
		return Issued{}, err
	}
	return Issued{t, secret}, Audit(ctx, tx, "token.create", t.ID)
}

// TokenFilter selects tokens. Kind is required; Before is the id at which an
// earlier page ended.
type TokenFilter struct {
	Kind              Kind
	App, User, Before string
	Limit             int
}

// Tokens lists tokens, newest first, with the expired and revoked ones.
func (s *Service) Tokens(ctx context.Context, f TokenFilter) ([]Token, error) {
	var where store.Where
	where.And("kind = ?", f.Kind)
	where.Equal("app", f.App)
	where.Equal("user_id", f.User)
	if f.Before != "" {
		where.And("id < ?", f.Before)
	}
	query := `SELECT ` + tokenColumns + ` FROM tokens` + where.String() + `ORDER BY id DESC LIMIT ` + where.Arg(f.Limit)
	return store.All(s.db.Read(ctx), scanToken, query, where.Args...)
}

// HasAdmin reports whether any admin API token is live.
func (s *Service) HasAdmin(ctx context.Context) (found bool, err error) {
	err = s.db.Read(ctx).QueryRow(`SELECT EXISTS (SELECT 1 FROM tokens
		WHERE kind = 'api' AND role = 'admin' AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $1))`, store.Now()).Scan(&found)
	return found, err
}

// APITokenNames returns every name that an API token has had, revoked and expired ones too.
func APITokenNames(db store.Reader) (map[string]bool, error) {
	names := map[string]bool{}
	return names, db.Query(`SELECT DISTINCT name FROM tokens WHERE kind = 'api'`, nil, func(row store.Row) error {
		var name string
		err := row.Scan(&name)
		names[name] = true
		return err
	})
}
