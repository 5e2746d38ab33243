package kinds

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/runs/runstest"
)

// bench is an engine whose agents greet, and whose tools echo, except that flaky
// fails its first two calls and hang never returns.
type bench struct {
	*runstest.Harness
	t     *testing.T
	mu    sync.Mutex
	calls []string
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t}
	b.Harness = runstest.New(t, func(e *runs.Engine) { Register(e, Hooks{Agent: greet, Tool: b.tool}) })
	return b
}

func greet(_ *runs.Run, target flows.Target, input json.RawMessage) (json.RawMessage, error) {
	return json.Marshal(target.ID + " got " + string(input))
}

func (b *bench) tool(r *runs.Run, name string, args json.RawMessage) (json.RawMessage, error) {
	return runs.Call(r, runs.Step{Key: "call"}, true, func(ctx context.Context, _ string) (json.RawMessage, error) {
		b.mu.Lock()
		b.calls = append(b.calls, name)
		n := strings.Count(strings.Join(b.calls, " "), name)
		b.mu.Unlock()
		if name == "hang" {
			<-ctx.Done()
			return nil, ctx.Err()
		} else if name == "flaky" && n <= 2 {
			return nil, runs.Fail("DOWN", "try later")
		}
		return args, nil
	})
}

func (b *bench) called() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.Join(slices.Sorted(slices.Values(b.calls)), " ")
}

// start runs the first definition. The others are the flows f1, f2 and so on.
func (b *bench) start(input string, definitions ...string) string {
	pinned := map[string]*flows.Pinned{}
	for i, definition := range definitions {
		flow := &flows.Pinned{ID: fmt.Sprint("f", i), Version: "1.0.0"}
		if err := json.Unmarshal([]byte(definition), &flow.Definition); err != nil {
			b.t.Fatal(err)
		}
		pinned[flow.ID] = flow
	}
	return b.Start(flows.NewSnapshot(pinned["f0"], pinned, map[string]*flows.Agent{"ada": {Name: "ada"}}), input)
}

func (b *bench) want(id, result string) {
	b.t.Helper()
	run := b.Settle(id)
	got := string(run.Output)
	if run.Error != nil {
		got = fmt.Sprintf("%s %s: %s", run.Status, run.Error.Code, run.Error.Message)
	}
	if !strings.HasPrefix(got, result) {
		b.t.Errorf("the run is %s with %s, want %s", run.Status, got, result)
	}
}

// workflow starts at node a.
func workflow(nodes, edges string, more ...string) string {
	return `{"flowKind": "workflow", "entry": "a", "nodes": [` + nodes + `], "edges": [` + edges + `]` + strings.Join(more, "") + `}`
}

func single(fields string) string { return workflow(`{"id": "a", `+fields+`}`, "") }

