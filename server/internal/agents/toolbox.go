package agents

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/tools"
)

const maxCallsPerTurn = 64

// action is what calling a tool does.
type action string

const (
	actionTool     action = "tool"
	actionFlow     action = "flow"
	actionPage     action = "page"
	actionDescribe action = "describe"
	actionAsk      action = "ask"
	actionExit     action = "exit"
)

// plan is the meaning of one call.
type plan struct {
	Action action `json:"action,omitempty"`
	// Tool is the tool as an agent's list names it, or the name of an exit.
	Tool       string `json:"tool,omitempty"`
	Idempotent bool   `json:"idempotent,omitempty"`
	Confirm    bool   `json:"confirm,omitempty"`
	// Problem says why the call does not run.
	Problem string `json:"problem,omitempty"`
}

// toolbox is the tools on offer for one turn.
type toolbox struct {
	tools  []models.Tool
	offers map[string]offer // by the name that the model sees
	added  map[plan]bool
}

type offer struct {
	plan   plan
	schema json.RawMessage // nil if the tool checks its own arguments
}

var exitSchema = json.RawMessage(`{"type":"object","properties":{"note":{"type":"string","description":"What the others should know."}}}`)

// toolbox gathers the agent's tools as they are now. A page's come last, so it
// cannot take the name of another.
func (l *loop) toolbox(ctx context.Context, r *runs.Run) (*toolbox, error) {
	box, agent := &toolbox{offers: map[string]offer{}, added: map[plan]bool{}}, l.speaker.Agent
	for _, exit := range l.task.Exits {
		box.add(exit.Name, exit.Description, exitSchema, plan{Action: actionExit, Tool: exit.Name})
	}
	if l.task.MayAsk || slices.Contains(agent.Tools, "ask") {
		box.add("ask_person", askDescription, askSchema, plan{Action: actionAsk, Tool: "ask"})
	}
	for _, reference := range agent.Tools {
		if ref, ok := flows.FlowTool(reference); ok {
			flow := r.Snapshot().Flow(ref)
			box.add(flow.ID, flow.Description, FlowSchema(flow), plan{Action: actionFlow, Tool: reference})
			continue
		}
		if reference == "ask" || flows.PageTool(reference) {
			continue
		}
		found, err := l.Tools.Resolve(ctx, reference)
		if err != nil {
			return nil, err
		}
		for _, tool := range found {
			box.add(tool.Name, tool.Description, tool.InputSchema,
				plan{Action: actionTool, Tool: tool.Name, Idempotent: tool.Idempotent, Confirm: tool.Approval != tools.ApproveNever})
		}
	}
	return box, l.addPageTools(r, box)
}

func (b *toolbox) add(wanted, description string, schema json.RawMessage, p plan) {
	if b.added[p] {
		return
	}
	name := ToolName(wanted, string(p.Action)+" "+p.Tool, func(name string) bool { return b.offers[name].plan.Action != "" })
	b.tools = append(b.tools, forModel(name, description, schema))
	if p.Action == actionPage {
		schema = nil
	}
	b.offers[name], b.added[p] = offer{p, schema}, true
}

// forModel describes a tool as providers require: its schema says outright that the
// arguments are an object, and has no alternatives at its top.
func forModel(name, description string, schema json.RawMessage) models.Tool {
	if !gjson.ParseBytes(schema).IsObject() {
		schema = json.RawMessage("{}")
	}
	if gjson.GetBytes(schema, "type").Str != "object" {
		schema, _ = sjson.SetBytes(schema, "type", "object") // fails only for a bad path
	}
	if !gjson.GetBytes(schema, "properties").Exists() {
		schema, _ = sjson.SetRawBytes(schema, "properties", []byte("{}"))
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "not"} {
		if rule := gjson.GetBytes(schema, keyword); rule.Exists() {
			description += fmt.Sprintf("\nThe arguments must also satisfy {%q:%s}.", keyword, rule.Raw)
			schema, _ = sjson.DeleteBytes(schema, keyword)
		}
	}
	return models.Tool{Name: name, Description: description, Schema: schema}
}

var promptSchema = json.RawMessage(`{"type":"object","properties":{"prompt":{"type":"string","description":"What the flow should do."}}}`)

// FlowSchema is the schema of the input that a model should give a flow.
func FlowSchema(flow *flows.Pinned) json.RawMessage {
	switch def := flow.Definition; {
	case def.InputSchema != nil:
		return def.InputSchema
	case def.Kind == flows.KindPage:
		schema, _ := json.Marshal(page.Schema(def.PageFlow(flow.ID, flow.Description).Params)) // plain data
		return schema
	}
	return promptSchema
}

// plan decides what each call means, and checks its arguments.
func (b *toolbox) plan(calls []models.Call) []plan {
	plans := make([]plan, len(calls))
	exited := false
	for i, call := range calls {
		offer, known := b.offers[call.Name]
		plans[i] = offer.plan
		switch _, err := checkArguments(offer.schema, call.Arguments); {
		case i >= maxCallsPerTurn:
			plans[i].Problem = fmt.Sprintf("one turn may make %d calls at most", maxCallsPerTurn)
		case !known:
			plans[i].Problem = fmt.Sprintf("there is no tool %.100q%s", call.Name, page.Suggest(call.Name, page.SortedKeys(b.offers)))
		case err != nil:
			plans[i].Problem = err.Error()
		case offer.plan.Action == actionExit && exited:
			plans[i].Problem = "you have already given up your turn"
		case offer.plan.Action == actionExit:
			exited = true
		}
	}
	return plans
}

// exits reports whether the turn ends the reply.
func (t turn) exits() bool {
	return slices.ContainsFunc(t.Plans, func(p plan) bool { return p.Action == actionExit && p.Problem == "" })
}
