package flows_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/internal/limittest"
)

func nodeID(i int) string {
	if i == 0 {
		return "a"
	}
	return fmt.Sprint("n", i)
}

// chain is a workflow of n nodes in a row, each reading the one before.
func chain(n int) string {
	return workflow(
		list(n, func(i int) string {
			if i == 0 {
				return transform("a", "${input}")
			}
			return transform(nodeID(i), "${nodes."+nodeID(i-1)+".output + 1}")
		}),
		list(n-1, func(i int) string { return edge(nodeID(i), nodeID(i+1)) }))
}

// refusal is the one problem of a text, if it has any.
func refusal[T any](t *testing.T, text string) error {
	problems := decode[T](text)
	if len(problems) > 1 {
		t.Errorf("one cause gave %d problems: %.500v", len(problems), problems)
	}
	return limittest.ErrorIf(problems != nil, problems.Error())
}

func TestLimitsOfAFlow(t *testing.T) {
	pad, many := limittest.Pad, limittest.List
	value := func(raw string) string { return workflow(`{"id":"a","type":"transform","value":`+raw+`}`, "") }
	for _, c := range []struct {
		limit string
		text  func(n int) string
		says  string
	}{
		{"Definitions: One flow, agent or entry", func(n int) string { return pad(n, value(`"…"`)) }, "is larger than 4 MiB"},
		{"Definitions: Nesting", func(n int) string { return value(limittest.Nested(n - 3)) }, "nests more than 64 levels"},
		{"Definitions: A name or node id", func(n int) string {
			return `{"flowKind":"direct","target":{"kind":"agent","id":"` + pad(n, "…") + `"}}`
		}, "is not a name"},
		{"Definitions: A description", func(n int) string { return value(`1,"description":"` + limittest.Letters(n) + `"`) }, "has 4001 characters"},
		{"Definitions: A JSON Schema", func(n int) string { return `{` + direct + `,"inputSchema":` + pad(n, `{"title":"…"}`) + `}` }, "is larger than 256 KiB"},
		{"Definitions: Nodes of a workflow", chain, "nodes: has 2001 items, and the limit is 2000"},
		{"Definitions: Edges of a workflow", func(n int) string {
			return workflow(list(201, func(i int) string { return transform(nodeID(i), "1") }), list(n, func(i int) string {
				if i < 200 {
					return edge("a", nodeID(i+1))
				}
				return edge(nodeID(i/100), nodeID(101+i%100))
			}))
		}, "edges: has 10001 items"},
		{"Definitions: Destinations of a routing flow", func(n int) string {
			return `{"flowKind":"routing","strategy":"llm","destinations":[` + many(n, `{"target":{"kind":"flow","id":"f"}}`) + `]}`
		}, "has 201 items"},
		{"Definitions: Children of a composite", func(n int) string {
			return `{"flowKind":"composite","mode":"concurrent","flows":[` + many(n, `{"flowId":"f"}`) + `]}`
		}, "has 101 items"},
		{"Definitions: Participants of an orchestration", func(n int) string {
			return `{"flowKind":"orchestration","pattern":{"strategy":"sequential"},"participants":[` + many(n, `"a#"`) + `]}`
		}, "has 17 items"},
		{"Expressions: One expression", func(n int) string { return value(`"${'` + limittest.Letters(n-2) + `'}"`) }, "8192"},
		{"Expressions: Nesting", func(n int) string { return value(`"${` + limittest.Nested(n) + `}"`) }, "64"},
		{"Expressions: Expressions in one definition", func(n int) string { return value(`"` + strings.Repeat("${1}", n) + `"`) }, "is past the limit of 16000 expressions"},
		{"Expressions: Their text", func(n int) string {
			return value(`"` + strings.Repeat("${"+pad(4096, "'…'")+"}", n/4096) + strings.Repeat("${1}", n%4096) + `"`)
		}, "or 512 KiB of them"},
	} {
		limittest.Refuses(t, c.limit, c.says, func(n int) error { return refusal[flows.Definition](t, c.text(n)) })
	}
}

func TestLimitsOfAgentsAndEntries(t *testing.T) {
	agent := func(fields string) error { return refusal[flows.AgentSpec](t, "{"+fields+"}") }
	limittest.Refuses(t, "Definitions: An agent's tools", "tools: has 129 items", func(n int) error {
		return agent(`"instructions":"x","tools":[` + limittest.List(n, `"t#"`) + `]`)
	})
	limittest.Refuses(t, "Definitions: An agent's instructions", "instructions: has 200001 characters", func(n int) error {
		return agent(`"instructions":"` + limittest.Letters(n) + `"`)
	})
	limittest.Refuses(t, "Definitions: An agent's maximumSteps", "200", func(n int) error { return agent(fmt.Sprint(`"instructions":"x","maximumSteps":`, n)) })
	limittest.Refuses(t, "Definitions: An entry's fields", "fields: has 101 items", func(n int) error {
		return refusal[flows.Entry](t, `{"binding":{"kind":"agent","id":"a"},"fields":[`+limittest.List(n, `{"type":"text","name":"f#"}`)+`]}`)
	})
}

func TestCheckingAValueTakesOnlySoMuchWork(t *testing.T) {
	// Each item is one check, and each of its alternatives another.
	schema := []byte(`{"items":{"anyOf":[` + limittest.List(9, `{"type":"number"}`) + `]}}`)
	limittest.RefusesNear(t, "Runs: Checking a value against a schema", "more than 1000000 checks", func(n int) error {
		problems := flows.CheckValue(schema, []byte("["+limittest.List(n/10, "#")+"]"))
		return limittest.ErrorIf(problems != nil, problems.Error())
	})
	expect(t, flows.CheckValue(schema, []byte("[1]")))
}

func TestAHostedPageFlowHasThePagesLimitOfSteps(t *testing.T) {
	steps := func(n int) string {
		return `{"flowKind":"page","app":"a","steps":[` + limittest.List(n, `{"action":"x"}`) + `]}`
	}
	limit := limittest.Number(t, "Page: Steps of a flow, nested ones included")
	expect(t, decode[flows.Definition](steps(limit)))
	expect(t, decode[flows.Definition](steps(limit+1)), "steps: has 501 steps")
}

func TestTheListOfProblemsIsBounded(t *testing.T) {
	limittest.Keeps(t, "Definitions: Problems reported at once", func(n int) int {
		got := decode[flows.Definition](`{` + direct + `,` + limittest.List(n, limittest.Pad(600, `"#…":1`)) + `}`)
		if len(got.Error()) > 30_000 {
			t.Errorf("the problems take %d bytes", len(got.Error()))
		}
		return len(got)
	})
}

func BenchmarkDecodeWorkflow(b *testing.B) {
	for _, n := range []int{20, 200, 2000} {
		text := chain(n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if problems := decode[flows.Definition](text); problems != nil {
					b.Fatal(problems)
				}
			}
		})
	}
}
