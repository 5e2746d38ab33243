package console_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/console"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

func cookieOf(s *nodetest.Server, role string) string {
	cookie, _, _ := strings.Cut(signIn(s, "/signin", s.NewToken(role)).Want(http.StatusSeeOther).Header.Get("Set-Cookie"), ";")
	return cookie
}

func TestEveryRouteNeedsItsRoleAndItsOwnOrigin(t *testing.T) {
	s := nodetest.Start(t)
	table := console.Console{Origin: s.URL}
	if _, err := table.Handler(); err != nil || table.Routes["POST /design/edits"] != auth.Editor {
		t.Fatalf("the routes are %v: %v", table.Routes, err)
	}
	if table.Routes["GET /webhooks"] != auth.Admin || table.Routes["GET /webhooks/{name}"] != auth.Admin {
		t.Error("a webhook's address may be a secret, and is shown to more than admins")
	}
	cookies := map[auth.Role]string{}
	for _, role := range []auth.Role{auth.Viewer, auth.Operator, auth.Editor, auth.Admin} {
		cookies[role] = cookieOf(s, string(role))
	}
	audit := string(s.Get("/api/audit").Want(http.StatusOK).Body)
	wildcard := regexp.MustCompile(`\{\w+(\.\.\.)?\}`)
	for pattern, need := range table.Routes {
		method, path, _ := strings.Cut(wildcard.ReplaceAllString(strings.TrimSuffix(pattern, "{$}"), "x"), " ")
		refused := func(says string, headers ...string) {
			if answer := s.As("").Do(method, path, nil, headers...); answer.Status != http.StatusForbidden || !strings.Contains(string(answer.Body), says) {
				t.Errorf("%s with %s answered %d, want 403 saying %q", pattern, headers[2:], answer.Status, says)
			}
		}
		if to := s.As("").Do(method, path, nil).Header.Get("Location"); !strings.HasPrefix(to, "/signin") {
			t.Errorf("%s leads a stranger to %q", pattern, to)
		}
		for role, cookie := range cookies {
			if !(auth.Principal{Kind: auth.KindSession, Role: role}).Can(need) || role == auth.Viewer && method != http.MethodGet {
				refused("this needs the", "Cookie", cookie)
			}
		}
		if method != http.MethodGet {
			refused("another site", "Cookie", cookies[auth.Admin], "Sec-Fetch-Site", "cross-site")
			refused("another site", "Cookie", cookies[auth.Admin], "Origin", "https://other.example")
		}
	}
	if now := string(s.Get("/api/audit").Body); now != audit {
		t.Errorf("something changed: %s", now)
	}
}
