package api_test

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

// admitted lists who may call a route, by the role that the route declares.
var admitted = map[string][]string{
	"viewer":   {"viewer", "operator", "editor", "admin"},
	"operator": {"operator", "editor", "admin"},
	"editor":   {"editor", "admin"},
	"admin":    {"admin"},
	"minter":   {"minter", "admin"},
	"page":     {"page"},
}

func TestEveryRouteAdmitsExactlyItsRoles(t *testing.T) {
	s := nodetest.Start(t)
	s.PutApp("shop", tabtest.Origin)
	create := func(path, body string) (secret, id string) {
		issued := s.Do(http.MethodPost, path, body).Want(http.StatusCreated)
		return issued.Field("token").String(), issued.Field("id").String()
	}
	callers := map[string]string{"page": s.PageToken("shop", "ada")}
	for _, role := range admitted["viewer"] {
		callers[role] = s.NewToken(role)
	}
	callers["minter"], _ = create("/api/tokens", `{"role": "minter", "app": "shop"}`)
	callers["agent"], _ = create("/api/apps/shop/agent-tokens", `{"user": "ada"}`)
	expired, _ := create("/api/tokens", `{"role": "admin", "expiresIn": "1us"}`)
	revoked, id := create("/api/tokens", `{"role": "admin"}`)
	s.Do(http.MethodDelete, "/api/tokens/"+id, nil).Want(http.StatusNoContent)

	var document struct {
		Paths map[string]map[string]struct {
			Role  string `json:"x-role"`
			Users bool   `json:"x-users"`
		}
	}
	s.As("").Get("/openapi.json").Into(&document)
	if len(document.Paths) < 10 {
		t.Fatalf("the document has only %d paths", len(document.Paths))
	}
	for template, operations := range document.Paths {
		path := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(template, "absent")
		for method, op := range operations {
			method = strings.ToUpper(method)
			if admitted[op.Role] == nil || op.Role == "viewer" && method != http.MethodGet {
				t.Errorf("%s %s declares role %q", method, template, op.Role)
			}
			for _, token := range []string{"", "guess", expired, revoked} {
				s.As(token).Do(method, path, nil).Want(http.StatusUnauthorized)
			}
			for caller, token := range callers {
				want := slices.Contains(admitted[op.Role], caller) || op.Users && (caller == "page" || caller == "agent")
				got := s.As(token).Do(method, path, nil)
				if (got.Status != http.StatusForbidden) != want || got.Status == http.StatusUnauthorized || got.Status >= 500 {
					t.Errorf("%s %s as %s answered %d: %s", method, template, caller, got.Status, got.Body)
				}
			}
		}
	}
}

func TestAMinterSpeaksOnlyForItsApp(t *testing.T) {
	s := nodetest.Start(t)
	s.PutApp("shop", tabtest.Origin)
	s.PutApp("bank", tabtest.Origin)
	minter := s.As(s.Do(http.MethodPost, "/api/tokens", `{"role": "minter", "app": "shop", "name": "backend"}`).Field("token").String())
	for _, route := range []string{"page-tokens", "agent-tokens", "revocations"} {
		minter.Do(http.MethodPost, "/api/apps/bank/"+route, `{"user": "ada"}`).Want(http.StatusForbidden)
	}
	user := s.As(minter.PageToken("shop", "ada"))
	user.Do(http.MethodGet, "/api/receipts", nil, "Origin", tabtest.Origin).Want(http.StatusOK)
	user.Do(http.MethodGet, "/api/receipts", nil, "Origin", "https://other.example").Want(http.StatusForbidden)
	minter.Do(http.MethodPost, "/api/apps/shop/revocations", `{"user": "ada"}`).Want(http.StatusOK)
	user.Do(http.MethodGet, "/api/receipts", nil).Want(http.StatusUnauthorized)

	const want = `[["backend","user.revoke"],["backend","token.create"],["admin","token.create"],["admin","app.put"]]`
	if got := s.Get("/api/audit?limit=4").Field("value.#.[principal,action]").Raw; got != want {
		t.Errorf("the audit record is %s", got)
	}
	if list := s.Get("/api/tokens"); list.Field("value.0.name").String() != "backend" || strings.Contains(string(list.Body), "sw_") {
		t.Errorf("the tokens are listed as %s", list.Body)
	}
}
