package flows_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepwell-run/stepwell/flows"
)

// expect compares problems, in order, with texts that they must start with.
func expect(t *testing.T, got flows.Problems, want ...string) {
	t.Helper()
	ok := len(got) == len(want)
	for i := 0; ok && i < len(want); i++ {
		ok = strings.HasPrefix(got[i].String(), want[i])
	}
	if !ok {
		t.Errorf("got %d problems:\n  %.2000s\nwant:\n  %s", len(got), strings.ReplaceAll(got.Error(), "; ", ";\n  "), strings.Join(want, "\n  "))
	}
}

func decode[T any](text string) flows.Problems { return flows.Decode([]byte(text), new(T)) }

// workflow is a definition whose entry is the node a.
func workflow(nodes, edges string, more ...string) string {
	return fmt.Sprintf(`{"flowKind":"workflow","entry":"a","nodes":[%s],"edges":[%s]%s}`, nodes, edges, strings.Join(more, ""))
}

func transform(id, value string) string {
	return fmt.Sprintf(`{"id":%q,"type":"transform","value":%q}`, id, value)
}

func edge(from, to string) string { return fmt.Sprintf(`{"from":%q,"to":%q}`, from, to) }

func list(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

const direct = `"flowKind":"direct","target":{"kind":"agent","id":"a"}`

func TestEveryMistakeIsReportedOnceWithItsPathAndFix(t *testing.T) {
	node := func(fields string) string { return workflow(`{"id":"a",`+fields+`}`, "") }
	team := func(pattern string) string {
		return `{"flowKind":"orchestration","participants":["a","b","c"],"pattern":{` + pattern + `}}`
	}
	routing := func(strategy, first, more string) string {
		return `{"flowKind":"routing","strategy":"` + strategy + `","destinations":[{"target":{"kind":"agent","id":"a"}` + first + `},{"target":{"kind":"flow","id":"b"}}]` + more + `}`
	}
	ab := transform("a", "1") + "," + transform("b", "2")
	for _, c := range [][]string{
		{`{` + direct + `}`},
		{`{` + direct + `,"timeout":null}`},
		{`{` + direct + `} x`, "is not valid JSON"},
		{"{\"flowKind\":\"\xff\"}", "is not UTF-8"},
		{`[]`, "must be an object, not a list"},
		{`{}`, "flowKind: is required: one of direct, routing"},
		{`{"flowKind":"Workflow","entry":"a"}`, `flowKind: must be one of direct, routing, workflow, orchestration, composite, page; did you mean "workflow"?`},
		{`{"flowKind":"direct","traget":{}}`, `traget: is not a known field; did you mean "target"?`},
		{`{` + direct + `,"zzz":1}`, "zzz: is not a known field; the fields here are flowKind, inputSchema, timeout, tokenBudget, target"},
		{`{` + direct + `,"confirm":false,"nodes":[]}`, "confirm: does not apply when flowKind is direct, only when it is page", "nodes: does not apply"},
		{`{` + direct + `,"inputSchema":{"type":"object","type":"array"}}`, "inputSchema.type: is given twice"},
		{`{` + direct + `,"inputSchema":{"$ref":"other.json"}}`, `inputSchema: refers to "other.json"`},
		{`{` + direct + `,"timeout":30,"tokenBudget":0}`, `timeout: "30" is not a duration`, "tokenBudget: must be from 1 to 1000000000"},
		{`{` + direct + `,"tokenBudget":1.5}`, "tokenBudget: must be a whole number"},
		{`{` + direct + `,"tokenBudget":"5"}`, "tokenBudget: must be a number, not text"},
		{`{"flowKind":"direct","target":{"kind":"flow","id":"a"}}`, "target.kind: must be agent"},
		{`{"flowKind":"direct","target":{"kind":"agent","id":7,"version":"1.0.0"}}`, "target.id: must be text, not a number; put it in quotes", "target.version: does not apply when kind is agent"},
		{`{"flowKind":"composite","mode":"sequential","flows":[{"flowId":"a/b","version":1.10}]}`, `flows[0].flowId: "a/b" is not a name`, `flows[0].version: "1.10" is not a version`},
		{`{"flowKind":"composite","mode":"sequential","flows":[]}`, "flows: must have at least 1 item"},

		{workflow(ab, ""), `nodes[1]: "b" cannot be reached from the entry`},
		{workflow(ab+","+transform("b", "3"), edge("a", "b")), `nodes[2].id: "b" is used already by nodes[1]`},
		{workflow(ab, edge("a", "bb")), `edges[0].to: there is no node "bb"; did you mean "b"?`},
		{workflow(ab, edge("a", "b")+","+edge("b", "a")), "edges[1]: closes the cycle a -> b -> a"},
		{workflow(ab, edge("a", "b")+","+edge("b", "b")), "edges[1]: closes the cycle b -> b"},
		{workflow(ab, edge("a", "b")+","+edge("a", "b")), "edges[1]: repeats an earlier edge"},
		{workflow(transform("b", "1"), ""), `entry: there is no node "a"`},
		{workflow(ab+","+transform("my-node", "1"), edge("a", "b")+","+edge("b", "my-node")), `nodes[2].id: "my-node" is not an identifier`},
		{workflow(`{"id":"a","type":"fail","message":"no"},`+transform("b", "1"), edge("a", "b")), "edges[0]: is never followed"},
		{workflow(ab, `{"from":"a","to":"b","when":"nodes.a.error.code == 'X'","on":"failure"}`, `,"outputs":"${nodes}"`)},
		{workflow(ab, `{"from":"a","to":"b","when":"has(nodes.b)"}`), `edges[0].when: reads the node "b", which is not upstream of "a"`},
		{workflow(ab, `{"from":"a","to":"b","when":"1 + 1"}`), "edges[0].when: must give true or false"},
		{workflow(ab, `{"from":"a","to":"b","when":"${true}"}`), "edges[0].when: is a condition already"},
		{workflow(ab, edge("a", "b"), `,"outputs":{"x":["${nodes.b.result}"]}`), `outputs.x[0]: reads "result", but a node has only output and error`},
		{workflow(transform("a", "${nodes.a.output}"), ""), "nodes[0].value: reads its own node"},
		{workflow(transform("a", "${nodes[input.x]}"), ""), "nodes[0].value: reads nodes as a whole"},
		{workflow(transform("a", "${item}"), ""), "nodes[0].value: reads item, which exists only in the input of a forEach"},
		{workflow(transform("a", "${input.list.map(item, item)} $${item}"), "")},
		{workflow(transform("a", "${input.x"), ""), "nodes[0].value: `${input.x`: has no closing }"},
		{workflow(transform("a", "${input.nome}"), "", `,"inputSchema":{"additionalProperties":false,"properties":{"name":{}}}`),
			`nodes[0].value: reads the field "nome" of input, which inputSchema does not allow; did you mean "name"?`},
		{workflow(`{"id":"a","type":"human","inputType":"text","prompt":"?"}`, "", `,"outputs":"${nodes.a.output.text}"`), `outputs: reads "text", but the output of a human node`},

		{node(`"type":"transform","value":null`)},
		{node(`"type":"forEach","items":"${input}","flow":{"flowId":"f"},"input":"${[item, index]}"`)},
		{node(`"type":"forEach","items":"input.list","flow":{"flowId":"f"},"concurrency":257`), "nodes[0].concurrency: must be from 1 to 256", "nodes[0].items: must be a list, or one ${...}"},
		{node(`"type":"tool","tool":"a b","args":[1]`), `nodes[0].tool: "a b" is not a tool`, "nodes[0].args: must be an object"},
		{node(`"type":"human","inputType":"choice","prompt":""`), "nodes[0].prompt: must not be empty", "nodes[0].options: is required when inputType is choice"},
		{node(`"type":"human","inputType":"choice","prompt":"?","options":["x",1,"x"]`), "nodes[0].options[1]: must be text", `nodes[0].options[2]: "x" is used already`},
		{node(`"type":"human","inputType":"text","prompt":"?","options":["x"],"assignees":[]`), "nodes[0].assignees: must be a list of at least one", "nodes[0].options: does not apply"},
		{node(`"type":"wait"`), "nodes[0].duration: is required, unless until"},
		{node(`"type":"wait","duration":"soon"`), `nodes[0].duration: "soon" is not a duration`},
		{node(`"type":"wait","duration":"1s","until":"${input}"`), "nodes[0].until: cannot go with duration"},
		{node(`"type":"wait","until":"2030-01-31"`), `nodes[0].until: "2030-01-31" is not a time`},
		{node(`"type":"fail","message":"x","code":"oops","retry":{"maximumAttempts":2,"delay":"1m","maximumDelay":"1s"}`), `nodes[0].code: "oops" is not an error code`, "nodes[0].retry.maximumDelay: is shorter than delay"},

		{routing("hybrid", `,"when":"input.urgent"`, `,"settings":{"mine":1}`)},
		{routing("rules", "", ""), "destinations[0].when: is required"},
		{routing("rules", `,"when":"has(nodes.a)"`, ""), "destinations[0].when: reads nodes, which exist only in a workflow"},
		{routing("llm", `,"when":"true","capabilities":["x"]`, ""), "destinations[0].when: is read only by", "destinations[0].capabilities: is read only by"},
		{routing("capabilities", `,"capabilities":["x"]`, ""), "destinations[1].capabilities: is required"},
		{routing("semantic", "", `,"settings":{"model":3,"threshold":30}`), "settings.model: must be the name", "settings.threshold: must be a number from -1 to 1"},

		{`{"flowKind":"orchestration","participants":["a","a"],"pattern":{"strategy":"sequential"}}`, `participants[1]: "a" is used already`},
		{team(`"strategy":"sequential","maximumRounds":3`), "pattern.maximumRounds: does not apply when strategy is sequential, only when it is magentic"},
		{team(`"strategy":"magentic","manager":"m","maximumResets":0`)},
		{team(`"strategy":"magentic","manager":"b"`), `pattern.manager: "b" is also a participant`},
		{team(`"strategy":"handoff","initialParticipant":"a","handoffs":[` + edge("a", "b") + "," + edge("c", "a") + `]`), `participants[2]: "c" cannot be reached from "a"`},
		{team(`"strategy":"handoff","initialParticipant":"a","handoffs":[` + edge("a", "zed") + "," + edge("b", "b") + `]`), `pattern.handoffs[0].to: "zed" is not a participant`, "pattern.handoffs[1].to: is the same agent"},

		{`{"flowKind":"page","app":"shop","params":[{"name":"id"}],"steps":[{"action":"open@{{idd}}"},{"acton":"x"}]}`,
			`steps[1].acton: is not a known field; did you mean "action"?`, `steps[0].action: has the slot {{idd}}, which is not a param; did you mean "id"?`},
	} {
		t.Run(c[0], func(t *testing.T) { expect(t, decode[flows.Definition](c[0]), c[1:]...) })
	}
}

func TestAgentsEntriesAndNamedFlowsAreChecked(t *testing.T) {
	expect(t, flows.AgentSpec{Instructions: "x", Tools: []string{"t", "mcp/get_file", "flow:f", "flow:f@1.2.0-rc.1", "page", "page:open@SO-1", "ask"}}.Validate())
	expect(t, flows.AgentSpec{MaximumSteps: 201, OutputSchema: []byte(`"object"`), Tools: []string{"t", "t", "flow:f@1", "page:", "http://x"}}.Validate(),
		"instructions: must not be empty", "maximumSteps: must be from 1 to 200", "outputSchema: must be a JSON Schema object",
		`tools[1]: "t" is used already`, `tools[2]: "1" is not a version`, `tools[3]: "page:" is not a tool`, `tools[4]: "http://x" is not a tool`)
	expect(t, flows.Entry{Binding: flows.AgentTarget("a"), Fields: []flows.Field{{Name: "x", Type: "choice"}, {Name: "x", Type: "date", Multiline: true}}}.Validate(),
		"fields[0].options: is required", "fields[1].multiline: does not apply when type is date", `fields[1].name: "x" is used already`)
	expect(t, decode[flows.Flow](`{"name":"resume_flow","definition":{"flowKind":"page","app":"a","steps":[{"action":"x"}]}}`), "name: is the name of a built-in action")
	expect(t, decode[flows.Flow](`{"name":"x","definition":{"flowKind":"page","app":"a","steps":[{"action":"x"}]}}`), "definition.steps[0].action: names this flow itself")
	expect(t, flows.Definition{Kind: flows.KindDirect, InputSchema: []byte("{")}.Validate(), "has no JSON form")

	agent := flows.Agent{Name: strings.Repeat("a", 64), Generation: 3}
	system, version := agent.DirectFlow()
	expect(t, append(system.Validate(), flows.CheckVersion(version)...))
	for _, bad := range []string{"", "1.0", "v1.0.0", "01.0.0", "1.0.0+build", "1.0.0-", "1.0.0\n"} {
		if flows.CheckVersion(bad) == nil {
			t.Errorf("%q passes as a version", bad)
		}
	}
}

func TestTheHashIgnoresLayoutAndKeyOrderOnly(t *testing.T) {
	hash := func(node string) string {
		var d flows.Definition
		expect(t, flows.Decode([]byte(workflow(`{"id":"a","type":"transform",`+node+`}`, "")), &d))
		sum := d.Hash()
		if strings.Contains(node, "position") && d.Nodes[0].Position == nil {
			t.Error("hashing removed the position")
		}
		return sum
	}
	base := hash(`"value":{"x":1,"y":9007199254740992}`)
	if moved := hash(`"position":{"x":40,"y":-8.5}, "value":{"y": 9007199254740992, "x":1}`); moved != base {
		t.Error("moving a node changed the hash")
	}
	if hash(`"value":{"x":1,"y":9007199254740993}`) == base {
		t.Error("another value has the same hash")
	}
}

// FuzzDecode holds Decode to encoding/json: what it accepts means the same to both, and is
// valid and has the same hash once stored. What it refuses gets a short list of short reasons.
func FuzzDecode(f *testing.F) {
	f.Add(`{` + direct + `,"timeout":"1h30m","inputSchema":{"type":"object"}}`)
	f.Add(workflow(transform("a", "${input.x}")+`,{"id":"b","type":"human","inputType":"choice","prompt":"é","options":["x"],"retry":{"maximumAttempts":2}}`, edge("a", "b")))
	f.Add(`{"flowKind":"orchestration","participants":["a","b"],"pattern":{"strategy":"handoff","initialParticipant":"a","handoffs":[` + edge("a", "b") + `]}}`)
	f.Add(`{"flowKind":"page","app":"a","params":[{"name":"n","type":"number","options":[1]}],"steps":[{"action":"x","args":{"n":"{{n}}"}}]}`)
	f.Add(`{"flowKind":"routing","strategy":"rules","destinations":[{"target":{"kind":"flow","id":"a"},"when":"input.x > 1"}],"settings":{}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var got, want flows.Definition
		if problems := flows.Decode([]byte(text), &got); problems != nil {
			if len(problems) > flows.MaxProblems+1 || slices.ContainsFunc(problems, func(p flows.Problem) bool { return p.Message == "" || len(p.Message) > 2000 }) {
				t.Errorf("the problems are %v", problems)
			}
			return
		}
		var stored flows.Definition
		if expect(t, flows.Decode(flows.Canonical(got), &stored)); !json.Valid([]byte(text)) || stored.Hash() != got.Hash() {
			t.Errorf("it is stored as %s, and read back as %s", flows.Canonical(got), flows.Canonical(stored))
		}
		expect(t, got.Validate())
		// encoding/json refuses 1.0 as an integer, which JSON Schema and Decode allow.
		if json.Unmarshal([]byte(text), &want) == nil {
			if diff := cmp.Diff(string(flows.Canonical(want)), string(flows.Canonical(got))); diff != "" {
				t.Error(diff)
			}
		}
	})
}
