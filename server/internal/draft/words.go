package draft

import "strings"

// rare lists the fields that a form folds away until they are set.
var rare = strings.Fields(`Definition.flowKind Definition.inputSchema Definition.timeout Definition.tokenBudget Definition.settings Definition.expiresIn
	Definition.expect Definition.confirm Definition.kind Node.description Node.retry Node.timeout Node.position Node.assignees Node.expiresIn
	Target.version Target.generation Route.description
	Param.optional Param.options Param.min Param.max Param.minLength Param.maxLength Param.pattern Param.format Param.secret
	Step.desc Step.expect Step.optional Step.idempotent Step.navigates Step.handoff Step.timeout`)

// labels are for the fields whose names do not read well as words.
var labels = map[string]string{
	"Definition.kind": "Risk", "Definition.entry": "First node", "Node.args": "Arguments", "Step.args": "Arguments", "Node.inputType": "Answer",
	"Step.desc": "Description", "Expect.desc": "Description", "FlowRef.flowId": "Flow", "Target.id": "Name", "Edge.on": "After",
}

// hints take the place of a field's doc tag.
var hints = map[string]string{
	"Flow.name":               "It cannot change once the flow is saved.",
	"Definition.flowKind":     "Changing it removes what only this kind has.",
	"Definition.entry":        "Every run starts there.",
	"Definition.inputSchema":  "The inputs as a JSON Schema, which can also set ranges, choices and nested objects.",
	"Definition.params":       "What the caller passes. A step uses one as {{name}}.",
	"Definition.participants": "The agents, in speaking order.",
	"Node.id":                 "Later nodes read its result as ${nodes.ID.output}.",
	"Node.value":              "The node's output. Any text in it may hold ${expressions}.",
	"Node.options":            "The choices, or an expression that gives them.",
	"Node.assignees":          "Who may answer, or an expression that gives them.",
	"Edge.on":                 "Follow it when its node succeeds, or when it fails.",
	"Edge.when":               "A CEL condition. Without one, the edge is always followed.",
	"Pattern.autonomous":      "An agent that does not hand off goes on working, instead of ending the run.",
	"Pattern.planReview":      "A person approves the plan before work starts.",
	"Param.secret":            "It is asked of the person, and never leaves the page.",
	"Param.pattern":           "A JavaScript regular expression.",
	"Step.optional":           "Skip it when its action is absent or unavailable.",
	"Step.idempotent":         "Repeating it is harmless.",
	"Step.navigates":          "It loads another document, where the flow goes on.",
	"Step.handoff":            "The person does it, and the expectation confirms it.",
	"Step.timeout":            "For each of its waits, in milliseconds.",
	"Expect.check":            "A check that the page declares.",
	"Expect.failWhen":         "A check that ends the wait early.",
	"Expect.timeout":          "In milliseconds.",
}

// examples show in empty fields.
var examples = map[string]string{
	"Definition.outputs":  `{"result": "${nodes.ID.output}"}`,
	"Definition.settings": `{"model": "default", "threshold": 0.5}`,
	"Node.value":          `{"total": "${input.amount}"}`,
	"Node.input":          "${input}",
	"Node.items":          "${input.orders}",
	"Node.args":           `{"name": "value"}`,
	"Step.args":           `{"name": "{{param}}"}`,
	"Node.duration":       "10m",
	"Node.timeout":        "30s",
	"Edge.when":           "input.amount > 100",
	"Destination.when":    `input.topic == "billing"`,
}

// unset words the empty choice of a select, where that stands for a default.
var unset = map[string]string{
	"Edge.on": "Default (success)", "Param.type": "Default (string)", "Node.onFailure": "Default (fail)", "Pattern.onFailure": "Default (fail)",
	"Node.app": "The user's app", "Definition.kind": "Default", "Pattern.selector": "None (round robin)",
}
