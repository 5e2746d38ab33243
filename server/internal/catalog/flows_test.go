package catalog_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

var equal, holds = agenttest.Equal, agenttest.Holds

type author struct {
	*agenttest.Lab
	server *nodetest.Server
}

func newAuthor(t *testing.T) author {
	t.Parallel()
	s := nodetest.Start(t)
	return author{agenttest.New(s.Client, "openai"), s}
}

// gives is a workflow whose output is text.
func gives(text string) string {
	return `{"flowKind":"workflow","entry":"x","nodes":[{"id":"x","type":"transform","value":"` + text + `"}]}`
}

// chain is a composite of the flows, each "id" or "id@version".
func chain(refs ...string) string {
	children := make([]string, len(refs))
	for i, ref := range refs {
		id, version, pinned := strings.Cut(ref, "@")
		if children[i] = `{"flowId":"` + id + `"}`; pinned {
			children[i] = `{"flowId":"` + id + `","version":"` + version + `"}`
		}
	}
	return `{"flowKind":"composite","mode":"sequential","flows":[` + strings.Join(children, ",") + `]}`
}

func (a author) create(name, definition string) apitest.Response {
	return a.Do("POST", "/api/flows", `{"name":"`+name+`","definition":`+definition+`}`)
}

func (a author) edit(name, definition string) apitest.Response {
	return a.Do("PUT", "/api/flows/"+name, `{"definition":`+definition+`}`, "If-Match", "*")
}

func (a author) publish(name, version string) apitest.Response {
	return a.Do("POST", "/api/flows/"+name+"/versions", `{"version":"`+version+`"}`)
}

func (a author) release(name, version, definition string) {
	a.T.Helper()
	a.edit(name, definition).Want(200)
	a.publish(name, version).Want(201)
}

func (a author) activate(name, version string) apitest.Response {
	return a.Do("PUT", "/api/flows/"+name+"/active", `{"version":"`+version+`"}`)
}

func (a author) delete(path string) apitest.Response { return a.Do("DELETE", "/api/"+path, nil) }

// refused checks a response's status and what it says, as "path: message" lines after the detail.
func (a author) refused(response apitest.Response, status int, says ...string) {
	a.T.Helper()
	text := response.Want(status).Field("detail").Str
	for _, problem := range response.Field("errors").Array() {
		text += "\n" + problem.Get("path").Str + ": " + problem.Get("message").Str
	}
	holds(a.T, text, says...)
}

func TestADraftIsGuardedByItsETag(t *testing.T) {
	a := newAuthor(t)
	created := a.create("greet", gives("one")).Want(201)
	etag := created.Header.Get("ETag")
	equal(t, created.Field("[id,name,etag,systemManaged,createdBy]").Raw, fmt.Sprintf(`["greet","greet",%q,false,"admin"]`, etag))
	equal(t, a.Get(created.Header.Get("Location")).Header.Get("ETag"), etag)
	a.refused(a.create("greet", gives("two")), 409, "already exists")

	put := func(text string, headers ...string) apitest.Response {
		return a.Do("PUT", "/api/flows/greet", `{"name":"greet","description":"d","definition":`+gives(text)+`}`, headers...)
	}
	a.refused(put("two"), 428, "If-Match")
	second := put("two", "If-Match", `"other", W/`+etag).Want(200).Header.Get("ETag")
	a.refused(put("three", "If-Match", etag), 412, "was changed by admin")
	a.Do("POST", "/api/flows/greet/versions", `{"version":"1.0.0"}`, "If-Match", etag).Want(412)
	a.Do("DELETE", "/api/flows/greet", nil, "If-Match", etag).Want(412)
	a.refused(a.Do("PUT", "/api/flows/greet", `{"name":"other","definition":`+gives("x")+`}`, "If-Match", second), 422, "cannot be renamed")
	a.refused(a.edit("great", gives("x")), 404, `did you mean "greet"?`)
	equal(t, a.Get("/api/flows/greet").Field("definition.nodes.0.value").Str, "two")

	statuses := make([]int, 12)
	var editors sync.WaitGroup
	for i := range statuses {
		editors.Go(func() {
			response, _ := a.Try("PUT", "/api/flows/greet", `{"definition":`+gives(fmt.Sprint(i))+`}`, "If-Match", second)
			statuses[i] = response.Status
		})
	}
	editors.Wait()
	equal(t, a.Get("/api/flows/greet").Field("definition.nodes.0.value").Str, slices.Index(statuses, 200))
	equal(t, slices.Sorted(slices.Values(statuses)), append([]int{200}, slices.Repeat([]int{412}, 11)...))
}

