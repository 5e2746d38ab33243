package console

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/modeltest"
)

// create opens the form for a new thing, from the list in its section.
func create(t *testing.T, tab *browser.Tab, section, noun string) {
	t.Helper()
	press(t, tab, section)
	press(t, tab, "New "+noun)
	tab.WaitUntil(`location.pathname === "/new/` + noun + `" && document.readyState === "complete"`)
}

func waitMarked(tab *browser.Tab, name, typed string) {
	tab.WaitUntil(`document.querySelector(` + browser.Quote(named(name)+"[aria-invalid]") + `).value === ` + browser.Quote(typed))
}

func save(t *testing.T, tab *browser.Tab) {
	t.Helper()
	tab.Run(`window.unsaved = true`)
	press(t, tab, "Save")
	tab.WaitUntil(`!window.unsaved && document.body.innerText.includes("Saved.")`)
}

func wantSecret(t *testing.T, tab *browser.Tab, secret string) {
	t.Helper()
	if strings.Contains(browser.Eval[string](tab, `document.documentElement.outerHTML`), secret) {
		t.Errorf("the page holds %s", secret)
	}
}

func TestAModelAnAgentAndAnEntryAreSetUpAndUsed(t *testing.T) {
	s := server.Start(t)
	provider := modeltest.Start(t, func(req modeltest.Request) modeltest.Reply {
		switch {
		case req.Header.Get("Authorization") != "Bearer key-123":
			return modeltest.Reply{Status: http.StatusUnauthorized, Text: "wrong key"}
		case len(req.Tools) > 0 && req.Last().Role == "user":
			return modeltest.Use(req.Tools[0], `{"question":"Which order?"}`)
		}
		return modeltest.Say(hostile)
	})
	console := browser.Open(t, s.SignInURL)
	press(t, console, "Models")
	console.WaitText("No models yet")
	inspect(t, console, "models-empty")
	create(t, console, "Models", "model")
	fill(t, console, "name", "default")
	fill(t, console, "model", "small")
	fill(t, console, "baseUrl", provider.URL+"/v1")
	fill(t, console, "apiKey", "key-123")
	fill(t, console, "options", "{oops")
	press(t, console, "Save")
	waitMarked(console, "options", "{oops")
	waitMarked(console, "apiKey", "")
	wantSecret(t, console, "key-123")
	inspect(t, console, "model-invalid")
	fill(t, console, "options", `{"seed": 7}`)
	save(t, console)
	press(t, console, "Test connection")
	console.WaitText("The test failed")
	fill(t, console, "apiKey", "key-123")
	save(t, console)
	save(t, console) // which keeps the key
	press(t, console, "Test connection")
	console.WaitText("Connected")
	wantSecret(t, console, "key-123")

	create(t, console, "Models", "model")
	press(t, console, "Scripted")
	fill(t, console, "script", `[{"text": "Hi"}]`)
	fill(t, console, "name", "default")
	press(t, console, "Save")
	waitMarked(console, "name", "default")
	fill(t, console, "name", "canned")
	save(t, console)
	press(t, console, "Models")
	console.WaitUntil(`document.querySelector("tbody tr").innerText.includes("scripted: no real model")`)
	inspect(t, console, "models")

	create(t, console, "Agents", "agent")
	fill(t, console, "name", "helper")
	fill(t, console, "instructions", hostile)
	fill(t, console, "tools", "ask")
	fill(t, console, "maximumSteps", "999")
	press(t, console, "Save")
	waitMarked(console, "maximumSteps", "999")
	fill(t, console, "maximumSteps", "5")
	save(t, console)
	save(t, console)
	if agent := s.Get("/api/agents/helper"); agent.Field("instructions").Str != hostile || agent.Field("generation").Int() != 1 {
		t.Errorf("saving the form as it was shown gave %s", agent.Body)
	}
	inspect(t, console, "agent")

	create(t, console, "Entries", "entry")
	fill(t, console, "name", "help")
	fill(t, console, "title", "Ask the order desk")
	fill(t, console, "binding.id", "helper")
	fill(t, console, "fields[0].name", "problem")
	console.Click(named("fields[0].required"))
	press(t, console, "Add a field")
	fill(t, console, "fields[1].name", "mood")
	choose(t, console, "fields[1].type", "choice")
	press(t, console, "Save")
	waitMarked(console, "fields[1].options", "")
	fill(t, console, "fields[1].options", "calm\ncross")
	save(t, console)
	press(t, console, "Publish")
	console.WaitText("Open the form")
	inspect(t, console, "entry")
	press(t, console, "Open the form")
	choose(t, console, "input.mood", "cross")
	press(t, console, "Send")
	waitMarked(console, "input.problem", "")
	fill(t, console, "input.problem", "It is late")
	inspect(t, console, "entry-form")
	press(t, console, "Send")
	console.WaitText("Which order?")
	fill(t, console, "value", "SO-1002")
	inspect(t, console, "work")
	press(t, console, "Answer")
	console.WaitUntil(`document.querySelector("#answer")`)
	wantNoMarkup(t, console)
}

