package api

import (
	"context"
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/models"
)

type modelRequest struct {
	Name string `path:"name"`
	Body models.ModelChange
}

// Models adds the routes of model profiles.
func (a *API) Models(profiles *models.Profiles) {
	const tag, one = "Models", "/api/models/{name}"
	Route(a, Op{ID: "listModels", Method: http.MethodGet, Path: "/api/models", Tag: tag, Summary: "List model profiles", Role: auth.Viewer},
		func(ctx context.Context, in *struct{ Paging }) (*JSON[List[models.ModelProfile]], error) {
			list, err := profiles.List(ctx, in.After(), in.Fetch())
			return NewList(in.Paging, list, func(p models.ModelProfile) string { return p.Name }), err
		})
	Route(a, Op{ID: "getModel", Method: http.MethodGet, Path: one, Tag: tag, Summary: "Get a model profile", Role: auth.Viewer},
		func(ctx context.Context, in *namePath) (*JSON[models.ModelProfile], error) {
			return Reply(profiles.Get(ctx, in.Name))
		})
	Route(a, Op{ID: "putModel", Method: http.MethodPut, Path: one, Tag: tag, Summary: "Create or replace a model profile", Role: auth.Admin},
		func(ctx context.Context, in *modelRequest) (*JSON[models.ModelProfile], error) {
			return Reply(profiles.Put(ctx, in.Name, in.Body))
		})
	Route(a, Op{ID: "deleteModel", Method: http.MethodDelete, Path: one, Tag: tag, Summary: "Remove a model profile and its key", Role: auth.Admin},
		func(ctx context.Context, in *namePath) (*struct{}, error) { return nil, profiles.Delete(ctx, in.Name) })
	Route(a, Op{ID: "testModel", Method: http.MethodPost, Path: one + "/test", Tag: tag, Summary: "Test a profile with one short request", Role: auth.Admin},
		func(ctx context.Context, in *namePath) (*JSON[models.ModelCheck], error) {
			return Reply(profiles.Check(ctx, in.Name))
		})
}
