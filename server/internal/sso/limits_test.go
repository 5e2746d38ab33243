package sso_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/server/internal/sso"
)

func TestAPersonHasOnlySoLongAtTheProvider(t *testing.T) {
	s, p := start(t, "groups", "staff=viewer")
	p.vouchFor(claims{"groups": []string{"staff"}}, p.key)
	config := s.Node.OIDC
	config.ClientSecret = "s3cret"
	limittest.Waits(t, "Access: Time at the identity provider", "took too long", func(t *testing.T, d time.Duration) error {
		client, err := sso.New(config, s.URL, s.Node.Box, s.Node.Log)
		if err != nil {
			return err
		}
		location, cookie, err := client.Begin(t.Context(), "/")
		if err != nil {
			return err
		}
		time.Sleep(d)
		back := httptest.NewRecorder()
		p.ServeHTTP(back, httptest.NewRequest(http.MethodGet, location, nil))
		callback, _ := back.Result().Location()
		_, err = client.Finish(t.Context(), cookie, callback.Query())
		return err
	})
}
