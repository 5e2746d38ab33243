package flows

import (
	"cmp"
	"encoding/json"
	"slices"
)

// Defaults of an agent's fields.
const (
	DefaultModel        = "default"
	DefaultMaximumSteps = 20
)

// AgentSpec is the authored part of an agent.
type AgentSpec struct {
	Description  string          `json:"description,omitempty" maxLength:"4000" doc:"What the agent is good at. Routers and other agents read it."`
	Instructions string          `json:"instructions" required:"true" maxLength:"200000" doc:"The system prompt."`
	Model        string          `json:"model,omitempty" format:"name" doc:"A model profile; default by default."`
	Tools        []string        `json:"tools,omitempty" maxItems:"128" doc:"Each is NAME, NAME/TOOL, flow:ID, flow:ID@VERSION, page, page:ACTION or ask."`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty" doc:"A JSON Schema. With one, the agent's output is JSON that satisfies it."`
	MaximumSteps int             `json:"maximumSteps,omitempty" minimum:"1" maximum:"200" doc:"Model turns for one reply; 20 by default."`
}

// Agent is one immutable generation of an agent, with its defaults filled in.
type Agent struct {
	Name       string `json:"name"`
	Generation int    `json:"generation"`
	AgentSpec
}

// WithDefaults fills the unset fields.
func (a AgentSpec) WithDefaults() AgentSpec {
	a.Model = cmp.Or(a.Model, DefaultModel)
	a.MaximumSteps = cmp.Or(a.MaximumSteps, DefaultMaximumSteps)
	return a
}

// Uses lists the flows among the agent's tools.
func (a *AgentSpec) Uses() []Use {
	var uses []Use
	for i, tool := range a.Tools {
		if ref, ok := FlowTool(tool); ok {
			uses = append(uses, Use{index("tools", i), ref.Target()})
		}
	}
	return uses
}

// UsesPage reports whether any of the agent's own tools is a page's.
func (a AgentSpec) UsesPage() bool { return slices.ContainsFunc(a.Tools, PageTool) }
