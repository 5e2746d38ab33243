// Package apitest calls a server's HTTP API from tests, whether the server runs
// in the test's process or in its own.
package apitest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// Patience is how long a test waits for something that should happen at once.
const Patience = 60 * time.Second

// Client calls the server at URL with Token.
type Client struct {
	T     testing.TB
	URL   string
	Token string
	HTTP  *http.Client
}

// NewClient returns a client that does not follow redirects.
func NewClient(t testing.TB, url, token string) Client {
	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	t.Cleanup(transport.CloseIdleConnections)
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return Client{T: t, URL: url, Token: token, HTTP: &http.Client{Transport: transport, Timeout: Patience, CheckRedirect: stay}}
}

// As returns the client with another token, or with none if it is empty.
func (c Client) As(token string) Client {
	c.Token = token
	return c
}

// Response is a whole response.
type Response struct {
	Status int
	Header http.Header
	Body   []byte

	t       testing.TB
	request string
}

// Do sends a request. A string, []byte or io.Reader body goes as it is, and any other
// but nil as JSON. Headers are pairs of name and value.
func (c Client) Do(method, path string, body any, headers ...string) Response {
	c.T.Helper()
	response, err := c.Try(method, path, body, headers...)
	if err != nil {
		c.T.Fatal(err)
	}
	return response
}

// Try is Do for a server that may be down, and for goroutines other than the test's.
func (c Client) Try(method, path string, body any, headers ...string) (Response, error) {
	content, err := encode(body)
	if err != nil {
		return Response{}, err
	}
	request, err := http.NewRequest(method, c.URL+path, content)
	if err != nil {
		return Response{}, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return Response{response.StatusCode, response.Header, data, c.T, method + " " + path}, err
}

func encode(body any) (io.Reader, error) {
	switch body := body.(type) {
	case nil:
		return nil, nil
	case string:
		return strings.NewReader(body), nil
	case []byte:
		return bytes.NewReader(body), nil
	case io.Reader:
		return body, nil
	}
	data, err := json.Marshal(body)
	return bytes.NewReader(data), err
}

// Get sends a GET that must answer 200.
func (c Client) Get(path string) Response {
	c.T.Helper()
	return c.Do(http.MethodGet, path, nil).Want(http.StatusOK)
}

// NewToken creates an API token with the role. The client must be an admin.
func (c Client) NewToken(role string) string {
	c.T.Helper()
	return c.Do(http.MethodPost, "/api/tokens", map[string]string{"role": role}).Want(http.StatusCreated).Field("token").String()
}

// PutApp registers an app.
func (c Client) PutApp(app string, origins ...string) {
	c.T.Helper()
	c.Do(http.MethodPut, "/api/apps/"+app, map[string]any{"origins": origins}).Want(http.StatusOK)
}

// PageToken issues a page token for a user of a registered app.
func (c Client) PageToken(app, user string) string {
	c.T.Helper()
	return c.Do(http.MethodPost, "/api/apps/"+app+"/page-tokens", map[string]string{"user": user}).Want(http.StatusCreated).Field("token").String()
}

// Want fails the test unless the response has this status.
func (r Response) Want(status int) Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%s answered %d, want %d: %s", r.request, r.Status, status, r.Body)
	}
	return r
}

// Err returns the status and body of a refusal, and nil for any other response.
func (r Response) Err() error {
	if r.Status < http.StatusBadRequest {
		return nil
	}
	return fmt.Errorf("%d %s", r.Status, r.Body)
}

// Field returns part of a JSON body by its gjson path, such as "value.0.id" or "value.#".
func (r Response) Field(path string) gjson.Result { return gjson.GetBytes(r.Body, path) }

// Into decodes a JSON body.
func (r Response) Into(v any) {
	r.t.Helper()
	if err := json.Unmarshal(r.Body, v); err != nil {
		r.t.Fatalf("%s: %v in %s", r.request, err, r.Body)
	}
}

// Eventually waits until holds returns true, and fails the test if it never does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
