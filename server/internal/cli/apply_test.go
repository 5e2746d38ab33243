package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

// shop has every kind, each before what it depends on.
const shop = `
kind: Entry
name: help
binding: { kind: agent, id: clerk }
---
kind: Flow
name: outer
definition: { flowKind: direct, target: { kind: agent, id: clerk } }
---
kind: Agent
name: clerk
instructions: |
  Be <brief> & kind.
    Say "no" when: unsure # really
model: offline
tools: [flow:inner, stock]
---
kind: Flow
name: inner
version: 1.2.0
definition:
  flowKind: workflow
  entry: a
  nodes:
    - { id: a, type: fail, message: "no", position: { x: 1, y: 2.5 } }
    - { id: b, type: transform, value: { on: yes, price: 1.10, id: 12345678901234567890, ok: true, zip: "01234" } }
  edges:
    - from: a
      to: b
      on: failure # a key, not a boolean
---
kind: Tool
name: stock
type: http
url: https://stock.example.com/{sku}
method: GET
---
kind: Model
name: offline
provider: scripted
script: [{ text: Hello }]
---
kind: App
name: shop
origins: [https://shop.example.com/]
`

func emptyServer(t *testing.T) terminal { return terminal{nodetest.Start(t), t} }

func (term terminal) publish(text string) transcript {
	return term.enter(text, "apply", "--publish", "-")
}

func (term terminal) export(selectors ...string) string {
	return term.enter("", append([]string{"export"}, selectors...)...).want(0).stdout
}

func (got transcript) prints(lines ...string) {
	got.t.Helper()
	if diff := cmp.Diff(lines, strings.Split(strings.TrimSpace(got.stdout+got.stderr), "\n")); diff != "" {
		got.t.Error(diff)
	}
}

// changes reports the lines that are not "unchanged".
func (got transcript) changes(lines ...string) {
	got.t.Helper()
	got.want(0)
	got.stdout = regexp.MustCompile(`(?m)^.*: unchanged\n`).ReplaceAllString(got.stdout, "")
	if lines == nil {
		lines = []string{""}
	}
	got.prints(lines...)
}