func TestToolsAppsAndTokensAreManagedAndAudited(t *testing.T) {
	s := server.Start(t)
	console := browser.Open(t, s.SignInURL)
	create(t, console, "Tools", "tool")
	fill(t, console, "name", "lookup")
	fill(t, console, "description", hostile)
	fill(t, console, "url", s.URL+"/healthz")
	fill(t, console, "headers", "Api-Key: open")
	fill(t, console, "secretHeaders", "Authorization: Bearer key-456")
	press(t, console, "Save")
	waitMarked(console, "headers", "Api-Key: open")
	wantSecret(t, console, "key-456")
	fill(t, console, "headers", "Accept: text/plain")
	fill(t, console, "secretHeaders", "Authorization: Bearer key-456")
	console.Click(named("idempotent"))
	save(t, console)
	save(t, console)
	wantSecret(t, console, "key-456")
	if got := s.Get("/api/tools/lookup").Field("[headers,secretHeaderNames,idempotent]").Raw; got != `[{"Accept":"text/plain"},["Authorization"],true]` {
		t.Errorf("the tool has %s", got)
	}
	inspect(t, console, "tool")

	create(t, console, "Tools", "tool")
	press(t, console, "WASI module")
	upload := func(bytes string) {
		console.WaitUntil(`((files) => {
			files.items.add(new File([Uint8Array.from(` + browser.Quote(bytes) + `, (c) => c.charCodeAt(0))], "tool.wasm"));
			return document.querySelector("[name=module]").files = files.files;
		})(new DataTransfer())`)
	}
	upload("not a module")
	fill(t, console, "name", "idle")
	press(t, console, "Save")
	waitMarked(console, "module", "")
	upload("\x00asm\x01\x00\x00\x00\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00\x05\x03\x01\x00\x01\x07\x13\x02\x06memory\x02\x00\x06_start\x00\x00\x0a\x04\x01\x02\x00\x0b")
	save(t, console)
	press(t, console, "Show what it offers")
	console.WaitText("idle (approval: never, idempotent: true)")
	press(t, console, "Delete")
	press(t, console, "Delete")
	console.WaitUntil(`document.querySelectorAll("tbody tr").length === 1`)
	wantNoMarkup(t, console)

	create(t, console, "Apps", "app")
	fill(t, console, "name", "shop")
	fill(t, console, "origins", "https://shop.example\nftp://files")
	press(t, console, "Save")
	waitMarked(console, "origins", "https://shop.example\nftp://files")
	fill(t, console, "origins", "https://shop.example")
	save(t, console)
	press(t, console, "Assistant")
	fill(t, console, "agent", "nobody")
	press(t, console, "Save")
	waitMarked(console, "agent", "nobody")
	s.Do(http.MethodPut, "/api/agents/nobody", `{"instructions":"Help."}`).Want(http.StatusOK)
	save(t, console)
	if agent := s.Get("/api/apps/shop/assistant").Field("agent").Str; agent != "nobody" {
		t.Errorf("the app's assistant is %q", agent)
	}
	inspect(t, console, "app")

	create(t, console, "Tokens", "token")
	fill(t, console, "name", hostile)
	fill(t, console, "expiresIn", "soon")
	press(t, console, "Create")
	waitMarked(console, "expiresIn", "soon")
	fill(t, console, "expiresIn", "1h")
	press(t, console, "Create")
	console.WaitText("Copy it now")
	token := browser.Eval[string](console, `document.querySelector("pre").textContent`)
	s.As(token).Get("/api/apps")
	press(t, console, "Tokens")
	console.WaitText("Only a hash")
	wantNoMarkup(t, console)
	wantSecret(t, console, token)
	inspect(t, console, "tokens")
	press(t, console, "Revoke "+hostile)
	press(t, console, "Revoke")
	console.WaitText("Revoked")
	s.As(token).Do(http.MethodGet, "/api/apps", nil).Want(http.StatusUnauthorized)

	press(t, console, "Audit")
	console.WaitUntil(`document.body.innerText.match(/token.revoke[^]*app.put\s+shop\s+owner[^]*tool.delete\s+idle/)`)
	inspect(t, console, "audit")
}
