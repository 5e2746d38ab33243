package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/server/internal/tools"
)

// Limits of one batch, during which every other write waits.
const (
	MaxBatchRequests = 4000
	MaxBatchBytes    = 96 << 20 // room for two of the largest modules
)

// BatchPath is where a [Batch] is posted.
const BatchPath = "/api/batch"

// batchable lists the operations that a batch may hold. Each uses the store through
// its context alone, and waits for nothing else.
var batchable = []string{
	"putApp", "putAgentFlows", "putAssistantSettings", "putModel", "putTool", "putAgent",
	"createFlow", "updateFlow", "publishFlow", "activateFlowVersion", "putEntry", "publishEntry", "putTrigger", "putWebhook",
}

// Batch is a list of requests that take effect together, or not at all.
type Batch struct {
	Requests []BatchRequest `json:"requests"`
}

// BatchRequest is one request of a batch.
type BatchRequest struct {
	Method  string          `json:"method" enum:"PUT,POST"`
	Path    string          `json:"path" pattern:"^/api(/[\\w-][\\w.-]*)+$" example:"/api/agents/clerk"`
	IfMatch string          `json:"ifMatch,omitempty" doc:"Its If-Match header."`
	Body    json.RawMessage `json:"body,omitempty"`
}

// BatchResult holds the body of each request's answer.
type BatchResult struct {
	Responses []json.RawMessage `json:"responses"`
}

type batchRoute struct {
	*API
	db    *store.Store
	tools *tools.Service
}

// Batches adds the route that makes many changes in one transaction.
func (a *API) Batches(db *store.Store, service *tools.Service) {
	Route(a, Op{
		ID: "batch", Method: http.MethodPost, Path: BatchPath, Tag: "Batches", Summary: "Make several changes in one transaction",
		Role: auth.Editor, MaxBodyBytes: MaxBatchBytes,
		Description: "The requests run in order, and each needs its own role. If one is refused, nothing changes, and the answer has that " +
			"refusal's status, with paths that start at requests[N]. A batch may hold these operations: " + strings.Join(batchable, ", ") + ".",
	}, batchRoute{a, db, service}.serve)
}

func (h batchRoute) serve(ctx context.Context, in *JSON[Batch]) (*JSON[BatchResult], error) {
	requests := in.Body.Requests
	if len(requests) > MaxBatchRequests {
		return nil, fault.New(fault.TooLarge, "%d changes at once are over the limit of %d; make fewer at a time", len(requests), MaxBatchRequests)
	}
	for i, request := range requests {
		if err := h.prepare(ctx, request); err != nil {
			return nil, refusalOf(i, err)
		}
	}
	result := BatchResult{make([]json.RawMessage, len(requests))}
	err := h.db.Atomically(ctx, func(ctx context.Context) error {
		for i, request := range requests {
			if err := h.callLocally(ctx, request, &result.Responses[i]); err != nil {
				return refusalOf(i, err)
			}
		}
		return nil
	})
	return Reply(result, err)
}

// prepare compiles a tool's module, which takes too long for a transaction.
func (h batchRoute) prepare(ctx context.Context, request BatchRequest) error {
	var change tools.ToolChange
	name, isTool := strings.CutPrefix(request.Path, "/api/tools/")
	if !isTool || !auth.From(ctx).Can(auth.Admin) || json.Unmarshal(request.Body, &change) != nil {
		return nil // whatever is wrong, the request's own route says it
	}
	_, err := h.tools.Prepare(ctx, name, change)
	return err
}

const refusedRequest = "requests[%d]"

// refusalOf turns the refusal of one request into that of its batch.
func refusalOf(index int, err error) error {
	refusal, ok := errors.AsType[*fault.Error](err)
	if !ok {
		return err
	}
	at := fmt.Sprintf(refusedRequest, index)
	fields := fault.Fields{{Path: at, Message: refusal.Message}}
	for _, field := range refusal.Fields {
		fields.Add(flows.Join(at+".body", field.Path), "%s", field.Message)
	}
	return &fault.Error{Code: refusal.Code, Message: "nothing was changed, because " + at + " was refused", Fields: fields}
}

// RefusedRequest reads the refusal of a batch: which request it was for, and what that
// would have got by itself. The refusal is nil for any other error.
func RefusedRequest(err error) (index int, refusal *fault.Error) {
	whole, ok := errors.AsType[*fault.Error](err)
	if !ok || len(whole.Fields) == 0 {
		return 0, nil
	}
	first := whole.Fields[0]
	if _, err := fmt.Sscanf(first.Path, refusedRequest, &index); err != nil {
		return 0, nil
	}
	refusal = &fault.Error{Code: whole.Code, Message: first.Message}
	for _, field := range whole.Fields[1:] {
		field.Path = strings.TrimPrefix(strings.TrimPrefix(field.Path, first.Path+".body"), ".")
		refusal.Fields = append(refusal.Fields, field)
	}
	return index, refusal
}
