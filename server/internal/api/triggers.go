package api

import (
	"context"
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/triggers"
)

// Triggers adds the routes of triggers.
func (a *API) Triggers(service *triggers.Service) {
	const tag, one = "Triggers", "/api/triggers/{name}"
	Route(a, Op{ID: "listTriggers", Method: http.MethodGet, Path: "/api/triggers", Tag: tag, Summary: "List triggers", Role: auth.Viewer},
		func(ctx context.Context, in *struct{ Paging }) (*JSON[List[triggers.Trigger]], error) {
			list, err := service.List(ctx, in.After(), in.Fetch())
			return NewList(in.Paging, list, func(t triggers.Trigger) string { return t.Name }), err
		})
	Route(a, Op{ID: "getTrigger", Method: http.MethodGet, Path: one, Tag: tag, Summary: "Get a trigger with its next and last occurrence", Role: auth.Viewer},
		func(ctx context.Context, in *namePath) (*JSON[triggers.Trigger], error) {
			return Reply(service.Get(ctx, in.Name))
		})
	Route(a, Op{ID: "putTrigger", Method: http.MethodPut, Path: one, Tag: tag, Summary: "Create or replace a trigger", Role: auth.Editor,
		Adjust: authoredBody[triggers.TriggerChange](a)}, putAuthored(service.Put))
	Route(a, Op{ID: "deleteTrigger", Method: http.MethodDelete, Path: one, Tag: tag, Summary: "Remove a trigger", Role: auth.Editor},
		func(ctx context.Context, in *namePath) (*struct{}, error) { return nil, service.Delete(ctx, in.Name) })
	Route(a, Op{ID: "runTrigger", Method: http.MethodPost, Path: one + "/runs", Tag: tag, Summary: "Start a scheduled trigger's run now", Role: auth.Operator,
		Status: http.StatusAccepted},
		func(ctx context.Context, in *struct {
			Name string `path:"name"`
			Idempotent
		}) (*JSON[runs.Record], error) {
			return Reply(service.RunNow(ctx, in.Name, in.IdempotencyKey))
		})
}
