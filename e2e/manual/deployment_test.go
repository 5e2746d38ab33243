package manual

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/pgtest"
)

const manualsDatabase = "postgres://stepwell:PASSWORD@db.example.com/stepwell?sslmode=verify-full"

func followDeployment(r *reader) {
	r.runElsewhere("proxy_pass", "e2e/proxy_test.go", "```nginx")
	signOn, proxied := r.take("--oidc-issuer"), r.take("--public-url https://example.com")
	cluster, move := r.take("HEX_KEY"), r.take("stepwell move")

	_, stop := r.serve(r.take("stepwell serve"), listening)
	r.sh("stepwell doctor", "takes writes", "websockets open")
	admin := r.admin()
	admin.PutApp("shop", r.web.URL)
	r.sh("stepwell backup", "Saved", "Restored")
	stop()
	// hasTheApp waits for a server that must hold what the first one did.
	hasTheApp := func(script, ready string) {
		_, stop := r.serve(script, ready)
		admin.Get("/api/apps/shop")
		admin.HTTP.CloseIdleConnections()
		stop()
	}
	hasTheApp("stepwell serve --data restored", listening)
	hasTheApp(proxied, "Console  "+r.web.URL+"/stepwell/")
	followSignOn(r, signOn)

	onPostgres := func(script string) string {
		return strings.NewReplacer(manualsDatabase, pgtest.Database(r), "HEX_KEY", pgtest.SecretKey).Replace(script)
	}
	hasTheApp(onPostgres(move), listening)
	r.serve(onPostgres(cluster), listening)
	apitest.NewClient(r, r.url(), "").Get("/readyz")
}

// followSignOn goes as far as the provider's door. The sso package tests the rest.
func followSignOn(r *reader, script string) {
	r.web.File("/.well-known/openid-configuration", "application/json", fmt.Sprintf(`{"issuer": %q, "authorization_endpoint": "%[1]s/authorize"}`, r.web.URL))
	_, stop := r.serve(script, listening)
	defer stop()
	r.holds(apitest.NewClient(r, r.url(), "").Do(http.MethodGet, "/signin/oidc", nil).Header.Get("Location"), r.web.URL+"/authorize", "client_id=stepwell")
}
