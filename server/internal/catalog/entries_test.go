package catalog_test

import (
	"testing"

	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/modeltest"
)

const system = "system-direct-agent-clerk"

func (a author) publishEntry(name string) apitest.Response {
	return a.Do("POST", "/api/entries/"+name+"/publish", nil)
}

func (a author) submit(name, input string) apitest.Response {
	return a.Do("POST", "/api/entries/"+name+"/submissions?wait=30s", `{"input":`+input+`}`)
}

func TestOnlyARealChangeMakesAGeneration(t *testing.T) {
	a := newAuthor(t)
	for _, c := range []struct {
		body       string
		generation int
	}{
		{`{"instructions":"Be kind.","outputSchema":{"type":"object","required":["a"]}}`, 1},
		{`{"outputSchema":{"required":["a"], "type":"object"},"model":"default","tools":[],"instructions":"Be kind."}`, 1},
		{`{"instructions":"Be brief."}`, 2},
		{`{"instructions":"Be kind.","outputSchema":{"type":"object","required":["a"]}}`, 3},
	} {
		equal(t, a.Do("PUT", "/api/agents/clerk", c.body).Want(200).Field("generation").Int(), c.generation)
	}
	equal(t, a.Get("/api/agents/clerk?generation=2").Field("[instructions,model]").Raw, `["Be brief.","default"]`)
	equal(t, a.Get("/api/agents").Field("value.#.[name,generation]").Raw, `[["clerk",3]]`)
	a.refused(a.Do("GET", "/api/agents/clerk?generation=4", nil), 404, "its newest is 3")

	a.Flow("desk", agenttest.Direct("clerk"))
	a.refused(a.delete("agents/clerk"), 409, "while flow desk uses it")
	a.delete("flows/desk").Want(204)
	a.delete("agents/clerk").Want(204)
	a.Do("GET", "/api/agents/clerk?generation=1", nil).Want(404)
}

func TestAnEntryRunsItsAgentThroughASystemFlow(t *testing.T) {
	a := newAuthor(t)
	a.Put("/api/entries/help", `{"binding":{"kind":"agent","id":"clerk"}}`)
	a.refused(a.publishEntry("help"), 422, `binding: there is no agent "clerk"`)
	a.Agent("clerk", "", modeltest.Say("Hello"))
	a.refused(a.submit("help", `{"prompt":"Hi"}`), 409, "is not published")
	const publication = "[published,publication.flowId,publication.flowVersion]"
	equal(t, a.publishEntry("help").Want(200).Field(publication).Raw, `[true,"`+system+`","1.0.0"]`)

	a.Put("/api/agents/clerk", `{"instructions":"I am clerk. Second."}`)
	a.Put("/api/agents/clerk", `{"instructions":"I am clerk. Third."}`)
	equal(t, a.Get("/api/entries").Field("value.0."+publication).Raw, `[false,"`+system+`","1.0.0"]`)
	item := a.submit("help", `{"prompt":"Hi"}`).Want(200)
	equal(t, a.Get("/api/flowRuns/"+item.Field("runId").Str).Field("[flowId,flowVersion,flowKind,output]").Raw, `["`+system+`","1.0.0","direct","Hello"]`)
	equal(t, a.publishEntry("help").Field(publication).Raw, `[true,"`+system+`","1.0.2"]`)
	a.publishEntry("help").Want(200)
	a.submit("help", `{"prompt":"Hi"}`).Want(200)

	a.Put("/api/entries/older", `{"binding":{"kind":"agent","id":"clerk","generation":2}}`)
	a.publishEntry("older").Want(200)
	a.submit("older", `{"prompt":"Hi"}`).Want(200)
	a.Run(system, "Hi").Has("flowVersion", `"1.0.2"`)
	sent := a.Sent("clerk")
	equal(t, []string{sent[0].System, sent[1].System, sent[2].System}, []string{"I am clerk.", "I am clerk. Third.", "I am clerk. Second."})

	equal(t, a.Get("/api/flows").Field("value").Raw, "[]")
	equal(t, a.Get("/api/flows?system=true").Field("value.#.[id,systemManaged,activeVersion,definition.target.generation]").Raw, `[["`+system+`",true,"1.0.2",3]]`)
	for _, response := range []apitest.Response{a.create("system-direct-agent-other", gives("x")), a.edit(system, gives("x")),
		a.publish(system, "2.0.0"), a.activate(system, "1.0.0"), a.delete("flows/" + system)} {
		a.refused(response, 409, "managed by Stepwell")
	}

	a.delete("entries/older").Want(204)
	a.refused(a.delete("agents/clerk"), 409, "while entry help uses it")
	a.delete("entries/help").Want(204)
	a.delete("agents/clerk").Want(204)
	a.Do("GET", "/api/flows/"+system, nil).Want(404)
	equal(t, a.Get("/api/workItems/"+item.Field("id").Str).Field("output").Str, "Hello")
}

func TestASubmissionMustFitThePublishedForm(t *testing.T) {
	a := newAuthor(t)
	a.create("echo", gives("${input.size}")).Want(201)
	a.Put("/api/entries/order", `{"binding":{"kind":"flow","id":"echo"},"fields":[{"name":"size","type":"choice","options":["S","L"],"required":true}]}`)
	a.refused(a.publishEntry("order"), 422, "has no active version")
	a.publish("echo", "1.0.0").Want(201)
	a.publishEntry("order").Want(200)
	draft := a.Do("PUT", "/api/entries/order", `{"binding":{"kind":"flow","id":"echo"},"fields":[{"name":"count","type":"integer"}]}`).Want(200)
	equal(t, draft.Field("[published,publication.fields.0.name]").Raw, `[false,"size"]`)

	a.refused(a.submit("order", `{"size":"M","subject":{"user":"root"}}`), 422, "input.size:", "input.subject: is not a known field")
	equal(t, a.submit("order", `{"size":"L"}`).Field("output").Str, "L")
	a.release("echo", "2.0.0", gives("Size ${input.size}"))
	equal(t, a.submit("order", `{"size":"S"}`).Field("output").Str, "Size S")
	equal(t, a.Get("/api/workItems").Field("value.#").Int(), 2)
}
