package api_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/server/internal/api"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

func TestABadRequestNamesItsCauseAndChangesNothing(t *testing.T) {
	s := nodetest.Start(t)
	changes := s.Get("/api/audit").Body
	for _, c := range []struct {
		request string
		body    any
		status  int
		says    string // the code, the detail, then each path and message
	}{
		{"PUT /api/apps/shop", `{"origin": ["hunter2"]}`, 422, `INVALID the request has 2 problems origin: unknown field; did you mean "origins"? origins: is required`},
		{"PUT /api/apps/shop", `{"origins": ["shop.example", "https://a.example/x"]}`, 422, `origins[1]: an origin covers a whole site`},
		{"PUT /api/apps/a%20b", `{"origins": ["https://a.example"]}`, 422, `app: must be 1 to 64`},
		{"PUT /api/apps/shop", `{"origins": ["hunter2"`, 400, `MALFORMED the body is not valid JSON`},
		{"PUT /api/apps/shop", nil, 400, `body is required`},
		{"PUT /api/apps/shop", strings.Repeat(" ", api.MaxBodyBytes+1), 413, `TOO_LARGE`},
		{"POST /api/tokens", `{"Role": "admin"}`, 422, `did you mean "role"?`},
		{"POST /api/tokens", `{"role": "viewer", "app": "shop"}`, 422, `app: only a minter`},
		{"POST /api/tokens", `{"role": "viewer", "name": "user:shop/ada"}`, 422, `name: must not`},
		{"POST /api/tokens", `{"role": "viewer", "expiresIn": "soon"}`, 422, `expiresIn: must be a positive duration`},
		{"POST /api/apps/shop/page-tokens", `{"user": "ada"}`, 404, `NOT_FOUND there is no app "shop"`},
		{"POST /api/apps/shop/page-tokens", `{"user": " ", "expiresIn": "25h"}`, 422, `app expiresIn: must be positive and at most 24h`},
		{"GET /api/receipts?acton=save", nil, 422, `query.acton: unknown query parameter; did you mean "action"?`},
		{"GET /api/receipts?cursor=!", nil, 422, `query.cursor: is not a cursor`},
		{"GET /api/receipts?cursor=YWJj", nil, 422, `query.cursor: is not a cursor`},
		{"GET /api/receipts?limit=0", nil, 422, `query.limit:`},
		{"GET /api/reciepts", nil, 404, `did you mean "/api/receipts"?`},
		{"DELETE /api/receipts", nil, 405, `takes GET`},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		response := s.Do(method, path, c.body).Want(c.status)
		var problem api.Problem
		response.Into(&problem)
		says := string(problem.Code) + " " + problem.Detail
		for _, field := range problem.Errors {
			says += " " + field.Path + ": " + field.Message
		}
		if !strings.Contains(says, c.says) || strings.Contains(string(response.Body), "hunter2") || response.Header.Get("Content-Type") != "application/problem+json" {
			t.Errorf("%s answered %s as %s, want %s", c.request, response.Body, response.Header.Get("Content-Type"), c.says)
		}
	}
	form := s.Do(http.MethodPut, "/api/apps/shop", `{}`, "Content-Type", "application/x-www-form-urlencoded").Want(http.StatusUnsupportedMediaType)
	if !strings.Contains(form.Field("detail").String(), "Content-Type: application/json") {
		t.Errorf("a form was answered with %s", form.Body)
	}
	if after := s.Get("/api/audit").Body; string(after) != string(changes) {
		t.Errorf("something changed: %s", after)
	}
}

func TestSpectralAcceptsTheOpenAPIDocument(t *testing.T) {
	path := filepath.Join(t.TempDir(), "openapi.json")
	if err := os.WriteFile(path, nodetest.Start(t).Get("/openapi.json").Body, 0o600); err != nil {
		t.Fatal(err)
	}
	lint := exec.Command("../../../node_modules/.bin/spectral", "lint", "--ruleset", "testdata/spectral.yaml", "--fail-severity", "warn", path)
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("spectral (installed by npm ci): %v\n%s", err, out)
	}
}
