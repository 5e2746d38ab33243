package auth

import (
	"context"
	"errors"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Scope is how much an agent token may do for its user.
type Scope string

// The scopes. Neither spares an action the person's approval.
const (
	ScopeRead  Scope = "read"  // reads pages and runs, and calls actions of kind read
	ScopeWrite Scope = "write" // also calls any other action, starts runs and answers
)

// ErrReadOnly refuses a token of [ScopeRead] something that could change anything.
var ErrReadOnly = fault.New(fault.Forbidden, "this token has the scope read; the person can connect their agent again with the scope write")

// MaxOwnAgentTokens is how many live agent tokens a person may have and still make another.
const MaxOwnAgentTokens = 20

// NewAgentToken asks for a token for one user's own agent.
type NewAgentToken struct {
	User     Subject
	Name     string
	Scope    Scope         // write, if empty
	Lifetime time.Duration // the usual one, if 0
}

// MintAgent issues an agent token.
func (s *Service) MintAgent(ctx context.Context, n NewAgentToken) (Issued, error) {
	return s.mint(ctx, Token{Kind: KindAgent, Name: n.Name, Scope: n.Scope, App: n.User.App, Tenant: n.User.Tenant, User: n.User.User}, n.Lifetime)
}

const agentTokensOf = ` FROM tokens WHERE app = $1 AND tenant = $2 AND user_id = $3 AND kind = 'agent'`

const stillLive = ` AND revoked_at IS NULL AND expires_at > $4`

// AgentTokens lists a user's live agent tokens, newest first, whoever issued them.
// Before, unless it is empty, is the id at which an earlier page ended.
func (s *Service) AgentTokens(ctx context.Context, user Subject, before string, limit int) ([]Token, error) {
	return store.All(s.db.Read(ctx), scanToken, `SELECT `+tokenColumns+agentTokensOf+stillLive+` AND ($5 = '' OR id < $5) ORDER BY id DESC LIMIT $6`,
		user.App, user.Tenant, user.User, store.Now(), before, limit)
}

// RevokeAgent is Revoke for one of a user's own agent tokens. No other token exists to it.
func (s *Service) RevokeAgent(ctx context.Context, user Subject, id string) error {
	err := s.db.Read(ctx).QueryRow(`SELECT id`+agentTokensOf+` AND id = $4`, user.App, user.Tenant, user.User, id).Scan(&id)
	if errors.Is(err, store.ErrNoRows) {
		return fault.New(fault.NotFound, "you have no agent token with id %q", id)
	} else if err != nil {
		return err
	}
	return s.Revoke(ctx, id)
}

func checkRoomForAgent(db store.Reader, user Subject) error {
	var live int
	err := db.QueryRow(`SELECT COUNT(*)`+agentTokensOf+stillLive, user.App, user.Tenant, user.User, store.Now()).Scan(&live)
	if err == nil && live >= MaxOwnAgentTokens {
		return fault.New(fault.Conflict, "you have %d agents connected, which is the limit; revoke one first", live)
	}
	return err
}
