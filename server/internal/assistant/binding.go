package assistant

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// builtIn answers for an app that has chosen nothing else.
var builtIn = &flows.Agent{Name: "assistant", Generation: 1, AgentSpec: flows.AgentSpec{
	Model: flows.DefaultModel, Tools: []string{"page", "ask"}, MaximumSteps: 12,
	Instructions: `You are the assistant inside a web app, and you get things done there for the person who is using it.
- When a flow does the whole job, call that flow once. Do not perform its steps one by one.
- The page asks the person before anything changes, so do not ask for permission yourself. Ask only for what you need and cannot read from the page.
- When a flow stops, say in a sentence where and why, and wait. When the person tells you to go on, call resume_flow with the handle from its receipt, and do not start again.
- If no tool can do what they want, say so.
- Answer briefly, in the person's language. Use Markdown where it helps. Leave out tool names, error codes and handles.`,
}}

// pin returns what answers a message, under the app's token budget, and whether
// that is a flow which takes the conversation so far in its input.
func (s *Service) pin(ctx context.Context, settings AssistantSettings) (pinned *flows.Snapshot, takesHistory bool, err error) {
	switch {
	case settings.Agent != "":
		pinned, err = s.Catalog.PinAgent(ctx, settings.Agent)
	case settings.Entry != "":
		pinned, takesHistory, err = s.pinEntry(ctx, settings.Entry)
	default:
		direct, _ := builtIn.DirectFlow()
		pinned = &flows.Snapshot{Root: &flows.Pinned{Definition: direct.Definition}, Agents: map[string]*flows.Agent{direct.Definition.Target.Key(): builtIn}}
	}
	if err != nil {
		return nil, false, err
	}
	root := *pinned.Root
	if root.Definition.Kind == flows.KindDirect {
		root.ID, root.Version, takesHistory = FlowID, "1.0.0", false
	}
	if own := root.Definition.TokenBudget; own == 0 || own > settings.TokensPerMessage {
		root.Definition.TokenBudget = settings.TokensPerMessage
	}
	return flows.NewSnapshot(&root, pinned.Flows, pinned.Agents), takesHistory, nil
}

func (s *Service) pinEntry(ctx context.Context, name string) (*flows.Snapshot, bool, error) {
	entry, err := s.Catalog.Entry(ctx, name)
	if err != nil {
		return nil, false, err
	}
	pinned, err := s.Catalog.Submission(ctx, name, json.RawMessage(`{"prompt":"A message"}`))
	if err != nil {
		return nil, false, err
	}
	takesHistory := entry.Publication != nil && slices.ContainsFunc(entry.Publication.Fields, func(f flows.Field) bool {
		return f.Name == "history" && f.Type == flows.FieldText
	})
	return pinned, takesHistory, nil
}

// isUnbound reports whether pin failed because the agent or entry is missing or unfit.
func isUnbound(err error) bool {
	return fault.Is(err, fault.NotFound) || fault.Is(err, fault.Conflict) || fault.Is(err, fault.Invalid)
}