func TestVersionsAreImmutableAndInSemanticOrder(t *testing.T) {
	a := newAuthor(t)
	a.create("greet", gives("draft")).Want(201)
	a.refused(a.Do("POST", "/api/flows/greet/runs", "{}"), 409, "has no active version")
	for _, version := range []string{"1.10.0", "1.2.0", "2.0.0-rc.10", "2.0.0-rc.2"} {
		a.release("greet", version, gives(version))
	}
	a.edit("greet", gives("draft")).Want(200)
	a.refused(a.publish("greet", "1.2.0"), 409, "already has version 1.2.0")
	a.Do("POST", "/api/flows/greet/versions", `{"version":"1.3.0","activate":false}`).Want(201)
	first := a.Get("/api/flows/greet/versions?limit=3")
	equal(t, first.Field("value.#.version").Raw+a.Get(first.Field("nextLink").Str).Field("value.#.[version,active]").Raw,
		`["1.2.0","1.3.0","1.10.0"][["2.0.0-rc.2",true],["2.0.0-rc.10",false]]`)
	a.Run("greet", "").Has("[flowVersion,output]", `["2.0.0-rc.2","2.0.0-rc.2"]`)

	before := a.Get("/api/flows/greet")
	after := a.activate("greet", "1.2.0").Want(200)
	const unmoved = "[definition,etag,hash,latestVersion]"
	equal(t, after.Field(unmoved).Raw+after.Field("[activeVersion,latestVersion]").Raw, before.Field(unmoved).Raw+`["1.2.0","2.0.0-rc.10"]`)
	a.refused(a.activate("greet", "9.0.0"), 404, "has no version")
	a.server.Restart()
	a.Run("greet", "").Has("output", `"1.2.0"`)
	a.Start("greet", `{"version":"1.10.0"}`).Settle().Has("output", `"1.10.0"`)
	a.Start("greet", `{"draft":true}`).Settle().Has("[flowVersion,output]", `["draft"]`)
	equal(t, a.Get("/api/flows/greet/versions/1.2.0").Field("[definition.nodes.0.value,active]").Raw, `["1.2.0",true]`)
	equal(t, a.Get("/api/audit?limit=2").Field("value.#.[action,target]").Raw, `[["flow.activate","greet@1.2.0"],["flow.publish","greet@1.3.0"]]`)
}

func TestMovingANodeKeepsTheHash(t *testing.T) {
	a := newAuthor(t)
	a.Flow("greet", gives("one"))
	moved := a.edit("greet", `{"nodes":[{"position":{"x":40,"y":8},"value":"one","type":"transform","id":"x"}],"entry":"x","flowKind":"workflow"}`).Want(200)
	equal(t, moved.Field("[hash,definition.nodes.0.position.x]").Raw, `[`+moved.Field("activeHash").Raw+`,40]`)
	if changed := a.edit("greet", gives("two")); changed.Field("hash").Str == changed.Field("activeHash").Str {
		t.Error("another value has the same hash")
	}
}

func TestFlowsAreFilteredBeforePaging(t *testing.T) {
	a := newAuthor(t)
	for _, name := range []string{"a_1", "ab1", "c", "d"} {
		a.create(name, gives("x")).Want(201)
	}
	a.create("b", chain("c")).Want(201)
	a.create("e", chain("c")).Want(201)
	first := a.Get("/api/flows?flowKind=composite&limit=1")
	last := a.Get(first.Field("nextLink").Str)
	equal(t, first.Field("value.#.id").Raw+last.Field("[value.#.id,nextLink]").Raw, `["b"][["e"]]`)
	equal(t, a.Get("/api/flows?search=A_").Field("value.#.id").Raw, `["a_1"]`)
}

func TestAPageOfFlowsEndsAtItsCountOrItsBytes(t *testing.T) {
	a := newAuthor(t)
	for i := range 60 {
		a.create(fmt.Sprintf("a%02d", i), gives("x")).Want(201)
	}
	for i := range 4 {
		a.create(fmt.Sprint("b", i), gives(strings.Repeat("x", 3<<20))).Want(201)
	}
	var pages []string
	for next := "/api/flows?limit=50"; next != ""; {
		page := a.Get(next).Want(200)
		pages, next = append(pages, page.Field("[value.0.id,value.#]").Raw), page.Field("nextLink").Str
	}
	equal(t, strings.Join(pages, ""), `["a00",50]["a50",13]["b3",1]`)
}

func TestAFlowInUseCannotBeDeleted(t *testing.T) {
	a := newAuthor(t)
	a.Flow("leaf", `{"flowKind":"workflow","entry":"x","nodes":[{"id":"x","type":"human","inputType":"text","prompt":"Name?"}]}`)
	inUse := func(user string) {
		t.Helper()
		a.refused(a.delete("flows/leaf"), 409, "while "+user+" uses it")
	}
	run := a.Run("leaf", "")
	inUse("run " + run.ID)
	run.Answer("Ada")

	a.Flow("parent", chain("leaf"))
	inUse("flow parent")
	a.edit("parent", gives("x")).Want(200)
	inUse("version 1.0.0 of flow parent")
	a.Flow("top", chain("parent@1.0.0"))
	a.publish("parent", "2.0.0").Want(201)
	inUse("flow top")
	a.delete("flows/top").Want(204)

	a.Agent("clerk", `"tools":["flow:leaf"]`)
	inUse("agent clerk")
	a.Agent("clerk", "")
	a.Put("/api/entries/form", `{"binding":{"kind":"flow","id":"leaf"}}`)
	a.Do("POST", "/api/entries/form/publish", nil).Want(200)
	a.Put("/api/entries/form", `{"binding":{"kind":"flow","id":"parent"}}`)
	inUse("entry form")
	a.delete("entries/form").Want(204)

	a.delete("flows/leaf").Want(204)
	a.Do("GET", "/api/flows/leaf/versions/1.0.0", nil).Want(404)
	a.Do("POST", "/api/flows/leaf/runs", "{}").Want(404)
	run.Settle().Has("output.value", `"Ada"`)
	a.refused(a.activate("parent", "1.0.0"), 422, `definition.flows[0]: there is no flow "leaf"`)
	a.create("leaf", gives("new")).Want(201)
	equal(t, a.Get("/api/flows/leaf/versions").Field("value").Raw, "[]")
}

