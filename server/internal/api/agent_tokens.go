package api

import (
	"context"
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/auth"
)

// AgentTokens adds the routes with which a person connects and disconnects their own agents.
func (a *API) AgentTokens() {
	const tag, path = "Apps", "/api/me/agent-tokens"
	Route(a, Op{ID: "listOwnAgentTokens", Method: http.MethodGet, Path: path, Tag: tag, Summary: "List your live agent tokens, newest first", Role: PageOnly}, a.listOwnAgents)
	Route(a, Op{ID: "createOwnAgentToken", Method: http.MethodPost, Path: path, Tag: tag, Summary: "Issue a token for your own agent", Role: PageOnly, Status: http.StatusCreated}, a.connectOwnAgent)
	Route(a, Op{ID: "revokeOwnAgentToken", Method: http.MethodDelete, Path: path + "/{id}", Tag: tag, Summary: "Revoke one of your agent tokens", Role: PageOnly}, a.revokeOwnAgent)
}

// AgentGrant says what an agent token is for.
type AgentGrant struct {
	Name      string     `json:"name,omitempty" doc:"Which agent holds it, for the person to tell their tokens apart."`
	Scope     auth.Scope `json:"scope,omitempty" enum:"read,write" doc:"With read it can change nothing. It is write by default."`
	ExpiresIn string     `json:"expiresIn,omitempty" doc:"24h by default, and 2160h at most." example:"168h"`
}

func (a *API) grant(ctx context.Context, user auth.Subject, g AgentGrant) (*JSON[auth.Issued], error) {
	lifetime, err := TokenLifetime(g.ExpiresIn)
	if err != nil {
		return nil, err
	}
	return Reply(a.Auth.MintAgent(ctx, auth.NewAgentToken{User: user, Name: g.Name, Scope: g.Scope, Lifetime: lifetime}))
}

func (a *API) listOwnAgents(ctx context.Context, in *struct{ Paging }) (*JSON[List[auth.Token]], error) {
	tokens, err := a.Auth.AgentTokens(ctx, auth.From(ctx).Subject, in.After(), in.Fetch())
	return NewList(in.Paging, tokens, func(t auth.Token) string { return t.ID }), err
}

func (a *API) connectOwnAgent(ctx context.Context, in *JSON[AgentGrant]) (*JSON[auth.Issued], error) {
	return a.grant(ctx, auth.From(ctx).Subject, in.Body)
}

func (a *API) revokeOwnAgent(ctx context.Context, in *struct {
	ID string `path:"id"`
}) (*struct{}, error) {
	return nil, a.Auth.RevokeAgent(ctx, auth.From(ctx).Subject, in.ID)
}
