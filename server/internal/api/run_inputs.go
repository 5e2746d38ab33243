package api

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

func (h runRoutes) inputRoutes() {
	const tag = "Input requests"
	Route(h.API, Op{ID: "listInbox", Method: http.MethodGet, Path: "/api/inputs", Tag: tag, Summary: "List the questions of all runs, oldest first", Role: auth.Viewer, Users: true}, h.inbox)
	Route(h.API, Op{ID: "listRunInputs", Method: http.MethodGet, Path: "/api/flowRuns/{runId}/inputs", Tag: tag, Summary: "List the questions of a run and its descendants", Role: auth.Viewer, Users: true}, h.inputs)
	Route(h.API, Op{
		ID: "answerInput", Method: http.MethodPost, Path: "/api/flowRuns/{runId}/inputs/{inputId}/response", Tag: tag, Summary: "Answer a question",
		Role: auth.Operator, Users: true, Status: http.StatusAccepted, Description: "The first answer counts, and any later one is a conflict.",
	}, h.answer)
}

func (h runRoutes) inbox(ctx context.Context, in *struct {
	Paging
	Status runs.InputStatus `query:"status" enum:"open,answered,expired,cancelled" default:"open"`
}) (*JSON[List[runs.InputRequest]], error) {
	return h.listInputs(ctx, in.Paging, "", in.Status)
}

func (h runRoutes) inputs(ctx context.Context, in *struct {
	RunPath
	Paging
	Status runs.InputStatus `query:"status" enum:"open,answered,expired,cancelled"`
}) (*JSON[List[runs.InputRequest]], error) {
	// A user may be asked by another's run, and learns nothing else of it.
	if !auth.From(ctx).Scoped() {
		if _, err := h.engine.Summary(ctx, in.RunID); err != nil {
			return nil, err
		}
	}
	return h.listInputs(ctx, in.Paging, in.RunID, in.Status)
}

func (h runRoutes) listInputs(ctx context.Context, paging Paging, runID string, status runs.InputStatus) (*JSON[List[runs.InputRequest]], error) {
	return sizedList(paging, func(input runs.InputRequest) string { return input.ID }, func(after string, limit int) ([]runs.InputRequest, error) {
		return h.engine.Inputs(ctx, runs.InputFilter{RunID: runID, Status: status, After: after, Limit: limit})
	})
}

// InputResponse is the body that answers a question.
type InputResponse struct {
	Value json.RawMessage `json:"value" doc:"A string, one of the options, or true or false, as the question's type asks."`
}

func (h runRoutes) answer(ctx context.Context, in *struct {
	RunPath
	InputID string `path:"inputId"`
	Body    InputResponse
}) (*JSON[runs.InputRequest], error) {
	return Reply(h.engine.Answer(ctx, in.RunID, in.InputID, in.Body.Value))
}
