package flows_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/expr"
	"github.com/stepwell-run/stepwell/flows/page"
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

func TestEachLimitHoldsJustUnderAndJustOver(t *testing.T) {
	pad := func(n int, before, after string) string {
		return before + strings.Repeat("x", n-len(before)-len(after)) + after
	}
	value := func(raw string) string { return workflow(`{"id":"a","type":"transform","value":`+raw+`}`, "") }
	for _, c := range []struct {
		name    string
		limit   int
		text    func(n int) string
		refusal string
	}{
		{"bytes", flows.MaxDefinitionBytes, func(n int) string {
			before, after, _ := strings.Cut(value(`"@"`), "@")
			return pad(n, before, after)
		}, "is larger than 4 MiB"},
		{"depth", flows.MaxDepth, func(n int) string { return value(strings.Repeat("[", n-3) + strings.Repeat("]", n-3)) }, "nests more than 64 levels"},
		{"nodes", 2000, chain, "nodes: has 2001 items, and the limit is 2000"},
		{"edges", 10_000, func(n int) string {
			return workflow(list(201, func(i int) string { return transform(nodeID(i), "1") }), list(n, func(i int) string {
				if i < 200 {
					return edge("a", nodeID(i+1))
				}
				return edge(nodeID(i/100), nodeID(101+i%100))
			}))
		}, "edges: has 10001 items"},
		{"expressions", flows.MaxExpressions, func(n int) string { return value(`"` + strings.Repeat("${1}", n) + `"`) }, "is past the limit of 16000 expressions"},
		{"bytes of expressions", flows.MaxExpressionBytes, func(n int) string {
			return value(`"` + strings.Repeat("${"+pad(4096, "'", "'")+"}", n/4096) + strings.Repeat("${1}", n%4096) + `"`)
		}, "or 512 KiB of them"},
		{"one expression", expr.MaxLength, func(n int) string { return value(`"${` + pad(n, "'", "'") + `}"`) }, "8192"},
		{"schema", flows.MaxSchemaBytes, func(n int) string { return `{` + direct + `,"inputSchema":` + pad(n, `{"title":"`, `"}`) + `}` }, "is larger than 256 KiB"},
		{"name", 64, func(n int) string {
			return `{"flowKind":"direct","target":{"kind":"agent","id":"` + pad(n, "", "") + `"}}`
		}, "is not a name"},
		{"description", 4000, func(n int) string { return value(`1,"description":"` + strings.Repeat("é", n) + `"`) }, "has 4001 characters"},
		{"participants", 16, func(n int) string {
			return `{"flowKind":"orchestration","pattern":{"strategy":"sequential"},"participants":[` + list(n, func(i int) string { return `"` + nodeID(i) + `"` }) + `]}`
		}, "has 17 items"},
		{"children", 100, func(n int) string {
			return `{"flowKind":"composite","mode":"concurrent","flows":[` + list(n, func(int) string { return `{"flowId":"f"}` }) + `]}`
		}, "has 101 items"},
		{"destinations", 200, func(n int) string {
			return `{"flowKind":"routing","strategy":"llm","destinations":[` + list(n, func(int) string { return `{"target":{"kind":"flow","id":"f"}}` }) + `]}`
		}, "has 201 items"},
		{"page steps", page.MaxSteps, func(n int) string {
			return `{"flowKind":"page","app":"a","steps":[` + list(n, func(int) string { return `{"action":"x"}` }) + `]}`
		}, "has 501 steps"},
	} {
		t.Run(c.name, func(t *testing.T) {
			expect(t, decode[flows.Definition](c.text(c.limit)))
			if got := decode[flows.Definition](c.text(c.limit + 1)); len(got) != 1 || !strings.Contains(got.Error(), c.refusal) {
				t.Errorf("one over the limit gives %.500v, want only %q", got, c.refusal)
			}
		})
	}
}

func TestTheLimitsOfAgentsAndEntries(t *testing.T) {
	for refusal, c := range map[string]struct {
		limit int
		check func(n int) flows.Problems
	}{
		"tools: has 129 items": {128, func(n int) flows.Problems {
			return decode[flows.AgentSpec](`{"instructions":"x","tools":[` + list(n, func(i int) string { return `"` + nodeID(i) + `"` }) + `]}`)
		}},
		"instructions: has 200001 characters": {200_000, func(n int) flows.Problems {
			return decode[flows.AgentSpec](`{"instructions":"` + strings.Repeat("é", n) + `"}`)
		}},
		"fields: has 101 items": {100, func(n int) flows.Problems {
			fields := list(n, func(i int) string { return `{"type":"text","name":"` + nodeID(i) + `"}` })
			return decode[flows.Entry](`{"binding":{"kind":"agent","id":"a"},"fields":[` + fields + `]}`)
		}},
	} {
		expect(t, c.check(c.limit))
		if got := c.check(c.limit + 1); len(got) != 1 || !strings.Contains(got.Error(), refusal) {
			t.Errorf("one over the limit gives %.500v, want only %q", got, refusal)
		}
	}
}

func TestTheListOfProblemsIsBounded(t *testing.T) {
	text := `{` + direct + `,` + list(5000, func(i int) string { return fmt.Sprintf(`"%d%s":1`, i, strings.Repeat("x", 600)) }) + `}`
	if got := decode[flows.Definition](text); len(got) != flows.MaxProblems || len(got.Error()) > 30_000 {
		t.Errorf("got %d problems in %d bytes", len(got), len(got.Error()))
	}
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
