package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

var bearerKinds = []auth.Kind{auth.KindAPI, auth.KindPage, auth.KindAgent}

// guard refuses a caller that op does not admit, before the body is read.
func (a *API) guard(op Op) func(huma.Context, func(huma.Context)) {
	return func(request huma.Context, next func(huma.Context)) {
		ctx, stop, err := a.authenticate(request.Context(), request.Header("Authorization"), op.Stream)
		if err == nil {
			defer stop()
			err = a.admit(ctx, op, request.Header("Origin"))
		}
		if err != nil {
			_, w := humago.Unwrap(request)
			a.WriteError(w, err)
			return
		}
		next(huma.WithContext(request, ctx))
	}
}

func (a *API) authenticate(ctx context.Context, header string, stream bool) (_ context.Context, stop func(), _ error) {
	if ctx.Value(localCall{}) != nil {
		return ctx, func() {}, nil
	}
	secret, ok := auth.Bearer(header)
	if !ok {
		return nil, nil, fault.New(fault.Unauthenticated, `send a token as "Authorization: Bearer TOKEN"; "stepwell token create" makes one`)
	}
	if !stream {
		token, err := a.Auth.Authenticate(ctx, secret, bearerKinds...)
		return auth.With(ctx, token.Principal()), func() {}, err
	}
	token, live, stopWatching, err := a.Auth.Watch(ctx, secret, bearerKinds...)
	if err != nil {
		return nil, nil, err
	}
	release := context.AfterFunc(a.Stopping, stopWatching)
	return auth.With(live, token.Principal()), func() { release(); stopWatching() }, nil
}

func (a *API) admit(ctx context.Context, op Op, origin string) error {
	p := auth.From(ctx)
	switch {
	case store.Tentative(ctx) && !slices.Contains(batchable, op.ID):
		return fault.New(fault.Invalid, "%s %s cannot be part of a batch; send it by itself", op.Method, op.Path)
	case op.Role == PageOnly && p.Kind != auth.KindPage:
		return fault.New(fault.Forbidden, "this needs a page token, as only a person in the app's page may do it")
	case p.Can(op.Role):
		return nil
	case !p.Scoped():
		return fault.New(fault.Forbidden, "this needs the %s role, and the token has the %s role", op.Role, p.Role)
	case !op.Users && op.Role != PageOnly:
		return fault.New(fault.Forbidden, "this needs a token with the %s role; page and agent tokens reach only their own user's work", op.Role)
	case p.Scope == auth.ScopeRead && op.Method != http.MethodGet:
		return auth.ErrReadOnly
	case p.Kind == auth.KindPage && origin != "": // browsers name the origin on every cross-origin call
		app, err := a.Auth.App(ctx, p.Subject.App)
		if err != nil {
			return err
		}
		return app.Allow(origin)
	}
	return nil
}
