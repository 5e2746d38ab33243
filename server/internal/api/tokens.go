package api

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// Tokens adds the routes of API tokens and of the audit record.
func (a *API) Tokens() {
	const tag = "Access"
	Route(a, Op{ID: "createToken", Method: http.MethodPost, Path: "/api/tokens", Tag: tag, Summary: "Create an API token", Role: auth.Admin, Status: http.StatusCreated}, a.createToken)
	Route(a, Op{ID: "listTokens", Method: http.MethodGet, Path: "/api/tokens", Tag: tag, Summary: "List tokens, newest first", Role: auth.Admin}, a.listTokens)
	Route(a, Op{ID: "revokeToken", Method: http.MethodDelete, Path: "/api/tokens/{id}", Tag: tag, Summary: "Revoke a token", Role: auth.Admin}, a.revokeToken)
	Route(a, Op{ID: "listChanges", Method: http.MethodGet, Path: "/api/audit", Tag: tag, Summary: "List who changed what, newest first", Role: auth.Admin}, a.listChanges)
}

type tokenRequest struct {
	Name      string    `json:"name,omitempty" doc:"Who or what holds it, as records will show. The role, by default."`
	Role      auth.Role `json:"role" enum:"viewer,operator,editor,admin,minter"`
	App       string    `json:"app,omitempty" doc:"For a minter, the app whose tokens it issues."`
	ExpiresIn string    `json:"expiresIn,omitempty" doc:"How long it lives. Without this it does not expire." example:"720h"`
}

func (a *API) createToken(ctx context.Context, in *JSON[tokenRequest]) (*JSON[auth.Issued], error) {
	lifetime, err := TokenLifetime(in.Body.ExpiresIn)
	if err != nil {
		return nil, err
	}
	return Reply(a.Auth.CreateToken(ctx, auth.NewToken{Name: in.Body.Name, Role: in.Body.Role, App: in.Body.App, Lifetime: lifetime}))
}

// TokenLifetime reads the expiresIn of a request for a token. It is 0 if there is none.
func TokenLifetime(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	lifetime, err := time.ParseDuration(text)
	if err != nil || lifetime <= 0 {
		return 0, fault.Fields{{Path: "expiresIn", Message: `must be a positive duration in s, m or h, such as "90m" or "720h"`}}.Err("the token cannot be created")
	}
	return lifetime, nil
}

func (a *API) listTokens(ctx context.Context, in *struct {
	Paging
	Kind auth.Kind `query:"kind" enum:"api,page,agent,session,signin" default:"api"`
	App  string    `query:"app"`
	User string    `query:"user"`
}) (*JSON[List[auth.Token]], error) {
	tokens, err := a.Auth.Tokens(ctx, auth.TokenFilter{Kind: in.Kind, App: in.App, User: in.User, Before: in.After(), Limit: in.Fetch()})
	return NewList(in.Paging, tokens, func(t auth.Token) string { return t.ID }), err
}

func (a *API) revokeToken(ctx context.Context, in *struct {
	ID string `path:"id"`
}) (*struct{}, error) {
	return nil, a.Auth.Revoke(ctx, in.ID)
}

func (a *API) listChanges(ctx context.Context, in *struct {
	Paging
	Target string `query:"target" doc:"Only the changes to this name or id."`
}) (*JSON[List[auth.Change]], error) {
	before, err := in.AfterInt()
	if err != nil {
		return nil, err
	}
	changes, err := a.Auth.Changes(ctx, in.Target, before, in.Fetch())
	return NewList(in.Paging, changes, func(c auth.Change) string { return strconv.FormatInt(c.Seq, 10) }), err
}
