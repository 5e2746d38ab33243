package api

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

const runsTag = "Runs"

type runRoutes struct {
	*API
	engine  *runs.Engine
	catalog *catalog.Catalog
}

// Runs adds the routes of runs, their events and their input requests.
func (a *API) Runs(engine *runs.Engine, c *catalog.Catalog) {
	h := runRoutes{a, engine, c}
	Route(a, Op{
		ID: "startRun", Method: http.MethodPost, Path: "/api/flows/{id}/runs", Tag: runsTag, Summary: "Start a run", Role: auth.Operator,
		Status: http.StatusAccepted, Adjust: settledResponse[runs.Record](a), Description: "A draft run needs the editor role.",
	}, h.start)
	Route(a, Op{ID: "listRuns", Method: http.MethodGet, Path: "/api/flowRuns", Tag: runsTag, Summary: "List runs, newest first", Role: auth.Viewer}, h.list)
	Route(a, Op{ID: "getRun", Method: http.MethodGet, Path: "/api/flowRuns/{runId}", Tag: runsTag, Summary: "Get a run with its steps", Role: auth.Viewer}, h.get)
	Route(a, Op{ID: "cancelRun", Method: http.MethodPost, Path: "/api/flowRuns/{runId}/cancel", Tag: runsTag, Summary: "Cancel a run and its descendants", Role: auth.Operator}, h.cancel)
	Route(a, Op{
		ID: "retryRun", Method: http.MethodPost, Path: "/api/flowRuns/{runId}/retry", Tag: runsTag, Summary: "Continue a run from its failed step", Role: auth.Operator,
		Status: http.StatusAccepted, Adjust: settledResponse[runs.Record](a),
	}, h.retry)
	h.eventRoutes()
	h.inputRoutes()
}

// RunPath is embedded in the input of a route about one run.
type RunPath struct {
	RunID string `path:"runId"`
}

// RunRequest is the body that starts a run.
type RunRequest struct {
	Input   json.RawMessage `json:"input,omitempty" doc:"Any JSON that the flow's inputSchema allows. An empty object by default."`
	Version string          `json:"version,omitempty" doc:"The active version by default."`
	Draft   bool            `json:"draft,omitempty" doc:"Run the current definition instead of a published version."`
	Subject *auth.Subject   `json:"subject,omitempty" doc:"The user on whose behalf it runs, and in whose tab."`
}

func (h runRoutes) start(ctx context.Context, in *struct {
	ID string `path:"id"`
	Waiting
	Idempotent
	Body *RunRequest
}) (*accepted[runs.Record], error) {
	body := cmp.Or(in.Body, &RunRequest{})
	snapshot, err := h.pin(ctx, in.ID, body)
	if err != nil {
		return nil, err
	}
	subject, err := h.checkSubject(ctx, body.Subject)
	if err != nil {
		return nil, err
	}
	run, err := h.engine.Start(ctx, runs.Request{Snapshot: snapshot, Input: body.Input, Subject: subject, IdempotencyKey: in.IdempotencyKey})
	if err == nil && in.limit > 0 {
		run, err = h.settle(ctx, run.ID, in.Waiting)
	}
	return h.accept(run, in.Waiting), err
}

func (h runRoutes) pin(ctx context.Context, id string, body *RunRequest) (*flows.Snapshot, error) {
	switch {
	case !body.Draft:
		return h.catalog.Pin(ctx, flows.FlowRef{FlowID: id, Version: body.Version})
	case !auth.From(ctx).Can(auth.Editor):
		return nil, fault.New(fault.Forbidden, "a draft run needs the editor role")
	case body.Version != "":
		return nil, fault.Fields{{Path: "version", Message: "a draft has no version; leave out one of the two"}}.Err("the request has 1 problem")
	}
	return h.catalog.PinDraft(ctx, id)
}

func (h runRoutes) settle(ctx context.Context, id string, w Waiting) (runs.Record, error) {
	run, err := h.await(ctx, h.engine, id, w)
	if err != nil {
		return run, err
	}
	return h.engine.Detail(ctx, run)
}

func (h runRoutes) accept(run runs.Record, w Waiting) *accepted[runs.Record] {
	return &accepted[runs.Record]{Status: acceptedStatus(w, run.Status), Location: h.Prefix + "/api/flowRuns/" + run.ID, Body: run}
}

func (h runRoutes) list(ctx context.Context, in *struct {
	Paging
	FlowID   string      `query:"flowId"`
	Status   runs.Status `query:"status" enum:"Pending,Running,WaitingForInput,WaitingForPage,Sleeping,Succeeded,Failed,Cancelled,TimedOut"`
	ParentID string      `query:"parentId" doc:"Only the children of this run."`
	TopLevel bool        `query:"topLevel" doc:"Leave out child runs."`
	App      string      `query:"app"`
	Tenant   string      `query:"tenant"`
	User     string      `query:"user"`
	Since    time.Time   `query:"since" doc:"Only runs created at or after this time."`
	Until    time.Time   `query:"until" doc:"Only runs created before this time."`
}) (*JSON[List[runs.Record]], error) {
	found, err := h.engine.List(ctx, runs.Filter{
		FlowID: in.FlowID, Status: in.Status, ParentID: in.ParentID, TopLevel: in.TopLevel, Subject: auth.Subject{App: in.App, Tenant: in.Tenant, User: in.User},
		Since: in.Since, Until: in.Until, Before: in.After(), Limit: in.Fetch(),
	})
	return NewList(in.Paging, found, func(run runs.Record) string { return run.ID }), err
}

func (h runRoutes) get(ctx context.Context, in *struct {
	RunPath
	Waiting
}) (*JSON[runs.Record], error) {
	return Reply(h.settle(ctx, in.RunID, in.Waiting))
}

func (h runRoutes) cancel(ctx context.Context, in *RunPath) (*JSON[runs.Record], error) {
	if err := h.engine.Cancel(ctx, in.RunID); err != nil {
		return nil, err
	}
	return Reply(h.engine.Get(ctx, in.RunID))
}

func (h runRoutes) retry(ctx context.Context, in *struct {
	RunPath
	Waiting
	Idempotent
}) (*accepted[runs.Record], error) {
	if err := h.engine.Retry(ctx, in.RunID, in.IdempotencyKey); err != nil {
		return nil, err
	}
	run, err := h.settle(ctx, in.RunID, in.Waiting)
	return h.accept(run, in.Waiting), err
}
