package api_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/internal/modeltest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

const providerKey = "sk-test-0123456789"

// holdsNoKey fails the test if the key is in the answer of a route or in a file of the data folder.
func holdsNoKey(t *testing.T, s *nodetest.Server, routes ...string) {
	t.Helper()
	for _, route := range routes {
		if body := s.Get(route).Body; bytes.Contains(body, []byte(providerKey)) {
			t.Errorf("%s shows the key: %s", route, body)
		}
	}
	files, _ := filepath.Glob(filepath.Join(s.Node.Data, "*.db*"))
	if len(files) == 0 {
		t.Fatal("found no database file")
	}
	for _, file := range files {
		if strings.HasSuffix(file, "-shm") { // closing it would release SQLite's locks
			continue
		}
		if data, _ := os.ReadFile(file); bytes.Contains(data, []byte(providerKey)) {
			t.Errorf("%s holds the key", file)
		}
	}
}

func TestAModelsKeyIsWriteOnlyAndStaysWithItsHost(t *testing.T) {
	s := nodetest.Start(t, nodetest.SQLite)
	provider := modeltest.Start(t, modeltest.InTurn(modeltest.Say("OK"), modeltest.Reply{Status: 401, Text: "wrong key " + providerKey}))
	other := modeltest.Start(t, modeltest.InTurn(modeltest.Say("OK")))
	profile := func(url, more string) string {
		return fmt.Sprintf(`{"provider":"openai","model":"m","baseUrl":"%s/v1"%s}`, url, more)
	}
	s.Do("PUT", "/api/models/main", profile(provider.URL, `,"apiKey":" `+providerKey+`\n"`)).Want(200)
	s.Do("PUT", "/api/models/main", profile(provider.URL, `,"timeout":"1m"`)).Want(200)
	s.Restart()
	if check := s.Do("POST", "/api/models/main/test", nil).Want(200); !check.Field("ok").Bool() || provider.Requests()[0].Header.Get("Authorization") != "Bearer "+providerKey {
		t.Errorf("the kept key was not used: %s", check.Body)
	}
	if check := s.Do("POST", "/api/models/main/test", nil).Want(200); check.Field("ok").Bool() || !strings.HasSuffix(check.Field("error").Str, "wrong key [redacted]") {
		t.Errorf("a refused key gave %s", check.Body)
	}
	holdsNoKey(t, s, "/api/models", "/api/models/main")

	s.Do("PUT", "/api/models/main", profile(other.URL, "")).Want(422)
	if got := s.Do("PUT", "/api/models/main", profile(other.URL, `,"apiKey":""`)).Want(200); got.Field("hasApiKey").Bool() {
		t.Errorf("the key was not removed: %s", got.Body)
	}
	s.Do("POST", "/api/models/main/test", nil).Want(200)
	if sent := other.Requests()[0].Header.Get("Authorization"); sent != "" {
		t.Errorf("the new host got %q", sent)
	}
	s.Do("DELETE", "/api/models/main", nil).Want(204)
	s.Do("POST", "/api/models/main/test", nil).Want(404)
}

func TestTheDefaultModelComesFromTheEnvironment(t *testing.T) {
	provider := modeltest.Start(t, modeltest.InTurn(modeltest.Say("OK")))
	s := nodetest.Start(t, nodetest.SQLite, nodetest.Env(map[string]string{"STEPWELL_MODEL": "m", "ANTHROPIC_API_KEY": providerKey, "ANTHROPIC_BASE_URL": provider.URL}))
	const scripted = `{"provider":"scripted","script":[{"text":"Hi"}]}`
	s.Do("PUT", "/api/models/default", scripted).Want(409)
	s.Do("PUT", "/api/models/a", scripted).Want(200)
	s.Do("PUT", "/api/models/z", scripted).Want(200)
	first := s.Get("/api/models?limit=2")
	if got := first.Field("value.#.source").Raw + s.Get(first.Field("nextLink").Str).Field("value.#.name").Raw; got != `["api","environment"]["z"]` {
		t.Errorf("the list is %s", got)
	}
	if check := s.Do("POST", "/api/models/default/test", nil).Want(200); !check.Field("ok").Bool() || provider.Requests()[0].Provider != "anthropic" {
		t.Errorf("the test gave %s", check.Body)
	}
	holdsNoKey(t, s, "/api/models")
}

func TestAToolsSecretHeadersAreWriteOnlyAndStayWithTheirHost(t *testing.T) {
	s := nodetest.Start(t, nodetest.SQLite)
	s.Do("PUT", "/api/tools/pay", `{"type":"http","url":"http://localhost:1/pay","secretHeaders":{"X-Api-Key":"`+providerKey+`"}}`).Want(200)
	if got := s.Do("PUT", "/api/tools/pay", `{"type":"http","url":"http://localhost:1/v2/pay"}`).Want(200); got.Field("secretHeaderNames").Raw != `["X-Api-Key"]` {
		t.Errorf("the headers were not kept: %s", got.Body)
	}
	s.Do("PUT", "/api/tools/pay", `{"type":"http","url":"http://localhost:2/pay"}`).Want(422)
	if got := s.Get("/api/tools/pay/offer").Field("tools.0.[name,idempotent,approval]").Raw; got != `["pay",false,"agents"]` {
		t.Errorf("the defaults are %s", got)
	}
	holdsNoKey(t, s, "/api/tools", "/api/tools/pay", "/api/toolKeys")
	s.Do("DELETE", "/api/tools/pay", nil).Want(204)
	s.Do("GET", "/api/tools/pay/offer", nil).Want(404)
}

func TestAnInvalidModelOrToolChangesNothing(t *testing.T) {
	s := nodetest.Start(t, nodetest.SQLite)
	for _, c := range [][3]string{
		{"models/m", `{"provider":"openai"}`, "is required"},
		{"models/m", `{"provider":"openai","model":"m","baseUrl":"http://me:pw@localhost"}`, "must not hold a user"},
		{"models/m", `{"provider":"openai","model":"m","baseUrl":"http://localhost/v1/chat/completions"}`, "must end before"},
		{"models/m", `{"provider":"anthropic","model":"m","options":{"tools":[]}}`, "options.tools"},
		{"models/m", `{"provider":"scripted","script":[{}]}`, "needs text, json or calls"},
		{"tools/t", `{"type":"mcp","command":"sh"}`, "unknown field"},
		{"tools/t", `{"type":"http","url":"http://{host}/x"}`, "a fixed host"},
		{"tools/t", `{"type":"http","url":"http://localhost","headers":{"Authorization":"x"}}`, "move it to secretHeaders"},
		{"tools/t", `{"type":"http","url":"http://localhost","inputSchema":{"type":"objekt"}}`, "inputSchema"},
		{"tools/t", `{"type":"wasi","url":"http://localhost"}`, "does not apply"},
		{"tools/t", `{"type":"http","url":"http://localhost","inputSchema":{"type":"object","required":1}}`, "inputSchema.required"},
		{"tools/t", `{"type":"wasi"}`, "is required"},
		{"tools/page", `{"type":"http","url":"http://localhost"}`, "built-in"},
	} {
		if got := s.Do("PUT", "/api/"+c[0], c[1]).Want(422); !bytes.Contains(got.Body, []byte(c[2])) {
			t.Errorf("%s gave %s, want %q", c[1], got.Body, c[2])
		}
	}
	if stored := s.Get("/api/models").Field("value.#").Int() + s.Get("/api/tools").Field("value.#").Int(); stored != 0 {
		t.Errorf("%d were stored", stored)
	}
}
