package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/work"
)

type workRoutes struct {
	*API
	items *work.Items
}

// Work adds the routes of submissions and work items.
func (a *API) Work(items *work.Items) {
	const tag = "Work items"
	h := workRoutes{a, items}
	Route(a, Op{
		ID: "submitEntry", Method: http.MethodPost, Path: "/api/entries/{name}/submissions", Tag: tag, Summary: "Submit work through a published entry",
		Role: auth.Operator, Status: http.StatusAccepted, Adjust: settledResponse[work.WorkItem](a),
	}, h.submit)
	Route(a, Op{ID: "listWorkItems", Method: http.MethodGet, Path: "/api/workItems", Tag: tag, Summary: "List work items, newest first", Role: auth.Viewer}, h.list)
	Route(a, Op{ID: "getWorkItem", Method: http.MethodGet, Path: "/api/workItems/{id}", Tag: tag, Summary: "Get a work item with its result", Role: auth.Viewer}, h.get)
}

type submissionRequest struct {
	Input   json.RawMessage `json:"input,omitempty" doc:"The values of the entry's fields, by name."`
	Subject *auth.Subject   `json:"subject,omitempty" doc:"The user on whose behalf it runs."`
}

func (h workRoutes) submit(ctx context.Context, in *struct {
	Name string `path:"name"`
	Waiting
	Idempotent
	Body submissionRequest
}) (*accepted[work.WorkItem], error) {
	subject, err := h.checkSubject(ctx, in.Body.Subject)
	if err != nil {
		return nil, err
	}
	item, err := h.items.Submit(ctx, work.Submission{Entry: in.Name, Input: in.Body.Input, Subject: subject, IdempotencyKey: in.IdempotencyKey})
	if err == nil && in.limit > 0 {
		if _, err = h.await(ctx, h.items.Runs, item.RunID, in.Waiting); err == nil {
			item, err = h.items.Get(ctx, item.ID)
		}
	}
	return &accepted[work.WorkItem]{Status: acceptedStatus(in.Waiting, item.Status), Location: h.Prefix + "/api/workItems/" + item.ID, Body: item}, err
}

func (h workRoutes) list(ctx context.Context, in *struct {
	Paging
	Entry  string      `query:"entry"`
	Status runs.Status `query:"status" enum:"Pending,Running,WaitingForInput,WaitingForPage,Sleeping,Succeeded,Failed,Cancelled,TimedOut"`
}) (*JSON[List[work.WorkItem]], error) {
	items, err := h.items.List(ctx, work.Filter{Entry: in.Entry, Status: in.Status, Before: in.After(), Limit: in.Fetch()})
	return NewList(in.Paging, items, func(item work.WorkItem) string { return item.ID }), err
}

func (h workRoutes) get(ctx context.Context, in *struct {
	ID string `path:"id"`
}) (*JSON[work.WorkItem], error) {
	return Reply(h.items.Get(ctx, in.ID))
}
