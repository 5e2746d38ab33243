package catalog_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/internal/agenttest"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line may still replace it
	_ = flag.Set("rapid.checks", "25")
	m.Run()
}

func TestReferencesMustResolveToBePublished(t *testing.T) {
	a := newAuthor(t)
	a.Agent("clerk", `"tools":["flow:absent"]`)
	a.create("helped", agenttest.Direct("clerk")).Want(201)
	a.Flow("greet", gives("x"))
	a.create("all", chain("great", "helped", "greet@2.0.0", "greet")).Want(201)
	response := a.publish("all", "1.0.0")
	a.refused(response, 422, `definition.flows[0]: there is no flow "great"; did you mean "greet"?`,
		`definition.flows[1]: flow "helped" has no active version`, `definition.flows[2]: flow "greet" has no version "2.0.0"`)
	equal(t, response.Field("errors.#").Int(), 3)
	equal(t, a.Get("/api/flows/all").Field("[activeVersion,latestVersion]").Raw+a.Get("/api/flows/all/versions").Field("value").Raw, "[][]")
	a.refused(a.publish("helped", "1.0.0"), 422, `definition.target: by way of agent clerk: there is no flow "absent"`)
	a.refused(a.Do("POST", "/api/flows/helped/runs", `{"draft":true}`), 422, `there is no flow "absent"`)
}

func TestRecursionIsRefusedWithItsPath(t *testing.T) {
	a := newAuthor(t)
	a.refused(a.create("self", chain("self")), 422, "self -> self")
	a.Do("GET", "/api/flows/self", nil).Want(404)
	a.create("x", chain("y")).Want(201)
	a.refused(a.create("y", chain("x")), 422, "y -> x -> y")

	a.Flow("a", gives("a"))
	a.Flow("b", chain("a"))
	a.Flow("c", chain("b"))
	a.refused(a.edit("a", chain("c")), 422, "definition.flows[0]: is recursive: a -> c -> b -> a")

	a.release("b", "2.0.0", gives("b"))
	a.edit("a", chain("c")).Want(200)
	a.activate("b", "1.0.0").Want(200)
	a.refused(a.publish("a", "2.0.0"), 422, "a -> c -> b -> a")

	a.activate("b", "2.0.0").Want(200)
	a.publish("a", "2.0.0").Want(201)
	a.refused(a.activate("b", "1.0.0"), 422, "b -> a -> c -> b")
	a.Run("a", "").Has("output", `"b"`)

	a.Agent("clerk", "")
	a.Flow("desk", agenttest.Direct("clerk"))
	a.refused(a.Do("PUT", "/api/agents/clerk", `{"instructions":"x","tools":["ask","flow:desk"]}`), 422, "tools[1]: is recursive: agent clerk -> desk -> agent clerk")
	equal(t, a.Get("/api/agents/clerk").Field("generation").Int(), 1)
}

func TestRunsNestEightDeep(t *testing.T) {
	a := newAuthor(t)
	a.Flow("f1", gives("bottom"))
	for n := 2; n <= 8; n++ {
		below := fmt.Sprint("f", n-1)
		a.Flow(fmt.Sprint("f", n), chain(below))
	}
	a.Run("f8", "").Has("output", `"bottom"`)
	a.refused(a.create("f9", chain("f1", "f8")), 422, "definition.flows[1]: would nest runs more than 8 deep: f9 -> f8 -> f7")

	// Each flow is visited once, though there are 100^7 ways down.
	for n := 2; n <= 8; n++ {
		a.release(fmt.Sprint("f", n), "2.0.0", chain(slices.Repeat([]string{fmt.Sprint("f", n-1)}, 100)...))
	}
}

func TestARunKeepsWhatItPinned(t *testing.T) {
	a := newAuthor(t)
	a.Flow("pause", `{"flowKind":"workflow","entry":"x","nodes":[{"id":"x","type":"human","inputType":"text","prompt":"Go?"}]}`)
	a.Flow("child", gives("old"))
	a.Flow("parent", chain("pause", "child"))
	waiting := a.Run("parent", "")
	a.release("child", "2.0.0", gives("new"))
	a.Run("parent", "").Answer("go").Has("output", `"new"`)
	waiting.Answer("go").Has("output", `"old"`)
}

// Whatever is published, rolled back or deleted, every active flow can be pinned whole.
func TestNoSequenceOfChangesBreaksAnActiveFlow(t *testing.T) {
	a := newAuthor(t)
	c, ctx, round := a.server.Node.Catalog, t.Context(), 0
	rapid.Check(t, func(r *rapid.T) {
		round++
		name := rapid.Map(rapid.IntRange(0, 3), func(n int) string { return fmt.Sprint("r", round, "-", n) })
		version := rapid.SampledFrom([]string{"1.0.0", "2.0.0", "3.0.0"})
		ref := rapid.Custom(func(r *rapid.T) string {
			return name.Draw(r, "child") + rapid.SampledFrom([]string{"", "", "@1.0.0"}).Draw(r, "pinned")
		})
		for range 30 {
			id, definition := name.Draw(r, "flow"), gives("x")
			if children := rapid.SliceOfN(ref, 0, 2).Draw(r, "children"); len(children) > 0 {
				definition = chain(children...)
			}
			switch rapid.IntRange(0, 5).Draw(r, "change") {
			case 0:
				a.delete("flows/" + id)
			case 1:
				a.activate(id, version.Draw(r, "version"))
			default:
				if a.create(id, definition).Status != 201 {
					a.edit(id, definition)
				}
				a.publish(id, version.Draw(r, "version"))
			}
			for n := range 4 {
				ref := flows.FlowRef{FlowID: fmt.Sprint("r", round, "-", n)}
				if _, err := c.Pin(ctx, ref); err != nil && !fault.Is(err, fault.NotFound) && !fault.Is(err, fault.Conflict) {
					r.Fatalf("%s: %v", ref, err)
				}
			}
		}
	})
}
