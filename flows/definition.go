// Package flows is the model of everything that a team authors: flow
// definitions, agents and entries, with their validation. It does no I/O.
//
// Struct tags are the one description of each field, read by the decoder and
// by the OpenAPI document alike: `for` lists the variants that own a field,
// `variant` marks the field that selects one, and `required`, `enum`,
// `minimum`, `maximum`, `minItems`, `maxItems`, `maxLength` and `format`
// constrain its value.
package flows

import (
	"encoding/json"
	"time"

	"github.com/stepwell-run/stepwell/flows/page"
)

// Kind selects how a flow processes its input.
type Kind string

// The kinds of flow.
const (
	KindDirect        Kind = "direct"
	KindRouting       Kind = "routing"
	KindWorkflow      Kind = "workflow"
	KindOrchestration Kind = "orchestration"
	KindComposite     Kind = "composite"
	KindPage          Kind = "page"
)

// Mode says how a composite runs its children.
type Mode string

// The modes of a composite.
const (
	ModeSequential Mode = "sequential"
	ModeConcurrent Mode = "concurrent"
)

// DefaultTimeout bounds the working time of a run whose flow sets none.
const DefaultTimeout = 30 * time.Minute

// Flow is a definition under a name, as it is authored.
type Flow struct {
	Name        string     `json:"name" required:"true" format:"name" doc:"The flow's id."`
	Description string     `json:"description,omitempty" maxLength:"4000" doc:"What the flow does. A model reads it when the flow is a tool."`
	Definition  Definition `json:"definition" required:"true"`
}

// Definition says how a flow works. Only the fields of its Kind are set.
type Definition struct {
	Kind        Kind            `json:"flowKind" variant:"true" required:"true" enum:"direct,routing,workflow,orchestration,composite,page"`
	InputSchema json.RawMessage `json:"inputSchema,omitempty" doc:"A JSON Schema that a run's input must satisfy."`
	Timeout     Duration        `json:"timeout,omitempty" doc:"The longest a run may work, waiting excluded. 30m by default."`
	TokenBudget int             `json:"tokenBudget,omitempty" minimum:"1" maximum:"1000000000" doc:"The most model tokens that a run may use."`

	Target *Target `json:"target,omitempty" for:"direct" required:"true" doc:"The agent that does the work."`

	Strategy     RoutingStrategy `json:"strategy,omitempty" for:"routing" required:"true" enum:"rules,capabilities,semantic,llm,hybrid"`
	Destinations []Destination   `json:"destinations,omitempty" for:"routing" required:"true" minItems:"1" maxItems:"200"`
	Fallback     *Target         `json:"fallback,omitempty" for:"routing" doc:"Where the input goes when no destination matches."`
	Settings     json.RawMessage `json:"settings,omitempty" for:"routing" doc:"An open object. Stepwell reads model and threshold."`

	Entry   string          `json:"entry,omitempty" for:"workflow" required:"true" doc:"The id of the first node."`
	Nodes   []Node          `json:"nodes,omitempty" for:"workflow" required:"true" minItems:"1" maxItems:"2000"`
	Edges   []Edge          `json:"edges,omitempty" for:"workflow" maxItems:"10000"`
	Outputs json.RawMessage `json:"outputs,omitempty" for:"workflow" doc:"The run's output; may hold expressions."`

	Participants []string `json:"participants,omitempty" for:"orchestration" required:"true" format:"name" minItems:"2" maxItems:"16" doc:"Agent names, in speaking order."`
	Pattern      *Pattern `json:"pattern,omitempty" for:"orchestration" required:"true"`

	Mode  Mode      `json:"mode,omitempty" for:"composite" required:"true" enum:"sequential,concurrent"`
	Flows []FlowRef `json:"flows,omitempty" for:"composite" required:"true" minItems:"1" maxItems:"100"`

	App       string       `json:"app,omitempty" for:"page" required:"true" format:"name" doc:"The app whose tabs run the flow."`
	Risk      page.Risk    `json:"kind,omitempty" for:"page" enum:"read,write,danger" doc:"The least risk of the flow; a riskier step raises it."`
	Confirm   bool         `json:"confirm,omitempty" for:"page" doc:"Ask the person every time."`
	Params    []page.Param `json:"params,omitempty" for:"page"`
	Steps     []page.Step  `json:"steps,omitempty" for:"page" required:"true" minItems:"1"`
	Expect    *page.Expect `json:"expect,omitempty" for:"page" doc:"What must hold after the last step."`
	ExpiresIn Duration     `json:"expiresIn,omitempty" for:"page" doc:"How long a run waits for a tab. 1d by default."`
}

// RunTimeout is the longest that a run may work, waiting excluded.
func (d *Definition) RunTimeout() time.Duration { return d.Timeout.Or(DefaultTimeout) }

// PageFlow is a definition of kind page as a tab runs it.
func (d *Definition) PageFlow(id, description string) page.Flow {
	return page.Flow{
		Action: page.Action{ID: id, Desc: description, Kind: d.Risk, Confirm: d.Confirm, Params: d.Params, Expect: d.Expect},
		Steps:  d.Steps,
	}
}