func TestTabsGetTheActivePageFlowsOfTheirApp(t *testing.T) {
	a := newAuthor(t)
	saves := func(app, action string) string {
		return `{"flowKind":"page","app":"` + app + `","steps":[{"action":"` + action + `"}]}`
	}
	a.PutApp("shop", tabtest.Origin)
	a.Flow("note", saves("shop", "first"))
	a.Flow("elsewhere", saves("bank", "pay"))
	a.create("unpublished", saves("shop", "draft")).Want(201)
	tab := tabtest.Dial(t, a.URL, tabtest.Origin)
	tab.Send(tabtest.Hello("shop", a.PageToken("shop", "ada"), "tab1"))
	next := func(want string) {
		t.Helper()
		var got []string
		for _, flow := range tab.Await(wire.Flows).Flows {
			got = append(got, flow.ID+":"+flow.Steps[0].Action)
		}
		equal(t, got, want)
	}
	next("[note:first]")
	a.release("note", "2.0.0", saves("shop", "second"))
	next("[note:second]")
	a.release("note", "3.0.0", gives("no longer a page flow"))
	next("[]")
	a.activate("note", "1.0.0").Want(200)
	next("[note:first]")
	a.delete("flows/note").Want(204)
	next("[]")
}

func TestTheDocumentDiscriminatesByFlowKind(t *testing.T) {
	document := newAuthor(t).Get("/openapi.json")
	equal(t, document.Field("paths./api/flows.post.requestBody.content.application/json.schema").Raw, `{"$ref":"#/components/schemas/Flow"}`)
	schemas := document.Field("components.schemas")
	equal(t, schemas.Get("Definition.discriminator.[propertyName,mapping.@keys]").Raw, `["flowKind",["composite","direct","orchestration","page","routing","workflow"]]`)
	variant := func(union, name string) gjson.Result {
		return schemas.Get(strings.TrimPrefix(schemas.Get(union+".discriminator.mapping."+name).Str, "#/components/schemas/"))
	}
	equal(t, variant("Definition", "composite").Get("[required,properties.@keys]").Raw,
		`[["flowKind","mode","flows"],["flowKind","flows","inputSchema","mode","timeout","tokenBudget"]]`)
	equal(t, variant("Pattern", "magentic").Get("[required,properties.maximumResets.maximum]").Raw, `[["strategy","manager"],5]`)
	equal(t, variant("Node", "wait").Get("properties.duration.type").Str, "string")
}

func TestEveryProblemOfABodyIsReportedAndNothingChanges(t *testing.T) {
	a := newAuthor(t)
	a.Flow("greet", gives("one"))
	const bad = `{"flowKind":"workflow","entry":"x","participants":["a"],"nodes":[{"id":"x","type":"transform","vaule":1}]}`
	for _, response := range []apitest.Response{a.create("other", bad), a.edit("greet", bad)} {
		a.refused(response, 422, "definition.participants:", "definition.nodes[0].vaule:", `did you mean "value"?`)
	}
	a.refused(a.create("no spaces", gives("x")), 422, "name:")
	a.refused(a.create("team", agenttest.Team(`"strategy":"magentic","manager":"a"`, "a", "b")), 422, "definition.pattern.manager:")
	for _, version := range []string{"1.0", "v2.0.0", "2.0.0+build", ""} {
		a.refused(a.publish("greet", version), 422, "version:")
	}
	a.refused(a.Do("PUT", "/api/agents/clerk", `{"instruction":"x"}`), 422, `did you mean "instructions"?`)
	a.refused(a.Do("PUT", "/api/agents/no%20spaces", `{"instructions":"x"}`), 422, "name:")
	a.refused(a.Do("PUT", "/api/entries/form", `{"fields":[{"name":"a","type":"choice"}]}`), 422, "binding:", "fields[0].options:")
	a.Do("POST", "/api/flows", `{"name":`).Want(400)
	a.Do("PUT", "/api/flows/greet", `[]`, "If-Match", "*").Want(422)
	a.create("huge", gives(strings.Repeat("x", 5<<20))).Want(413)
	equal(t, a.Get("/api/audit?limit=1").Field("value.0.target").Str, "greet@1.0.0")
}