func writeFiles(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestApplyFollowsDependenciesAndChangesOnlyWhatDiffers(t *testing.T) {
	term := emptyServer(t)
	term.enter(shop, "apply", "--publish", "--dry-run", "-").want(0, "flow inner: created, published 1.2.0", "nothing was changed")
	term.publish("\ufeff"+strings.ReplaceAll(shop, "\n", "\r\n")).changes("app shop: created", "model offline: created", "tool stock: created",
		"flow inner: created, published 1.2.0", "agent clerk: created", "flow outer: created, published 1.0.0", "entry help: created, published")
	term.publish(shop).changes()
	term.enter("", "run", "outer", "--input", `{"prompt": "Hi"}`).want(0, "Hello")

	term.publish(strings.Replace(shop, "x: 1,", "x: 90,", 1)).changes("flow inner: updated")
	edited := strings.NewReplacer("brief", "short", "name: outer", "name: outer\ndescription: New", "1.2.0", "1.10.0", "ok: true", "ok: false").Replace(shop)
	term.enter(edited, "apply", "-").changes("flow inner: updated", "agent clerk: updated", "flow outer: updated",
		"Flows and entries were saved as drafts; add --publish to put them to use.")
	term.publish(edited).changes("flow inner: published 1.10.0", "flow outer: published 1.0.1", "entry help: published")
	term.publish(shop).changes("flow inner: updated, activated 1.2.0", "agent clerk: updated", "flow outer: updated, published 1.0.2", "entry help: published")
}

func TestValidateGivesEveryProblemItsFileLineColumnAndFix(t *testing.T) {
	writeFiles(t, map[string]string{
		"ops/a.yaml":        strings.NewReplacer("to: b", "to: bb", "1.2.0", "1.10", "method:", "methd:", "stock]", "flow:outer]").Replace(shop),
		"ops/more/b.json":   "[\n  {\"kind\": \"App\", \"name\": \"shop\", \"origins\": [\"https://a.example.com\"]},\n  {\"kind\": \"Flows\"}\n]",
		"ops/.hidden/c.yml": "not: [read",
		"ops/notes.txt":     "not read",
	})
	terminal{&nodetest.Server{}, t}.enter("", "validate", "ops", "ops/a.yaml", "missing.yaml").want(1).prints(
		"missing.yaml: cannot be read: no such file or directory",
		"ops/a.yaml:8:33: definition.target: is recursive: agent clerk -> flow outer -> agent clerk; remove one of these references",
		`ops/a.yaml:20:1: version: "1.10" is not a version; write three numbers like 1.10.0, or a pre-release like 2.0.0-rc.1`,
		`ops/a.yaml:29:7: definition.edges[0].to: there is no node "bb"; did you mean "b"?`,
		`ops/a.yaml:36:1: methd: is not a known field; did you mean "method"?`,
		"ops/more/b.json:2:19: name: app shop is defined already at ops/a.yaml:44:1; keep one",
		`ops/more/b.json:3:4: kind: must be one of App, Model, Tool, Agent, Flow, Entry, Trigger, Webhook; did you mean "Flow"?`,
		"7 problems")
}

func TestAnApplyWithAProblemChangesNothing(t *testing.T) {
	term := emptyServer(t)
	term.publish(shop).want(0)
	term.enter("{kind: Flow, name: idle, definition: {flowKind: composite, mode: sequential, flows: [{flowId: inner}]}}", "apply", "-").want(0)
	before, edited := term.export(), strings.Replace(shop, "shop.example", "new.example", 1)
	for _, c := range [][3]string{
		{"provider: scripted", "provider: openai", "-:38:1: model: is required"},
		{"flow:inner", "flow:iner", `-:16:9: tools[0]: flow iner is neither in these files nor on the server; did you mean "inner"?`},
		{"flow:inner", "flow:inner@9.0.0", "flow inner@9.0.0 is neither"},
		{"flow:inner", "flow:idle", "flow idle has no active version"},
		{"id: clerk } }", "id: clerk, generation: 2 } }", "agent clerk@2 does not exist; the newest generation is 1"},
		{"ok: true", "ok: false", "-:20:1: version: 1.2.0 is published already with other content, and a version never changes; write 1.2.1"},
		{"name: outer", "name: system-outer", "kept for the flows that Stepwell manages"},
	} {
		term.publish(strings.Replace(edited, c[0], c[1], 1)).want(1, c[2], "nothing was changed")
	}
	term.enter(strings.Replace(edited, "brief", "short", 1), "apply", "-", "--token", term.NewToken("editor")).want(1, "app shop: this needs the admin role", "nothing was changed")
	// Only the server finds these, after it has made the changes that come before them.
	for late, says := range map[string]string{
		"{kind: Trigger, name: nightly, type: cron, cron: '@daily', flow: {flowId: outer}, subject: {app: nowhere, user: ada}}": "nowhere",
		"{kind: App, name: other, origins: [https://other.example.com], agentFlows: [absent]}":                                  `-:47:77: agentFlows[0]: there is no flow "absent"`,
		"{kind: App, name: other, origins: [https://other.example.com], assistant: {agent: absent}}":                            "-:47:76: assistant.agent: ",
	} {
		term.publish(strings.Replace(edited, "brief", "short", 1)+"---\n"+late).want(1, says, "nothing was changed")
	}
	if diff := cmp.Diff(before, term.export()); diff != "" {
		t.Error(diff)
	}
}

func TestAnExportAppliesToAnEmptyServerAndHoldsNoKeys(t *testing.T) {
	term := emptyServer(t)
	term.publish(shop + `---
{kind: Model, name: real, provider: openai, model: m, apiKey: hunter2}
---
{kind: Tool, name: crm, type: mcp, url: "https://crm.example.com", secretHeaders: {Authorization: hunter3}}
---
{kind: Flow, name: pinned, definition: {flowKind: composite, mode: sequential, flows: [{flowId: inner, version: 1.2.0}]}}
`).want(0)
	newer := strings.NewReplacer("1.2.0", "2.0.0", "ok: true", "ok: false").Replace(shop)
	term.publish(newer).want(0)
	term.enter(strings.Replace(newer, "ok: false", "ok: unpublished", 1), "apply", "-").want(0)

	exported := term.enter("", "export").want(0, "model real: its apiKey is left out", "secretHeaders are left out: Authorization", "the draft has changes that are left out")
	if found := regexp.MustCompile(`hunter|unpublished|system-`).FindString(exported.stdout + exported.stderr); found != "" {
		t.Errorf("the export holds %q", found)
	}
	other := emptyServer(t)
	other.publish(exported.stdout).want(0, "flow inner@1.2.0: published", "flow inner: created, published 2.0.0")
	other.publish(exported.stdout).changes()
	if diff := cmp.Diff(exported.stdout, other.export()); diff != "" {
		t.Error(diff)
	}
	const value = `{"on":"yes","price":1.10,"id":12345678901234567890,"ok":true,"zip":"01234"}`
	if got := other.Get("/api/flows/inner/versions/1.2.0").Field("definition.[nodes.1.value,edges.0.on]").Raw; got != `[`+value+`,"failure"]` {
		t.Errorf("the pinned version became %s", got)
	}
	if got := other.Get("/api/agents/clerk").Field("instructions").Str; got != "Be <brief> & kind.\n  Say \"no\" when: unsure # really\n" {
		t.Errorf("the instructions became %q", got)
	}

	term.publish(exported.stdout).changes("flow inner: updated")
	if !term.Get("/api/models/real").Field("hasApiKey").Bool() {
		t.Error("applying an export removed a key")
	}
	if got := term.export("app", "Entry/help"); strings.Count(got, "\nname: ") != 2 {
		t.Errorf("two were selected, and the export is:\n%s", got)
	}
	term.enter("", "export", "flow/nope").want(1, "there is no flow nope")
	term.enter("", "export", "flows").want(1, `did you mean "Flow"?`)
}

func TestAnOlderVersionIsAddedWithoutDisturbingTheCurrentOne(t *testing.T) {
	term := emptyServer(t)
	version := func(v string) string {
		return fmt.Sprintf("---\n{kind: Flow, name: f, version: %s, definition: {flowKind: workflow, entry: a, nodes: [{id: a, type: transform, value: %[1]s}]}}\n", v)
	}
	term.publish(version("2.0.0")).want(0)
	term.publish(version("1.0.0") + version("2.0.0")).changes("flow f@1.0.0: published")
	if got := term.Get("/api/flows/f").Field("[activeVersion,definition.nodes.0.value]").Raw; got != `["2.0.0","2.0.0"]` {
		t.Errorf("the active version and the draft are %s", got)
	}
	term.publish(version("2.0.0")+version("2.0.0")).want(1, "flow f@2.0.0 is defined already")
}

// module is the smallest WASI command: one memory, and a _start that does nothing.
const module = "\x00asm\x01\x00\x00\x00\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00\x05\x03\x01\x00\x01" +
	"\x07\x13\x02\x06memory\x02\x00\x06_start\x00\x00\x0a\x04\x01\x02\x00\x0b"

func TestAnExportedFolderHoldsModulesAndAnAppsSettings(t *testing.T) {
	const pinned = "---\n{kind: Flow, name: pinned, definition: {flowKind: composite, mode: sequential, flows: [{flowId: inner, version: 1.2.0}]}}"
	writeFiles(t, map[string]string{
		"in/idle.wasm": module,
		"in/idle.yaml": "{kind: Tool, name: idle, type: wasi, moduleFile: idle.wasm}",
		"in/shop.yaml": shop + "agentFlows: [outer, inner]\nassistant: {entry: help, messagesPerMinute: 5}\n" + pinned,
	})
	term, other := emptyServer(t), emptyServer(t)
	term.enter("", "apply", "--publish", "in").want(0, "app shop: created, agentFlows set, assistant set")
	term.publish(strings.Replace(shop, "1.2.0", "2.0.0", 1)).changes("flow inner: published 2.0.0")
	term.enter("", "export", "--dir", "out").changes()
	term.enter("", "export", "--dir", "out").want(1, "out is not empty")

	other.enter("", "apply", "--publish", "out").want(0, "flow inner@1.2.0: published")
	other.enter("", "apply", "--publish", "out").changes()
	for _, path := range []string{"/api/tools/idle/module", "/api/apps/shop/agent-flows", "/api/apps/shop/assistant"} {
		if diff := cmp.Diff(string(term.Get(path).Body), string(other.Get(path).Body)); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
	}
	if diff := cmp.Diff(term.export(), other.export()); diff != "" || !strings.Contains(term.export(), "messagesPerMinute: 5") {
		t.Errorf("%s in %s", diff, term.export())
	}
	other.publish(shop+"agentFlows: []").want(0, "app shop: agentFlows set")
}

func TestAModuleIsReadBesideItsFile(t *testing.T) {
	writeFiles(t, map[string]string{
		"tools/idle.wasm": module,
		"tools/idle.yaml": "{kind: Tool, name: idle, type: wasi, moduleFile: ./idle.wasm}",
		"wrong.yaml":      "{kind: Tool, name: idle, type: wasi, moduleFile: wrong.yaml}",
	})
	term := emptyServer(t)
	term.publish("{kind: Tool, name: idle, type: wasi}").want(1, "moduleFile: is required")
	term.enter("", "apply", "wrong.yaml").want(1, `wrong.yaml:1:38: moduleFile: "wrong.yaml" is not a WebAssembly module`)
	term.enter("", "apply", "tools").changes("tool idle: created")
	term.enter("", "apply", "tools").changes()
	term.publish(term.enter("", "export").want(0, "add moduleFile").stdout).changes()
}

func TestTheDemoLoadsTheExamplesAndKeepsEdits(t *testing.T) {
	term := terminal{nodetest.Start(t, nodetest.Demo), t}
	term.enter("", "apply", "--publish", "../../../flows/examples").changes()
	order := term.enter("2\n", "run", "price-order", "--interactive", "--input", `{"lines": [{"quantity": 100, "cents": 1250}, {"quantity": 1, "cents": 499}]}`).want(0)
	if got, _ := json.Marshal(json.RawMessage(order.stdout)); string(got) != `{"cents":[125000,499],"discount":"5%"}` {
		t.Errorf("the order is priced as %s", got)
	}
	term.Do("POST", "/api/entries/quote/submissions", `{"input": {"quantity": 2, "cents": 5}}`).Want(202)

	term.enter(strings.NewReplacer("in cents.", "in pence.", "Get a quote", "Ask", "Write a release", "Sing a release").Replace(term.export()), "apply", "-").
		want(0, "flow price-line: updated", "entry quote: updated", "agent note-writer: updated")
	state := func() string {
		return string(term.Get("/api/flows").Body) + string(term.Get("/api/agents").Body) + string(term.Get("/api/entries").Body) + string(term.Get("/api/models").Body)
	}
	before := state()
	term.Restart()
	if diff := cmp.Diff(before, state()); diff != "" {
		t.Error(diff)
	}
}
