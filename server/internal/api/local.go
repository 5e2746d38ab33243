package api

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// localCall marks a request made by CallAsSystem. No request from the network can carry it.
type localCall struct{}

// CallAsSystem calls a route in this process, as the server itself. It sends body
// and decodes the answer into out, unless they are nil. Headers are pairs of name and value.
func (a *API) CallAsSystem(ctx context.Context, method, path string, body, out any, headers ...string) (http.Header, error) {
	var data bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&data).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(context.WithValue(auth.With(ctx, auth.System), localCall{}, true), method, path, &data)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer := &localAnswer{header: http.Header{}}
	a.ServeHTTP(answer, request)
	if answer.status >= http.StatusBadRequest {
		var problem Problem
		if err := json.Unmarshal(answer.Bytes(), &problem); err != nil {
			return nil, err
		}
		return nil, &fault.Error{Code: problem.Code, Message: problem.Detail, Fields: problem.Errors}
	}
	if out != nil {
		err = json.Unmarshal(answer.Bytes(), out)
	}
	return answer.header, err
}

type localAnswer struct {
	bytes.Buffer
	header http.Header
	status int
}

func (l *localAnswer) Header() http.Header    { return l.header }
func (l *localAnswer) WriteHeader(status int) { l.status = status }
