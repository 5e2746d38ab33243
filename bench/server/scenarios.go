package main

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

var scenarios = []scenario{
	{"Nodes in a row", 100, longWorkflow},
	{"Nodes side by side", 100, wideWorkflow},
	{"Items of a forEach", 300, manyItems},
	{"Questions of one run", 30, manyQuestions},
	{"Orders in a payload", 1500, largePayload},
	{"Messages of a conversation", 19, longConversation},
	{"Versions of a flow", 100, manyVersions},
	{"Flows", 40, manyFlows},
	{"Actions of a tab", 200, manyActions},
}

const succeeded = `"status":"Succeeded"`

// each joins what item gives for every i below n.
func each(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

func workflow(nodes, edges string) string {
	return fmt.Sprintf(`{"flowKind": "workflow", "entry": "n0", "nodes": [%s], "edges": [%s]}`, nodes, edges)
}

// chain is a workflow in which each node but the first holds an expression, whose %d is the node before.
func chain(n int, first, next string) string {
	return workflow(each(n, func(i int) string {
		value := first
		if i > 0 {
			value = fmt.Sprintf(next, i-1)
		}
		return fmt.Sprintf(`{"id": "n%d", "type": "transform", "value": "${%s}"}`, i, value)
	}), each(n-1, func(i int) string { return fmt.Sprintf(`{"from": "n%d", "to": "n%d"}`, i, i+1) }))
}

func counting(n int) string { return chain(n, "1", "nodes.n%d.output + 1") }

// running publishes a flow, and returns the ways to run it and to read a run of it.
func (u *user) running(name, definition, input, output string, steps int) []probe {
	u.note(u.publish(name, definition))
	id := gjson.Get(u.run(name, input), "id").Str
	return []probe{
		{"HTTP, run", func() { u.want(u.run(name, input), output, 1) }},
		{"SSE, replay", func() { u.want(u.api("GET /api/flowRuns/"+id+"/events", ""), `"step.completed"`, steps) }},
		{"console, the run", func() { u.want(u.console("/runs/"+id), `id="at-`, min(steps, 50)) }},
		{"HTTP, every event", func() { u.want(u.list("/api/flowRuns/"+id+"/eventHistory?limit=1000"), `"step.completed"`, steps) }},
		{"MCP, run", func() { u.want(u.mcp(u.token, name, input), output, 1) }},
		{"CLI, run", func() { u.want(u.command(input, "run", name, "--input", "-"), "Succeeded", 1) }},
	}
}

func longWorkflow(u *user, name string, n int) []probe {
	saved := 0
	file := func() string {
		saved++
		return fmt.Sprintf(`{"kind": "Flow", "name": "%s-%d", "definition": %s}`, name, saved, counting(n))
	}
	return append(u.running(name, counting(n), `{}`, fmt.Sprintf(`"output":%d`, n), n),
		probe{"CLI, apply and publish", func() { u.want(u.command(file(), "apply", "--publish", "-"), "1.0.0", 1) }},
		probe{"console, the flow", func() { u.want(u.console("/flows/"+name), fmt.Sprint("n", n-1), 1) }},
		probe{"console, the editor", func() { u.want(u.console("/flows/"+name+"/edit"), fmt.Sprint("n", n-1), 1) }},
	)
}

func wideWorkflow(u *user, name string, n int) []probe {
	nodes := each(n, func(i int) string {
		return fmt.Sprintf(`{"id": "n%d", "type": "transform", "value": "${%[1]d * 2}"}`, i)
	})
	edges := each(n-1, func(i int) string {
		return fmt.Sprintf(`{"from": "n0", "to": "n%d"}, {"from": "n%[1]d", "to": "join"}`, i+1)
	})
	definition := workflow(nodes+fmt.Sprintf(`, {"id": "join", "type": "transform", "value": "last ${nodes.n%d.output}"}`, n-1), edges)
	return u.running(name, definition, `{}`, fmt.Sprint("last ", 2*(n-1)), n)[:3]
}

func (u *user) forEach(name, item string, n int) (definition, input string) {
	u.note(u.publish(name+"-item", workflow(item, "")))
	return workflow(fmt.Sprintf(`{"id": "n0", "type": "forEach", "items": "${input.items}", "flow": {"flowId": "%s-item"}}`, name), ""),
		`{"items": [` + each(n, func(i int) string { return fmt.Sprint(i) }) + `]}`
}

func manyItems(u *user, name string, n int) []probe {
	definition, input := u.forEach(name, `{"id": "n0", "type": "transform", "value": "${input + 1}"}`, n)
	return u.running(name, definition, input, fmt.Sprintf(",%d]", n), n)[:3]
}

// manyQuestions has every item of a forEach wait for an answer of its own.
func manyQuestions(u *user, name string, n int) []probe {
	definition, input := u.forEach(name, `{"id": "n0", "type": "human", "inputType": "text", "prompt": "Item ${input}?"}`, n)
	u.note(u.publish(name, definition))
	return []probe{{"HTTP, run, answer each and finish", func() {
		run := "/api/flowRuns/" + gjson.Get(u.run(name, input), "id").Str
		for _, q := range gjson.Get(u.api("GET "+run+"/inputs?limit=1000", ""), "value").Array() {
			u.api(fmt.Sprintf("POST /api/flowRuns/%s/inputs/%s/response", q.Get("runId"), q.Get("id")), `{"value": "yes"}`)
		}
		ended := ""
		for u.err == nil && !strings.Contains(ended, `"run.succeeded"`) && !strings.Contains(ended, `"run.failed"`) {
			ended = u.api("GET "+run+"/events", "")
		}
		u.want(gjson.Get(u.api("GET "+run, ""), "output").Raw, `"yes"`, n)
	}}}
}

func orders(n int) string {
	return each(n, func(i int) string {
		return fmt.Sprintf(`{"id":"SO-%d","total":%d.5,"paid":true,"note":"Leave it at the side door, and ring twice"}`, i, i%400)
	})
}

func largePayload(u *user, name string, n int) []probe {
	return u.running(name, chain(3, "input.orders", "nodes.n%d.output"), `{"orders":[`+orders(n)+`]}`, fmt.Sprintf(`"SO-%d"`, n-1), 3)
}

func longConversation(u *user, name string, n int) []probe {
	u.api("PUT /api/apps/shop/assistant", `{"messagesPerMinute": 10000}`)
	token, path := u.tokenOf("page", name), "/api/assistant/conversations/"+name
	say := func() {
		id := gjson.Get(u.as(token, "POST "+path+"/messages", `{"text": "And what of the next order?"}`), "id").Str
		u.want(u.as(token, "GET /api/assistant/messages/"+id+"/events", ""), succeeded, 1)
	}
	for range n {
		say()
	}
	return []probe{
		{"HTTP, open it", func() { u.want(u.as(token, "GET "+path, ""), "And what of", n) }},
		{"SSE, one more message and its answer", say},
	}
}

func (u *user) tokenOf(kind, person string) string {
	return gjson.Get(u.api("POST /api/apps/shop/"+kind+"-tokens", fmt.Sprintf(`{"user": %q}`, person)), "token").Str
}

func manyVersions(u *user, name string, n int) []probe {
	u.note(u.publish(name, counting(30)))
	latest := 0
	publish := func() {
		latest++
		u.api("POST /api/flows/"+name+"/versions", fmt.Sprintf(`{"version": "1.%d.0"}`, latest))
	}
	for range n {
		publish()
	}
	return []probe{
		{"HTTP, list them", func() { u.want(u.list("/api/flows/"+name+"/versions?limit=1000"), `"hash"`, n) }},
		{"console, the flow", func() { u.want(u.console("/flows/"+name), fmt.Sprintf("1.%d.0", n), 1) }},
		{"console, compare", func() { u.want(u.console("/flows/"+name+"/compare?from=1.1.0"), "<option", 2*n) }},
		{"HTTP, publish one more", publish},
	}
}

// manyFlows offers them to an app of their own, so that the two sizes stay apart.
func manyFlows(u *user, name string, n int) []probe {
	ids := each(n, func(i int) string {
		u.note(u.publish(fmt.Sprint(name, "-", i), counting(30)))
		return fmt.Sprintf(`"%s-%d"`, name, i)
	})
	u.api("PUT /api/apps/"+name, fmt.Sprintf(`{"origins": [%q]}`, tabOrigin))
	u.api("PUT /api/apps/"+name+"/agent-flows", `{"flows": [`+ids+`]}`)
	token := gjson.Get(u.api("POST /api/apps/"+name+"/agent-tokens", `{"user": "ada"}`), "token").Str
	return []probe{
		{"MCP, list them", func() { u.want(u.mcp(token, "", ""), `"name":"`+name, n) }},
		{"MCP, run one", func() { u.want(u.mcp(token, name+"-1", `{}`), `"output":30`, 1) }},
	}
}
