package console_test

import (
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

// visitor is signed in to the console.
type visitor struct {
	s      *nodetest.Server
	cookie string
}

func (v visitor) open(path string) apitest.Response {
	return v.s.As("").Do(http.MethodGet, path, nil, "Cookie", v.cookie)
}

// submit posts pairs of name and value.
func (v visitor) submit(path string, pairs ...string) apitest.Response {
	form := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		form.Add(pairs[i], pairs[i+1])
	}
	return v.s.As("").Do(http.MethodPost, path, form.Encode(), "Cookie", v.cookie, "Content-Type", "application/x-www-form-urlencoded")
}

// edit sends an edit with the state that the editor's last answer holds.
func (v visitor) edit(last apitest.Response, op, path, value string) apitest.Response {
	state := regexp.MustCompile(`data-draft="([^"]*)" data-saved="([^"]*)"`).FindStringSubmatch(string(last.Want(http.StatusOK).Body))
	return v.submit("/design/edits", "draft", html.UnescapeString(state[1]), "saved", html.UnescapeString(state[2]), "op", op, "path", path, "value", value)
}

const echo = `{"flowKind": "workflow", "entry": "a", "nodes": [{"id": "a", "type": "transform", "value": "${input}"}], "inputSchema": {
	"type": "object", "required": ["id", "ship"], "properties": {"id": {"type": "integer", "minimum": 1}, "note": {"type": "string"}, "size": {"enum": [1, "1"]},
	"tags": {"type": "array", "items": {"type": "string"}}, "extra": {}, "ship": {"type": "object", "properties": {"fast": {"type": "boolean"}}}}}}`

func authoringServer(t *testing.T) (*agenttest.Lab, visitor) {
	s := nodetest.Start(t)
	lab := agenttest.New(s.Client, "openai")
	lab.Flow("echo", echo)
	return lab, visitor{s, cookieOf(s, "editor")}
}

func TestTheRunFormGivesEachValueItsType(t *testing.T) {
	lab, v := authoringServer(t)
	form := []string{"key", "k", "input.id", " 9007199254740991 ", "input.note", "12\r\nmore", "input.size", `"1"`, "input.tags", "a\r\n\r\n b ", "input.ship.fast", "false"}
	run := v.submit("/flows/echo/run", form...).Want(http.StatusSeeOther).Header.Get("Location")
	agenttest.Equal(t, v.submit("/flows/echo/run", form...).Header.Get("Location"), run)
	agenttest.Equal(t, lab.Get("/api/flowRuns/"+strings.TrimPrefix(run, "/runs/")).Field("input.[id,note,size,tags,ship,extra]").Raw,
		`[9007199254740991,"12\nmore","1",["a","b"],{"fast":false}]`)

	for _, bad := range [][2]string{{"input.id", "0"}, {"input.id", "1,5"}, {"input.extra", "{oops"}, {"subject.user", "ada"}} {
		page := string(v.submit("/flows/echo/run", bad[0], bad[1], "input.id", "1").Want(http.StatusUnprocessableEntity).Body)
		if strings.Count(page, "aria-invalid") != 1 || !strings.Contains(page, bad[1]) {
			t.Errorf("%v is not kept and marked in\n%s", bad, page)
		}
	}
	visitor{v.s, cookieOf(v.s, "operator")}.submit("/flows/echo/run", "version", "draft", "input.id", "1").Want(http.StatusForbidden)
	agenttest.Equal(t, lab.Get("/api/flowRuns").Field("value.#"), 1)
}

func TestOnlyTheDraftThatWasShownIsPublishedOrDeleted(t *testing.T) {
	lab, v := authoringServer(t)
	shown := lab.Get("/api/flows/echo").Field("etag").Str
	v.edit(v.edit(v.open("/flows/echo/edit"), "set", "description", "Changed"), "save", "", "")
	agenttest.Holds(t, string(v.submit("/flows/echo/publish", "version", "2.0.0", "etag", shown).Want(http.StatusPreconditionFailed).Body), "description: Changed", `value="2.0.0"`)
	v.submit("/flows/echo/delete", "etag", shown).Want(http.StatusPreconditionFailed)
	agenttest.Equal(t, lab.Get("/api/flows/echo").Field("latestVersion"), "1.0.0")
}

func TestTheEditorWritesOnlyToItsOwnFlow(t *testing.T) {
	lab, v := authoringServer(t)
	lab.Flow("other", echo)
	mine := v.edit(v.open("/flows/echo/edit"), "set", "description", "Mine")
	agenttest.Holds(t, string(v.edit(v.edit(mine, "set", "name", "other"), "save", "", "").Body), "cannot be renamed")

	lab.Do(http.MethodDelete, "/api/flows/echo", nil).Want(http.StatusNoContent)
	refused := v.edit(mine, "save", "", "")
	agenttest.Holds(t, string(refused.Body), "someone has deleted this flow")
	v.edit(refused, "save", "", "")
	agenttest.Equal(t, lab.Get("/api/flows").Field("value.#.description").Raw, `["Mine","The other flow."]`)
}

func TestStepsAreOfferedAfterTheTabHasGone(t *testing.T) {
	_, v := authoringServer(t)
	v.s.PutApp("shop", tabtest.Origin)
	tab := tabtest.Connect(t, v.s.URL, "shop", v.s.PageToken("shop", "ada"), "t", "save_note")
	offered := func() bool {
		return strings.Contains(string(v.edit(v.open("/design/new?name=p&kind=page"), "set", "definition.app", "shop").Body), `data-value="save_note"`)
	}
	apitest.Eventually(t, "the action is offered", offered)
	_ = tab.Conn.CloseNow()
	apitest.Eventually(t, "the tab has gone", func() bool { return v.s.Get("/api/pages").Field("value.#").Int() == 0 })
	agenttest.Equal(t, offered(), true)
}

func TestSystemFlowsAreHiddenAndCannotBeChanged(t *testing.T) {
	const system = "system-direct-agent-helper"
	lab, v := authoringServer(t)
	lab.Agent("helper", "")
	lab.Put("/api/entries/help", `{"binding": {"kind": "agent", "id": "helper"}}`)
	lab.Do(http.MethodPost, "/api/entries/help/publish", nil).Want(http.StatusOK)

	picker := string(v.edit(v.open("/design/new?name=all&kind=composite"), "add", "definition.flows", "").Body)
	for _, page := range []string{picker, string(v.open("/flows").Body)} {
		if !strings.Contains(page, ">echo<") || strings.Contains(page, system) {
			t.Errorf("want echo and no system flow in\n%s", page)
		}
	}
	agenttest.Holds(t, string(v.open("/flows?system=true").Body), system)
	if page := string(v.open("/flows/" + system).Want(http.StatusOK).Body); strings.Contains(page, "/edit") || strings.Contains(page, "/delete") {
		t.Error("the page offers to change it")
	}
	v.open("/flows/" + system + "/edit").Want(http.StatusConflict)
	for _, change := range []string{"/publish", "/activate", "/delete"} {
		v.submit("/flows/"+system+change, "version", "9.0.0").Want(http.StatusConflict)
	}
}
