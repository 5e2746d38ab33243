package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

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
	answer, err := c.fetch(method, path, body)
	if err != nil || out == nil {
		return err
	}
	return json.Unmarshal(answer, out)
}

func (c client) fetch(method, path, body string) ([]byte, error) {
	request, err := http.NewRequest(method, c.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	return send(request)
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
	run, err := c.fetch(http.MethodPost, "/api/flows/"+flow+"/runs?wait=60s", `{"input": `+input+`}`)
	if err == nil && (gjson.GetBytes(run, "status").Str != "Succeeded" || gjson.GetBytes(run, "output").Raw != want) {
		err = fmt.Errorf("a run of %s should give %s, and is %s", flow, want, run)
	}
	return err
}