func TestKinds(t *testing.T) {
	double := single(`"type": "transform", "value": "${input * 2}"`)
	picky := workflow(`{"id": "a", "type": "transform", "value": "${input}"}, {"id": "b", "type": "fail", "code": "TWO", "message": "not ${input}"}`,
		`{"from": "a", "to": "b", "when": "input == 2"}`)
	branching := workflow(
		`{"id": "a", "type": "transform", "value": "${input}"}, {"id": "small", "type": "tool", "tool": "small"},
		 {"id": "even", "type": "tool", "tool": "even"}, {"id": "later", "type": "tool", "tool": "later"},
		 {"id": "join", "type": "transform", "value": ["${has(nodes.small)}", "${has(nodes.later)}"]}`,
		`{"from": "a", "to": "small", "when": "input < 10"}, {"from": "a", "to": "even", "when": "input % 2 == 0"}, {"from": "even", "to": "later"},
		 {"from": "small", "to": "join"}, {"from": "later", "to": "join"}`)
	for name, c := range map[string]struct {
		input       string
		definitions []string
		want, calls string
	}{
		"direct":     {`1`, []string{`{"flowKind": "direct", "target": {"kind": "agent", "id": "ada"}}`}, `"ada got 1"`, ""},
		"sequential": {`3`, []string{`{"flowKind": "composite", "mode": "sequential", "flows": [{"flowId": "f1"}, {"flowId": "f1"}]}`, double}, `12`, ""},
		"concurrent": {`3`, []string{`{"flowKind": "composite", "mode": "concurrent", "flows": [{"flowId": "f1"}, {"flowId": "f2"}]}`, double, picky}, `[6,3]`, ""},
		"a child's schema": {`3`, []string{single(`"type": "flow", "flow": {"flowId": "f1"}`), `{"flowKind": "direct", "inputSchema": {"type": "string"}}`},
			`Failed INVALID_INPUT: flow f1 does not take this input`, ""},

		"agent node":       {`2`, []string{single(`"type": "agent", "agent": "ada", "input": "${input + 1}"`)}, `"ada got 3"`, ""},
		"flow node":        {`2`, []string{single(`"type": "flow", "flow": {"flowId": "f1"}`), double}, `4`, ""},
		"tool node":        {`2`, []string{single(`"type": "tool", "tool": "echo", "args": {"n": "${input}"}`)}, `{"n":2}`, "echo"},
		"wait node":        {`2`, []string{single(`"type": "wait", "duration": "5ms"`)}, `null`, ""},
		"a time now past":  {`"2001-01-01T00:00:00Z"`, []string{single(`"type": "wait", "until": "${input}"`)}, `null`, ""},
		"a bad time":       {`"soon"`, []string{single(`"type": "wait", "until": "${input}"`)}, `Failed EXPRESSION_FAILED: until: "soon" is not a time`, ""},
		"fail node":        {`2`, []string{picky}, `Failed TWO: not 2`, ""},
		"a bad expression": {`{}`, []string{single(`"type": "transform", "value": "${input.nope}"`)}, `Failed EXPRESSION_FAILED: value: `, ""},
		"nobody assigned":  {`[]`, []string{single(`"type": "human", "inputType": "text", "assignees": "${input}"`)}, `Failed EXPRESSION_FAILED: assignees`, ""},
		"a default code":   {`1`, []string{workflow(`{"id": "a", "type": "wait", "duration": "1ms"}, {"id": "b", "type": "fail", "message": "late"}`, `{"from": "a", "to": "b"}`)}, `Failed FAILED: late`, ""},
		"retried enough":   {`1`, []string{single(`"type": "tool", "tool": "flaky", "retry": {"maximumAttempts": 3, "delay": "1ms"}`)}, `{}`, "flaky flaky flaky"},
		"retried too few":  {`1`, []string{single(`"type": "tool", "tool": "flaky", "retry": {"maximumAttempts": 2, "delay": "1ms"}`)}, `Failed DOWN`, "flaky flaky"},
		"a node's timeout": {`1`, []string{single(`"type": "tool", "tool": "hang", "timeout": "300ms"`)}, `Failed TIMEOUT`, "hang"},
		"declared outputs": {`1`, []string{workflow(`{"id": "a", "type": "transform", "value": 7}`, "", `, "outputs": {"n": "${nodes.a.output}"}`)}, `{"n":7}`, ""},
		"both branches":    {`2`, []string{branching}, `[true,true]`, "even later small"},
		"one branch":       {`3`, []string{branching}, `[true,false]`, "small"},
		"no branch":        {`11`, []string{branching}, `11`, ""},
		"several last nodes": {`1`, []string{workflow(`{"id": "a", "type": "transform", "value": 1}, {"id": "b", "type": "transform", "value": 2}, {"id": "c", "type": "transform", "value": 3}`,
			`{"from": "a", "to": "b"}, {"from": "a", "to": "c"}`)}, `{"b":2,"c":3}`, ""},
		"a failure edge": {`1`, []string{workflow(
			`{"id": "a", "type": "tool", "tool": "flaky"}, {"id": "b", "type": "tool", "tool": "next"}, {"id": "c", "type": "transform", "value": "${nodes.a.error.code}"}`,
			`{"from": "a", "to": "b"}, {"from": "a", "to": "c", "on": "failure"}`)}, `"DOWN"`, "flaky"},
		"a failure edge for another error": {`1`, []string{workflow(`{"id": "a", "type": "tool", "tool": "flaky"}, {"id": "c", "type": "transform", "value": 1}`,
			`{"from": "a", "to": "c", "on": "failure", "when": "nodes.a.error.code == 'OTHER'"}`)}, `Failed DOWN`, "flaky"},

		"forEach":            {`[5,6,7]`, []string{single(`"type": "forEach", "items": "${input}", "input": "${item + index}", "flow": {"flowId": "f1"}`), double}, `[10,14,18]`, ""},
		"forEach of none":    {`[]`, []string{single(`"type": "forEach", "items": "${input}", "flow": {"flowId": "f1"}`), double}, `[]`, ""},
		"forEach of no list": {`"x"`, []string{single(`"type": "forEach", "items": "${input}", "flow": {"flowId": "f1"}`), double}, `Failed EXPRESSION_FAILED: items: must be a list`, ""},
		"forEach of too many": {"[" + strings.Repeat("0,", MaxItems) + "0]", []string{single(`"type": "forEach", "items": "${input}", "flow": {"flowId": "f1"}`), double},
			`Failed LIMIT_EXCEEDED`, ""},
		"forEach fails": {`[1,2,3]`, []string{single(`"type": "forEach", "items": "${input}", "flow": {"flowId": "f1"}`), picky}, `Failed TWO`, ""},
		"forEach continues": {`[1,2]`, []string{single(`"type": "forEach", "items": "${input}", "onFailure": "continue", "flow": {"flowId": "f1"}`), picky},
			`[{"output":1},{"error":{"code":"TWO","message":"not 2"}}]`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t)
			if b.want(b.start(c.input, c.definitions...), c.want); b.called() != c.calls {
				t.Errorf("the tools called were %q, want %q", b.called(), c.calls)
			}
		})
	}
}

