package api

import (
	"context"
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/pages"
)

// Pages adds the route that lists connected tabs.
func (a *API) Pages(hub *pages.Hub) {
	op := Op{ID: "listPages", Method: http.MethodGet, Path: "/api/pages", Tag: "Pages", Summary: "List connected tabs with their catalogues", Role: auth.Viewer, Users: true}
	Route(a, op, func(ctx context.Context, in *struct {
		Paging
		App  string `query:"app"`
		User string `query:"user"`
	}) (*JSON[List[pages.Tab]], error) {
		tabs, _ := hub.List(ctx, pages.Filter{App: in.App, User: in.User, Before: in.After(), Limit: in.Fetch()})
		return NewList(in.Paging, tabs, func(t pages.Tab) string { return t.Connection }), nil
	})
}
