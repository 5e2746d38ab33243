package agents

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/tools"
)

// Tool calls a registered tool for a workflow's tool node.
func (a *Runner) Tool(r *runs.Run, name string, args json.RawMessage) (json.RawMessage, error) {
	found, err := a.Tools.Resolve(r.Context(), name)
	if err != nil {
		return nil, err
	}
	if len(found) != 1 || found[0].Name != name {
		return nil, runs.Fail(string(tools.CodeNotFound), "%q is an MCP server; name one of its tools, as %s/TOOL", name, name)
	}
	if args == nil {
		args = json.RawMessage("{}")
	}
	if checked, err := checkArguments(found[0].InputSchema, string(args)); err != nil {
		return nil, runs.Fail(CodeInvalidArguments, "tool %q was not called: %v", name, err)
	} else if !bytes.Equal(checked, args) { // the node holds args anyway
		args = checked
	}
	// A question that was asked binds, whatever has become of the tool's setting.
	if found[0].Approval == tools.ApproveAlways || r.Asked("approval") {
		if _, err := r.Confirm("approval", approval("", name, args)); err != nil {
			return nil, err
		}
	}
	return a.callTool(r, "call", found[0], args)
}

// callTool makes a durable call: one that is not idempotent is never repeated
// unless a person says so.
func (a *Runner) callTool(r *runs.Run, key string, tool tools.Tool, args json.RawMessage) (json.RawMessage, error) {
	step := runs.Step{Key: key, Kind: "tool", Name: tool.Name, Input: args}
	return runs.Call(r, step, tool.Idempotent, func(ctx context.Context, operationID string) (json.RawMessage, error) {
		output, err := a.Tools.Call(ctx, tool, tools.Call{Arguments: args, OperationID: operationID, RunID: r.ID(), Subject: r.Subject()})
		if tools.OutcomeUnknown(err) {
			return nil, runs.Unknown(err)
		}
		return output, err
	})
}

// approval is the confirmation that shows a call. The agent is empty for a tool node.
func approval(agent, tool string, arguments json.RawMessage) runs.Question {
	caller := "this run"
	if agent != "" {
		caller = "agent " + agent
	}
	return runs.Question{
		Type:   flows.InputConfirmation,
		Prompt: fmt.Sprintf("Allow %s to call %s with %s?", caller, tool, models.Clip(Plain(arguments), runs.MaxPromptBytes/2)),
		Details: struct {
			Agent     string          `json:"agent,omitempty"`
			Tool      string          `json:"tool"`
			Arguments json.RawMessage `json:"arguments"`
		}{agent, tool, arguments},
	}
}
