package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/node"
)

// stepwell is a whole server in this process, with its default settings.
type stepwell struct {
	*node.Node
	client
}

var quiet = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))

func startStepwell(ctx context.Context, dir string) (*stepwell, error) {
	return startStepwellAt(ctx, filepath.Join(dir, "stepwell"), "")
}

func asSystem(ctx context.Context) context.Context { return auth.With(ctx, auth.System) }

// startStepwellAt serves a data folder, or a PostgreSQL database if there is a URL.
func startStepwellAt(ctx context.Context, data, url string) (*stepwell, error) {
	variables := map[string]string{"STEPWELL_SECRET_KEY": strings.Repeat("5eed", 16)}
	n, err := node.Start(ctx, node.Config{Addr: "127.0.0.1:0", Data: data, Database: url, Log: quiet, Getenv: func(name string) string { return variables[name] }})
	if err != nil {
		return nil, err
	}
	admin, err := n.Auth.CreateToken(auth.With(ctx, auth.System), auth.NewToken{Role: auth.Admin})
	return &stepwell{n, client{"http://" + n.ListenAddr(), admin.Secret}}, err
}

// publish creates a flow from its definition, and makes it active.
func (s *stepwell) publish(name, definition string) error {
	if err := s.call(http.MethodPost, "/api/flows", fmt.Sprintf(`{"name": %q, "definition": %s}`, name, definition), nil); err != nil {
		return err
	}
	return s.call(http.MethodPost, "/api/flows/"+name+"/versions", `{"version": "1.0.0"}`, nil)
}

// client calls a server on this machine, ours or a peer's.
type client struct{ url, token string }

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 1000}}

// call sends a JSON body, and decodes the answer into out unless that is nil.
func (c client) call(method, path, body string, out any) error {
	request, err := http.NewRequest(method, c.url+path, bytes.NewReader([]byte(body)))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	answer, err := send(request)
	if err != nil || out == nil {
		return err
	}
	return json.Unmarshal(answer, out)
}

// send returns the body of an answer that is a success.
func send(request *http.Request) ([]byte, error) {
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, fmt.Errorf("%s %s answered %s: %.600s", request.Method, request.URL.Path, response.Status, answer)
	}
	return answer, err
}

// runToEnd starts a run over HTTP, waits for it, and checks its output.
func (c client) runToEnd(flow, input, want string) error {
	var run struct {
		Status        string
		Output, Error json.RawMessage
	}
	err := c.call(http.MethodPost, "/api/flows/"+flow+"/runs?wait=60s", `{"input": `+input+`}`, &run)
	if err == nil && (run.Status != "Succeeded" || string(run.Output) != want) {
		err = fmt.Errorf("a run of %s is %s with %s%s, want %s", flow, run.Status, run.Output, run.Error, want)
	}
	return err
}
