package api

import (
	"context"
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// Apps adds the routes that register web apps and issue their users' tokens.
func (a *API) Apps() {
	const tag = "Apps"
	Route(a, Op{ID: "listApps", Method: http.MethodGet, Path: "/api/apps", Tag: tag, Summary: "List apps", Role: auth.Viewer}, a.listApps)
	Route(a, Op{ID: "getApp", Method: http.MethodGet, Path: "/api/apps/{app}", Tag: tag, Summary: "Get an app", Role: auth.Viewer}, a.getApp)
	Route(a, Op{ID: "putApp", Method: http.MethodPut, Path: "/api/apps/{app}", Tag: tag, Summary: "Register an app or replace its origins", Role: auth.Admin}, a.putApp)
	Route(a, Op{ID: "deleteApp", Method: http.MethodDelete, Path: "/api/apps/{app}", Tag: tag, Summary: "Remove an app and revoke its tokens", Role: auth.Admin}, a.deleteApp)
	Route(a, Op{ID: "createPageToken", Method: http.MethodPost, Path: "/api/apps/{app}/page-tokens", Tag: tag, Summary: "Issue a token for one user's pages", Role: auth.Minter, Status: http.StatusCreated}, a.mintPageToken)
	Route(a, Op{ID: "createAgentToken", Method: http.MethodPost, Path: "/api/apps/{app}/agent-tokens", Tag: tag, Summary: "Issue a token for one user's own agent", Role: auth.Minter, Status: http.StatusCreated}, a.mintAgentToken)
	Route(a, Op{ID: "revokeUserTokens", Method: http.MethodPost, Path: "/api/apps/{app}/revocations", Tag: tag, Summary: "Revoke all of one user's tokens", Role: auth.Minter}, a.revokeUser)
}

type appPath struct {
	App string `path:"app"`
}

type appRequest[T any] struct {
	App  string `path:"app"`
	Body T
}

func (a *API) listApps(ctx context.Context, in *struct{ Paging }) (*JSON[List[auth.App]], error) {
	apps, err := a.Auth.Apps(ctx, in.After(), in.Fetch())
	return NewList(in.Paging, apps, func(app auth.App) string { return app.Name }), err
}

func (a *API) getApp(ctx context.Context, in *appPath) (*JSON[auth.App], error) {
	return Reply(a.Auth.App(ctx, in.App))
}

type appSettings struct {
	Origins []string `json:"origins" doc:"Where the app's pages are served from." example:"[\"https://app.example.com\"]"`
}

func (a *API) putApp(ctx context.Context, in *appRequest[appSettings]) (*JSON[auth.App], error) {
	return Reply(a.Auth.PutApp(ctx, in.App, in.Body.Origins))
}

func (a *API) deleteApp(ctx context.Context, in *appPath) (*struct{}, error) {
	return nil, a.Auth.DeleteApp(ctx, in.App)
}

// AppUser names one of an app's users.
type AppUser struct {
	User   string `json:"user" doc:"The app's own id for the person."`
	Tenant string `json:"tenant,omitempty"`
}

// mintedFor returns the user as a subject of app, if the caller may speak for that app.
func (u AppUser) mintedFor(ctx context.Context, app string) (auth.Subject, error) {
	if p := auth.From(ctx); p.Role == auth.Minter && p.Subject.App != app {
		return auth.Subject{}, fault.New(fault.Forbidden, "this token is the minter of app %q only", p.Subject.App)
	}
	return auth.Subject{App: app, Tenant: u.Tenant, User: u.User}, nil
}

type pageTokenRequest struct {
	AppUser
	ExpiresIn string `json:"expiresIn,omitempty" doc:"1h by default, and 24h at most." example:"15m"`
}

func (a *API) mintPageToken(ctx context.Context, in *appRequest[pageTokenRequest]) (*JSON[auth.Issued], error) {
	user, err := in.Body.mintedFor(ctx, in.App)
	if err != nil {
		return nil, err
	}
	lifetime, err := TokenLifetime(in.Body.ExpiresIn)
	if err != nil {
		return nil, err
	}
	return Reply(a.Auth.Mint(ctx, auth.KindPage, user, lifetime))
}

type agentTokenRequest struct {
	AppUser
	AgentGrant
}

func (a *API) mintAgentToken(ctx context.Context, in *appRequest[agentTokenRequest]) (*JSON[auth.Issued], error) {
	user, err := in.Body.mintedFor(ctx, in.App)
	if err != nil {
		return nil, err
	}
	return a.grant(ctx, user, in.Body.AgentGrant)
}

type revocation struct {
	Revoked int `json:"revoked" doc:"How many tokens were revoked."`
}

func (a *API) revokeUser(ctx context.Context, in *appRequest[AppUser]) (*JSON[revocation], error) {
	user, err := in.Body.mintedFor(ctx, in.App)
	if err != nil {
		return nil, err
	}
	count, err := a.Auth.RevokeUser(ctx, user)
	return Reply(revocation{count}, err)
}
