package flows

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

func (d *Definition) checkWorkflow(ps *Problems) {
	if len(d.Nodes) == 0 {
		return
	}
	r := newReader(d, ps)
	r.graph = newGraph(d, ps)
	for i := range d.Nodes {
		r.node(index("nodes", i), &d.Nodes[i])
	}
	for i, edge := range d.Edges {
		path := index("edges", i)
		if edge.When != "" {
			r.condition(path+".when", edge.When, scope{node: edge.From, ended: true})
		}
		if from, ok := r.graph.position[edge.From]; ok && d.Nodes[from].Type == NodeFail && edge.On != OnFailure {
			ps.Add(path, "is never followed, because %s always fails; add on: failure, or remove it", quote(edge.From))
		}
	}
	r.value("outputs", gjson.ParseBytes(d.Outputs), scope{final: true})
}

// node checks the expressions in a node's fields.
func (r *reader) node(path string, n *Node) {
	at := scope{node: n.ID}
	r.value(path+".input", gjson.ParseBytes(n.Input), scope{node: n.ID, item: n.Type == NodeForEach})
	r.template(path+".action", n.Action, at)
	r.value(path+".args", gjson.ParseBytes(n.Args), at)
	r.value(path+".value", gjson.ParseBytes(n.Value), at)
	r.template(path+".prompt", n.Prompt, at)
	r.value(path+".options", gjson.ParseBytes(n.Options), at)
	r.value(path+".assignees", gjson.ParseBytes(n.Assignees), at)
	r.template(path+".until", n.Until, at)
	r.value(path+".items", gjson.ParseBytes(n.Items), at)
	r.template(path+".message", n.Message, at)
}

func (n *Node) check(ps *Problems) {
	if args := gjson.ParseBytes(n.Args); args.Exists() && !args.IsObject() && !isExpression(args) {
		ps.Add("args", "must be an object, or one ${...} that gives one")
	}
	if items := gjson.ParseBytes(n.Items); items.Exists() && !items.IsArray() && !isExpression(items) {
		ps.Add("items", "must be a list, or one ${...} that gives one")
	}
	checkTexts(ps, "assignees", n.Assignees)
	switch {
	case n.InputType == InputChoice && n.Options == nil:
		ps.Add("options", "is required when inputType is choice")
	case (n.InputType == InputText || n.InputType == InputConfirmation) && n.Options != nil:
		ps.Add("options", "does not apply when inputType is %s; remove it, or use choice", n.InputType)
	default:
		checkTexts(ps, "options", n.Options)
	}
	if n.Type == NodeWait {
		n.checkWait(ps)
	}
}

func (n *Node) checkWait(ps *Problems) {
	_, notTime := time.Parse(time.RFC3339, n.Until)
	switch {
	case n.Until == "" && n.Duration == 0:
		ps.Add("duration", "is required, unless until gives a time")
	case n.Until != "" && n.Duration != 0:
		ps.Add("until", "cannot go with duration; keep one")
	case n.Until != "" && notTime != nil && !strings.Contains(n.Until, "${"):
		ps.Add("until", "%s is not a time; write one like 2030-01-31T09:00:00Z", quote(n.Until))
	}
}

func checkTexts(ps *Problems, path string, raw json.RawMessage) {
	list := gjson.ParseBytes(raw)
	if !list.Exists() || isExpression(list) {
		return
	}
	if !list.IsArray() || list.Raw == "[]" {
		ps.Add(path, "must be a list of at least one text, or one ${...} that gives one")
		return
	}
	var texts []string
	for i, item := range list.Array() {
		if texts = append(texts, item.Str); item.Type != gjson.String {
			ps.Add(index(path, i), "must be text, not %s; put it in quotes", describe(item))
		} else if item.Str == "" {
			ps.Add(index(path, i), "must not be empty")
		}
	}
	checkUnique(ps, path, texts, "")
}

func (r *Retry) check(ps *Problems) {
	if r.MaximumDelay != 0 && r.MaximumDelay < r.Delay {
		ps.Add("maximumDelay", "is shorter than delay, which is %s", r.Delay)
	}
}
