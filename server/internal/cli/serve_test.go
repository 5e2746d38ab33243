package cli

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

func runWithEnv(t *testing.T, line string, env map[string]string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = Run(t.Context(), Process{Args: strings.Fields(line), Stdout: &out, Stderr: &errs, Getenv: func(name string) string { return env[name] }})
	return status, out.String(), errs.String()
}

func TestBadSettingsAreRefusedWithTheirCause(t *testing.T) {
	busy := nodetest.Start(t).Node.ListenAddr()
	for _, c := range []struct{ line, variable, value, says string }{
		{line: "serve --demo --addr 0.0.0.0:0", says: "--demo needs a loopback"},
		{line: "serve --demo --addr :0", says: "--demo needs a loopback"},
		{line: "serve --demo --public-url https://ops.example", says: "--demo needs a loopback"},
		{line: "serve --addr 8420", says: "write it like 127.0.0.1:8420"},
		{line: "serve --addr " + busy, says: "is in use"},
		{line: "serve --public-url ops.example", says: "is not a public URL"},
		{line: "serve --keep-runs 30m", says: "30m is too short"},
		{line: "serve --otlp-endpoint localhost:4318", says: "such as http://localhost:4318"},
		{line: "serve --oidc-issuer https://login.example --oidc-client-id a", says: "who may enter"},
		{line: "serve --oidc-issuer https://login.example --oidc-client-id a --oidc-role staff=minter", says: "must be VALUE=ROLE"},
		{line: "serve --port 1", says: "see stepwell serve --help"},
		{line: "serve", variable: "STEPWELL_DEMO", value: "maybe", says: `STEPWELL_DEMO: "maybe"`},
		{line: "serve", variable: "STEPWELL_SECRET_KEY", value: "abc", says: "STEPWELL_SECRET_KEY: the secret key must be 64 hex digits"},
		{line: "serve", variable: "STEPWELL_DATA", value: "postgres://u:hunter2@db/x", says: "--data takes a folder"},
		{line: "restore monday.db --data " + t.TempDir(), variable: "STEPWELL_DATABASE", value: "postgres://", says: "unset one of them"},
		{line: "token create", says: `"role" not set`},
		{line: "token create --role root", says: "use viewer, operator"},
		{line: "token create --role minter --app shop", says: `there is no app "shop"`},
	} {
		status, stdout, stderr := runWithEnv(t, c.line, map[string]string{"STEPWELL_ADDR": "127.0.0.1:0", "STEPWELL_DATA": t.TempDir(), c.variable: c.value})
		if status != 1 || stdout != "" || !strings.Contains(stderr, c.says) {
			t.Errorf("%s gave %d, %q and %q; want %q", c.line, status, stdout, stderr, c.says)
		}
	}
}

func TestTokenCreatePrintsOnlyATokenThatARunningServerTakes(t *testing.T) {
	s := nodetest.Start(t, nodetest.SQLite)
	status, stdout, stderr := runWithEnv(t, "token create --role viewer --data "+s.Node.Data, map[string]string{"STEPWELL_DATA": t.TempDir()})
	if status != 0 || stderr != "" || strings.Count(stdout, "\n") != 1 {
		t.Fatalf("got %d, %q and %q", status, stdout, stderr)
	}
	s.As(strings.TrimSpace(stdout)).Get("/api/receipts")
}

func TestALogHoldsNoSignInLinkBesideSingleSignOn(t *testing.T) {
	s := nodetest.Start(t)
	s.Do(http.MethodDelete, "/api/tokens/"+s.Get("/api/tokens").Field("value.0.id").Str, nil).Want(http.StatusNoContent)
	for issuer, want := range map[string]bool{"": true, "https://login.example": false} {
		var out strings.Builder
		s.Node.OIDC.Issuer = issuer
		if err := greet(t.Context(), s.Node, &out); err != nil || strings.Contains(out.String(), "/signin/") != want {
			t.Errorf("with issuer %q it printed %q, %v", issuer, out.String(), err)
		}
	}
}
