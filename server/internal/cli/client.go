package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stepwell-run/stepwell/server/internal/api"
)

// client calls a server's API for a command.
type client struct {
	url, token string
}

// newClient adds --url and --token to cmd. The client is usable once cmd runs.
func newClient(cmd *cobra.Command) *client {
	c := &client{}
	cmd.Flags().StringVar(&c.url, "url", "http://"+defaultAddr, "the server")
	cmd.Flags().StringVar(&c.token, "token", "", "an API token")
	fromEnvironment(cmd.Flags(), "url", "token")
	return c
}

// call sends body, unless it is nil, as JSON, and decodes the answer into out,
// unless that is nil. A refusal comes back as a
// *fault.Error with the server's code and field errors.
func (c *client) call(ctx context.Context, method, path string, body, out any) error {
	return c.callWith(ctx, method, path, body, out)
}

// callWith is call with headers, as pairs of name and value.
func (c *client) callWith(ctx context.Context, method, path string, body, out any, headers ...string) error {
	response, err := c.open(ctx, method, path, body, headers...)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if out == nil {
		_, err = io.Copy(io.Discard, response.Body)
	} else if err = json.NewDecoder(response.Body).Decode(out); err != nil {
		err = fmt.Errorf("read the answer of %s: %w", c.url, err)
	}
	return err
}

// open is callWith for a stream: the caller reads the body and closes it.
func (c *client) open(ctx context.Context, method, path string, body any, headers ...string) (*http.Response, error) {
	request, err := c.request(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the server at %s (set --url or STEPWELL_URL): %w", c.url, errors.Unwrap(err))
	}
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	defer response.Body.Close()
	var problem api.Problem
	if json.NewDecoder(response.Body).Decode(&problem) != nil || problem.Code == "" {
		return nil, fmt.Errorf("%s answered %s; is that a Stepwell server?", c.url, response.Status)
	}
	return nil, problem.Fault()
}

func (c *client) request(ctx context.Context, method, path string, body any) (*http.Request, error) {
	if u, err := url.Parse(c.url); err != nil || u.Host == "" {
		return nil, fmt.Errorf("%q is not a server's URL; write it like http://%s", c.url, defaultAddr)
	}
	if c.token == "" {
		return nil, errors.New(`set STEPWELL_TOKEN or --token; "stepwell token create --role admin" makes one`)
	}
	var data bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&data).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.url, "/")+path, &data)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(c.token))
	request.Header.Set("Content-Type", "application/json")
	return request, nil
}
