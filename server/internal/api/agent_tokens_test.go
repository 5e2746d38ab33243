package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

func TestAPersonManagesOnlyTheirOwnAgentTokens(t *testing.T) {
	const path = "/api/me/agent-tokens"
	s := nodetest.Start(t)
	s.PutApp("shop", tabtest.Origin)
	ada, bob := s.As(s.PageToken("shop", "ada")), s.As(s.PageToken("shop", "bob"))
	namesake := s.As(s.Do(http.MethodPost, "/api/apps/shop/page-tokens", `{"user": "ada", "tenant": "other"}`).Field("token").String())

	issued := ada.Do(http.MethodPost, path, `{"name": "laptop", "scope": "read", "expiresIn": "168h"}`).Want(http.StatusCreated)
	id, agent := issued.Field("id").String(), s.As(issued.Field("token").String())
	s.Do(http.MethodPost, "/api/apps/shop/agent-tokens", `{"user": "ada", "name": "backend"}`).Want(http.StatusCreated)
	ada.Do(http.MethodPost, path, `{"expiresIn": "1us"}`).Want(http.StatusCreated)
	for _, bad := range []string{`{"scope": "admin"}`, `{"expiresIn": "2161h"}`, `{"user": "bob"}`, `{"name": "a\nb"}`} {
		ada.Do(http.MethodPost, path, bad).Want(http.StatusUnprocessableEntity)
	}
	if list := ada.Get(path); list.Field("value.#.[name,scope]").Raw != `[["backend","write"],["laptop","read"]]` || strings.Contains(string(list.Body), "sw_") {
		t.Errorf("ada's tokens are %s", list.Body)
	}
	if list := bob.Get(path); list.Field("value").Raw != "[]" {
		t.Errorf("bob's tokens are %s", list.Body)
	}
	bob.Do(http.MethodDelete, path+"/"+id, nil).Want(http.StatusNotFound)
	namesake.Do(http.MethodDelete, path+"/"+id, nil).Want(http.StatusNotFound)

	agent.Get("/api/receipts")
	agent.Do(http.MethodPost, "/api/flowRuns/any/inputs/any/response", `{"value": "x"}`).Want(http.StatusForbidden)
	ada.Do(http.MethodDelete, path+"/"+id, nil).Want(http.StatusNoContent)
	agent.Do(http.MethodGet, "/api/receipts", nil).Want(http.StatusUnauthorized)

	for range auth.MaxOwnAgentTokens {
		bob.Do(http.MethodPost, path, `{}`).Want(http.StatusCreated)
	}
	bob.Do(http.MethodPost, path, `{}`).Want(http.StatusConflict)
}
