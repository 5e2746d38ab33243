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

// stepOf is how the timeline shows a node.
func stepOf(node *flows.Node, in input) runs.Step {
	step := runs.Step{Key: node.ID, Kind: string(node.Type), Name: cmp.Or(node.Agent, node.Tool, node.Action)}
	if node.Flow != nil {
		step.Name = node.Flow.FlowID
	}
	if node.Type == flows.NodeAgent && node.Input != nil {
		step.Input = in.plain
	}
	return step
}

// input makes what a node hands on, and holds for as long as it works or waits.
func (w *walk) input(r *runs.Run, node *flows.Node) (in input, err error) {
	switch node.Type {
	case flows.NodeAgent, flows.NodeFlow:
		if node.Input == nil {
			return inputOf(r), nil
		}
		return w.fill(node, nil)
	case flows.NodeTool, flows.NodePage:
		if in.plain = json.RawMessage(`{}`); node.Args != nil {
			in.plain, err = w.value("args", node.Args)
		}
	case flows.NodeForEach:
		in.plain, err = w.value("items", node.Items)
	case flows.NodeHuman:
		in.question, err = w.question(node)
	}
	return in, err
}

// perform does one attempt of a node, in the node's scope.
func (w *walk) perform(r *runs.Run, node *flows.Node, in input) (json.RawMessage, error) {
	switch node.Type {
	case flows.NodeAgent:
		return w.Agent(r, flows.AgentTarget(node.Agent), in.forModel())
	case flows.NodeFlow:
		return in.child(r, runs.Step{Key: "run"}, *node.Flow)
	case flows.NodeTool:
		return w.Tool(r, node.Tool, in.plain)
	case flows.NodePage:
		return w.pageNode(r, node, in.plain)
	case flows.NodeTransform:
		return w.value("value", node.Value)
	case flows.NodeHuman:
		return human(r, *in.question)
	case flows.NodeWait:
		return nil, w.wait(r, node)
	case flows.NodeForEach:
		return w.forEach(r, node, in.plain)
	case flows.NodeFail:
		message, err := w.text("message", node.Message)
		return nil, cmp.Or[error](err, runs.Fail(cmp.Or(node.Code, "FAILED"), "%s", message))
	}
	return nil, runs.Fail("UNSUPPORTED", "this server cannot run nodes of type %q", node.Type)
}

func (w *walk) pageNode(r *runs.Run, node *flows.Node, args json.RawMessage) (json.RawMessage, error) {
	action, err := w.text("action", node.Action)
	if err != nil {
		return nil, err
	}
	receipt, err := w.Pages.Complete(r, pagestep.Call{Action: action, Args: args, App: node.App, ExpiresIn: node.ExpiresIn.Or(0)})
	if err != nil {
		return nil, err
	}
	return json.Marshal(receipt)
}

func (w *walk) question(node *flows.Node) (*runs.Question, error) {
	prompt, badPrompt := w.text("prompt", node.Prompt)
	options, badOptions := w.strings("options", node.Options)
	assignees, badAssignees := w.strings("assignees", node.Assignees)
	if err := cmp.Or(badPrompt, badOptions, badAssignees); err != nil {
		return nil, err
	}
	if node.Assignees != nil && len(assignees) == 0 {
		// With none, the question would be open to people whom the flow meant to keep out.
		return nil, runs.Fail(expr.FailureCode, "assignees: the list is empty, so nobody could be asked")
	}
	return &runs.Question{Type: node.InputType, Prompt: prompt, Options: options, Assignees: assignees, ExpiresIn: node.ExpiresIn.Or(0)}, nil
}

func human(r *runs.Run, question runs.Question) (json.RawMessage, error) {
	ask := r.Ask
	if question.Type == flows.InputConfirmation {
		ask = r.Confirm
	}
	answer, err := ask("question", question)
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