func TestEachItemAsksItsOwnQuestionAndHoldsUpNoOther(t *testing.T) {
	b := newBench(t)
	id := b.start(`["x","y","z"]`, single(`"type": "forEach", "items": "${input}", "concurrency": 1, "flow": {"flowId": "f1"}`),
		workflow(`{"id": "a", "type": "human", "inputType": "choice", "prompt": "${input}", "options": ["${input}1", "${input}2"]}`, "", `, "outputs": "${nodes.a.output.value}"`))
	b.Settle(id)
	inputs := b.Inputs(id)
	if len(inputs) != 3 {
		t.Fatalf("%d questions are open", len(inputs))
	}
	for _, input := range slices.Backward(inputs) {
		b.Answer(id, input.ID, `"`+input.Prompt+`2"`)
		b.Reach(input.RunID, runs.Succeeded)
	}
	b.Reach(id, runs.Succeeded)
	b.want(id, `["x2","y2","z2"]`)
}

func TestNoNeverFallsThrough(t *testing.T) {
	const nodes = `{"id": "a", "type": "tool", "tool": "start"}, {"id": "ask", "type": "human", "inputType": "confirmation", "prompt": "Pay?"},
		{"id": "pay", "type": "tool", "tool": "pay"}`
	const tell, edges = `, {"id": "tell", "type": "tool", "tool": "tell"}`, `{"from": "a", "to": "ask"}, {"from": "ask", "to": "pay"}`
	const handled = `, {"from": "ask", "to": "tell", "on": "failure"}`
	for name, c := range map[string]struct{ definition, answer, want, calls string }{
		"yes":                     {workflow(nodes, edges), `true`, `{}`, "pay start"},
		"no":                      {workflow(nodes, edges), `false`, `Failed DECLINED: system declined: Pay?`, "start"},
		"no, handled":             {workflow(nodes+tell, edges+handled), `false`, `{}`, "start tell"},
		"no, with a parallel way": {workflow(nodes+tell, edges+handled+`, {"from": "a", "to": "pay"}`), `false`, `{}`, "start tell"},
		"no, and told to go on":   {workflow(nodes+tell, edges+handled+`, {"from": "tell", "to": "pay"}`), `false`, `{}`, "pay start tell"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			id := b.start(`1`, c.definition)
			b.Settle(id)
			b.Answer(id, b.Inputs(id)[0].ID, c.answer)
			if b.want(id, c.want); b.called() != c.calls {
				t.Errorf("the tools called were %q, want %q", b.called(), c.calls)
			}
		})
	}
}
