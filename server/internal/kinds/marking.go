package kinds

import (
	"encoding/json"
	"slices"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/expr"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/untrusted"
)

// An input is what a node hands to an agent or a flow. Models read it as marked, where
// whatever may come from a page is set apart from the words of the flow's author.
type input struct {
	plain  json.RawMessage
	marked json.RawMessage // nil if nothing is
	// question is what a human node has instead.
	question *runs.Question
}

func inputOf(r *runs.Run) input { return input{plain: r.Input(), marked: r.Marked()} }

// Size is for [runs.Carry].
func (in input) Size() int {
	size := len(in.plain) + len(in.marked)
	if q := in.question; q != nil {
		for _, text := range slices.Concat([]string{q.Prompt}, q.Options, q.Assignees) {
			size += len(text)
		}
	}
	return size
}

func (in input) itself() (input, error) { return in, nil }

func (in input) forModel() json.RawMessage {
	if in.marked != nil {
		return in.marked
	}
	return in.plain
}

// whole is an input that is all a page's, or not at all.
func whole(value json.RawMessage, fromPage bool) input {
	if fromPage {
		return input{plain: value, marked: untrusted.MarkJSON(value)}
	}
	return input{plain: value}
}

func (in input) child(r *runs.Run, step runs.Step, flow flows.FlowRef) (json.RawMessage, error) {
	step.Marked = in.marked
	return r.Child(step, flow, in.plain)
}

// fill fills a node's input template. item, unless nil, is that of a forEach.
func (w *walk) fill(node *flows.Node, item expr.Vars) (in input, err error) {
	w.RLock()
	defer w.RUnlock()
	vars := w.vars
	if item != nil {
		vars, item["input"], item["nodes"] = item, vars["input"], vars["nodes"]
	}
	in.plain, err = expr.Value(node.Input, vars)
	if err == nil && w.trace() != nil {
		in.marked, err = expr.MarkedValue(node.Input, vars, func(e *expr.Expression) bool { return w.trace().Taints(node, e) }, untrusted.Mark)
	}
	return in, expressionFailed("input", err)
}
