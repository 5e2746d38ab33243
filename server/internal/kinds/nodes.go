package kinds

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/expr"
	"github.com/stepwell-run/stepwell/server/internal/pagestep"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// step is how the timeline shows a node.
func (w *walk) step(node *flows.Node) runs.Step {
	step := runs.Step{Key: node.ID, Kind: string(node.Type), Name: cmp.Or(node.Agent, node.Tool, node.Action)}
	if node.Flow != nil {
		step.Name = node.Flow.FlowID
	}
	if node.Type == flows.NodeAgent && node.Input != nil {
		step.Input, _ = w.value("input", node.Input) // perform reports the error
	}
	return step
}

// perform does one attempt of a node, in the node's scope.
func (w *walk) perform(r *runs.Run, node *flows.Node) (json.RawMessage, error) {
	switch node.Type {
	case flows.NodeAgent, flows.NodeFlow:
		return w.delegate(r, node)
	case flows.NodeTool:
		args, err := w.args(node)
		if err != nil {
			return nil, err
		}
		return w.Tool(r, node.Tool, args)
	case flows.NodePage:
		return w.pageNode(r, node)
	case flows.NodeTransform:
		return w.value("value", node.Value)
	case flows.NodeHuman:
		return w.human(r, node)
	case flows.NodeWait:
		return nil, w.wait(r, node)
	case flows.NodeForEach:
		return w.forEach(r, node)
	case flows.NodeFail:
		message, err := w.text("message", node.Message)
		return nil, cmp.Or[error](err, runs.Fail(cmp.Or(node.Code, "FAILED"), "%s", message))
	}
	return nil, runs.Fail("UNSUPPORTED", "this server cannot run nodes of type %q", node.Type)
}

func (w *walk) delegate(r *runs.Run, node *flows.Node) (_ json.RawMessage, err error) {
	in := inputOf(r)
	if node.Input != nil {
		if in, err = w.fill(node, nil); err != nil {
			return nil, err
		}
	}
	if node.Type == flows.NodeFlow {
		return in.child(r, runs.Step{Key: "run"}, *node.Flow)
	}
	return w.Agent(r, flows.AgentTarget(node.Agent), in.forModel())
}

func (w *walk) args(node *flows.Node) (json.RawMessage, error) {
	if node.Args == nil {
		return json.RawMessage(`{}`), nil
	}
	return w.value("args", node.Args)
}

func (w *walk) pageNode(r *runs.Run, node *flows.Node) (json.RawMessage, error) {
	action, badAction := w.text("action", node.Action)
	args, badArgs := w.args(node)
	if err := cmp.Or(badAction, badArgs); err != nil {
		return nil, err
	}
	receipt, err := w.Pages.Complete(r, pagestep.Call{Action: action, Args: args, App: node.App, ExpiresIn: node.ExpiresIn.Or(0)})
	if err != nil {
		return nil, err
	}
	return json.Marshal(receipt)
}

func (w *walk) human(r *runs.Run, node *flows.Node) (json.RawMessage, error) {
	prompt, badPrompt := w.text("prompt", node.Prompt)
	options, badOptions := list[string](w.variables, "options", "strings", node.Options)
	assignees, badAssignees := list[string](w.variables, "assignees", "strings", node.Assignees)
	if err := cmp.Or(badPrompt, badOptions, badAssignees); err != nil {
		return nil, err
	}
	if node.Assignees != nil && len(assignees) == 0 {
		// With none, the question would be open to people whom the flow meant to keep out.
		return nil, runs.Fail(expr.FailureCode, "assignees: the list is empty, so nobody could be asked")
	}
	ask := r.Ask
	if node.InputType == flows.InputConfirmation {
		ask = r.Confirm
	}
	answer, err := ask("question", runs.Question{Type: node.InputType, Prompt: prompt, Options: options, Assignees: assignees, ExpiresIn: node.ExpiresIn.Or(0)})
	if err != nil {
		return nil, err
	}
	return json.Marshal(answer)
}

func (w *walk) wait(r *runs.Run, node *flows.Node) error {
	if node.Until == "" {
		return r.Sleep("timer", node.Duration.Or(0))
	}
	text, err := w.text("until", node.Until)
	if err != nil {
		return err
	}
	until, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return runs.Fail(expr.FailureCode, "until: %.100q is not a time like 2030-01-31T09:00:00Z", text)
	}
	return r.Sleep("timer", max(time.Until(until), 0))
}
