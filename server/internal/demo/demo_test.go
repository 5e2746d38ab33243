package demo_test

import (
	"net/http"
	"testing"

	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

func TestDemoTokensGoOnlyToTheServersOwnPages(t *testing.T) {
	s := nodetest.Start(t, nodetest.Demo)
	s.PutApp("demo", tabtest.Origin)
	s.Restart()
	visitor := s.As("")
	visitor.Get("/demo/")
	visitor.Do(http.MethodPost, "/demo/token", nil, "Origin", tabtest.Origin).Want(http.StatusForbidden)
	token := visitor.Do(http.MethodPost, "/demo/token", nil, "Origin", s.URL).Want(http.StatusOK).Field("token").String()

	// The origin that an admin added is kept across the restart.
	tabtest.Connect(t, s.URL, "demo", token, "t")
	if user := s.As(token).Get("/api/pages").Field("value.0.user").String(); user != "demo-user" {
		t.Errorf("the token is for %q", user)
	}
	s.As(token).Do(http.MethodGet, "/api/apps", nil).Want(http.StatusForbidden)
}

func TestThereIsNoDemoUnlessAskedFor(t *testing.T) {
	visitor := nodetest.Start(t).As("")
	visitor.Do(http.MethodGet, "/demo/", nil).Want(http.StatusNotFound)
	visitor.Do(http.MethodPost, "/demo/token", nil).Want(http.StatusNotFound)
}
