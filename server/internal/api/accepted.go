package api

import (
	"context"
	"net/http"
	"reflect"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// MaxWait bounds how long a request may wait for a run.
const MaxWait = 5 * time.Minute

// Waiting is embedded in the input of a route that can wait for a run.
type Waiting struct {
	Wait string `query:"wait" example:"30s" doc:"Wait up to this long, 5m at most, for the run to end or to need input."`

	limit time.Duration
}

// Resolve implements huma.Resolver.
func (w *Waiting) Resolve(huma.Context) []error {
	var err error
	if w.Wait != "" {
		w.limit, err = time.ParseDuration(w.Wait)
	}
	if err != nil || w.limit < 0 || w.limit > MaxWait {
		return []error{&huma.ErrorDetail{Location: "query.wait", Message: "must be a duration of at most 5m, such as 30s"}}
	}
	return nil
}

// Idempotent is embedded in the input of a route that starts work.
type Idempotent struct {
	IdempotencyKey string `header:"Idempotency-Key" maxLength:"256" doc:"A repeat with the same key starts nothing, and is given what the first request started."`
}

// accepted is the output of a route that starts work: 202, or 200 if it waited and the work settled.
type accepted[T any] struct {
	Status   int
	Location string `header:"Location"`
	Body     T
}

func acceptedStatus(w Waiting, status runs.Status) int {
	if w.limit > 0 && (status.Ended() || status == runs.WaitingForInput) {
		return http.StatusOK
	}
	return http.StatusAccepted
}

func settledResponse[T any](a *API) func(*huma.Operation) {
	return func(op *huma.Operation) {
		schema := a.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
		op.Responses["200"] = &huma.Response{Description: "It ended, or needs input, within the wait", Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}
	}
}

// await returns a run's summary once it has settled or the wait is over. A server
// that is stopping answers with the run as it stands.
func (a *API) await(ctx context.Context, engine *runs.Engine, id string, w Waiting) (runs.Record, error) {
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.Stopping, cancel)()
	run, err := engine.Await(waiting, id, w.limit)
	if err != nil && waiting.Err() != nil {
		return engine.Summary(ctx, id)
	}
	return run, err
}

// checkSubject refuses a subject whose app is not registered.
func (a *API) checkSubject(ctx context.Context, subject *auth.Subject) (auth.Subject, error) {
	if subject == nil {
		return auth.Subject{}, nil
	}
	_, err := a.Auth.App(ctx, subject.App)
	if fault.Is(err, fault.NotFound) {
		err = fault.Fields{{Path: "subject.app", Message: err.Error()}}.Err("the request has 1 problem")
	}
	return *subject, err
}
