package resources

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/api"
)

// A step is one request that changes the server.
type step struct {
	of      *Resource
	outcome string // such as "created"; empty for one that only serves another

	method, path, ifMatch string
	body                  any
	// last puts the step after those of all other resources.
	last bool
	// place, if set, turns a path in the body into one in the document.
	place func(string) string
}

func request(outcome, method, path string, body any) step {
	return step{outcome: outcome, method: method, path: path, body: body}
}

// take makes the steps in one batch, and puts a refusal at its place in the files.
func (s Server) take(ctx context.Context, steps []step) (err error) {
	requests := make([]api.BatchRequest, len(steps))
	for i, step := range steps {
		requests[i] = api.BatchRequest{Method: step.method, Path: step.path, IfMatch: step.ifMatch}
		if step.body == nil {
			continue
		}
		if requests[i].Body, err = json.Marshal(step.body); err != nil {
			return err
		}
	}
	err = s(ctx, http.MethodPost, api.BatchPath, api.Batch{Requests: requests}, nil)
	index, refusal := api.RefusedRequest(err)
	if refusal == nil || index >= len(steps) {
		return err
	}
	refused := steps[index]
	for i, field := range refusal.Fields {
		if refused.place != nil {
			refusal.Fields[i].Path = refused.place(field.Path)
		}
	}
	return refused.of.locate(refusal)
}
