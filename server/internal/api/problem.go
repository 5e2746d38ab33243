package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stepwell-run/stepwell/server/internal/fault"
)

const problemType = "application/problem+json"

var statuses = map[fault.Code]int{
	fault.Malformed:            http.StatusBadRequest,
	fault.Unauthenticated:      http.StatusUnauthorized,
	fault.Forbidden:            http.StatusForbidden,
	fault.NotFound:             http.StatusNotFound,
	fault.Conflict:             http.StatusConflict,
	fault.Stale:                http.StatusPreconditionFailed,
	fault.TooLarge:             http.StatusRequestEntityTooLarge,
	fault.Invalid:              http.StatusUnprocessableEntity,
	fault.PreconditionRequired: http.StatusPreconditionRequired,
	fault.Overloaded:           http.StatusTooManyRequests,
	fault.Internal:             http.StatusInternalServerError,
	fault.Unavailable:          http.StatusServiceUnavailable,
}

// Status returns the HTTP status of a code.
func Status(code fault.Code) int {
	if status, ok := statuses[code]; ok {
		return status
	}
	return http.StatusInternalServerError
}

// Problem is the body of every error response, as in RFC 9457.
type Problem struct {
	Title  string        `json:"title" doc:"The name of the HTTP status."`
	Status int           `json:"status"`
	Code   fault.Code    `json:"code" doc:"The kind of failure. It is stable; the wording of messages is not." example:"NOT_FOUND"`
	Detail string        `json:"detail" doc:"What went wrong."`
	Errors []fault.Field `json:"errors,omitempty" doc:"Every problem in the input."`
}

func newProblem(status int, e *fault.Error) *Problem {
	return &Problem{Title: http.StatusText(status), Status: status, Code: e.Code, Detail: e.Message, Errors: e.Fields}
}

func (p *Problem) Error() string { return p.Detail }

// Fault is the error that the problem reports.
func (p *Problem) Fault() *fault.Error {
	return &fault.Error{Code: p.Code, Message: p.Detail, Fields: p.Errors}
}

// GetStatus implements huma.StatusError.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType implements huma.ContentTypeFilter.
func (p *Problem) ContentType(string) string { return problemType }

// GetHeaders implements huma.HeadersError.
func (p *Problem) GetHeaders() http.Header {
	switch p.Status {
	case http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return http.Header{"Retry-After": {"1"}}
	}
	return http.Header{}
}

func (p *Problem) write(w http.ResponseWriter) {
	for name, values := range p.GetHeaders() {
		w.Header()[name] = values
	}
	w.Header().Set("Content-Type", problemType)
	w.WriteHeader(p.Status)
	_ = json.NewEncoder(w).Encode(p)
}

// problem is the one place where an error becomes an HTTP response.
func (a *API) problem(err error) error {
	if _, ok := errors.AsType[huma.StatusError](err); ok {
		return err // a status that is no failure, such as 304
	}
	return a.failure(err)
}

func (a *API) failure(err error) *Problem {
	if errors.Is(err, context.Canceled) {
		err = fault.New(fault.Unavailable, "the request was cancelled")
	}
	e := fault.Public(a.Log, err)
	return newProblem(Status(e.Code), e)
}

// WriteError answers with a problem from a handler that is not a Route.
func (a *API) WriteError(w http.ResponseWriter, err error) {
	a.failure(err).write(w)
}

func (a *API) problemResponse() *huma.Response {
	schema := a.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Problem](), true, "")
	return &huma.Response{Description: "Any other failure", Content: map[string]*huma.MediaType{problemType: {Schema: schema}}}
}
