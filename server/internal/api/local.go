package api

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/auth"
)

// localCall marks a request whose context has its principal already. No request from the network can carry it.
type localCall struct{}

// CallAsSystem calls a route in this process, as the server itself. It sends body
// and decodes the answer into out, unless they are nil.
func (a *API) CallAsSystem(ctx context.Context, method, path string, body, out any) (err error) {
	request := BatchRequest{Method: method, Path: path}
	if body != nil {
		if request.Body, err = json.Marshal(body); err != nil {
			return err
		}
	}
	return a.callLocally(auth.With(ctx, auth.System), request, out)
}

// callLocally calls a route as the context's principal.
func (a *API) callLocally(ctx context.Context, call BatchRequest, out any) error {
	request, err := http.NewRequestWithContext(context.WithValue(ctx, localCall{}, true), call.Method, call.Path, bytes.NewReader(call.Body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("If-Match", call.IfMatch)
	answer := &localAnswer{header: http.Header{}}
	a.ServeHTTP(answer, request)
	if answer.status >= http.StatusBadRequest {
		var problem Problem
		if err := json.Unmarshal(answer.Bytes(), &problem); err != nil {
			return err
		}
		return problem.Fault()
	}
	if out == nil {
		return nil
	}
	return json.Unmarshal(answer.Bytes(), out)
}

type localAnswer struct {
	bytes.Buffer
	header http.Header
	status int
}

func (l *localAnswer) Header() http.Header    { return l.header }
func (l *localAnswer) WriteHeader(status int) { l.status = status }
