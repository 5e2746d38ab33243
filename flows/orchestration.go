package flows

import "cmp"

// Strategy selects how the participants of an orchestration take turns.
type Strategy string

// The orchestration strategies.
const (
	Sequential Strategy = "sequential"
	Concurrent Strategy = "concurrent"
	Handoff    Strategy = "handoff"
	GroupChat  Strategy = "groupChat"
	Magentic   Strategy = "magentic"
)

// Pattern is a strategy with its settings. Only the fields of its Strategy are set.
type Pattern struct {
	Strategy Strategy `json:"strategy" variant:"true" required:"true" enum:"sequential,concurrent,handoff,groupChat,magentic"`

	IncludeFullHistory *bool `json:"includeFullHistory,omitempty" for:"sequential" doc:"true by default; false shows each agent only the previous reply."`

	Aggregator string        `json:"aggregator,omitempty" for:"concurrent" format:"name" doc:"An agent that merges the results."`
	OnFailure  FailurePolicy `json:"onFailure,omitempty" for:"concurrent" enum:"fail,continue"`

	InitialParticipant         string  `json:"initialParticipant,omitempty" for:"handoff" required:"true"`
	Handoffs                   []Route `json:"handoffs,omitempty" for:"handoff" required:"true" minItems:"1" maxItems:"240"`
	MaximumHandoffs            int     `json:"maximumHandoffs,omitempty" for:"handoff" minimum:"1" maximum:"200" doc:"20 by default."`
	Autonomous                 bool    `json:"autonomous,omitempty" for:"handoff"`
	MaximumTurnsPerParticipant int     `json:"maximumTurnsPerParticipant,omitempty" for:"handoff" minimum:"1" maximum:"50" doc:"10 by default."`

	MaximumIterations int    `json:"maximumIterations,omitempty" for:"groupChat" minimum:"1" maximum:"100" doc:"Turns in all; 5 by default."`
	Selector          string `json:"selector,omitempty" for:"groupChat" format:"name" doc:"An agent that picks each speaker. Round robin by default."`

	TerminationPhrase string `json:"terminationPhrase,omitempty" for:"handoff,groupChat" maxLength:"200"`

	Manager       string `json:"manager,omitempty" for:"magentic" required:"true" format:"name" doc:"The agent that plans. It is not a participant."`
	MaximumRounds int    `json:"maximumRounds,omitempty" for:"magentic" minimum:"1" maximum:"50" doc:"10 by default."`
	MaximumStalls int    `json:"maximumStalls,omitempty" for:"magentic" minimum:"1" maximum:"10" doc:"3 by default."`
	MaximumResets *int   `json:"maximumResets,omitempty" for:"magentic" minimum:"0" maximum:"5" doc:"2 by default."`
	PlanReview    bool   `json:"planReview,omitempty" for:"magentic"`
}

// Route allows one participant to hand the task to another.
type Route struct {
	From        string `json:"from" required:"true"`
	To          string `json:"to" required:"true"`
	Description string `json:"description,omitempty" maxLength:"4000" doc:"When to take the route. The agent's description by default."`
}

// WithDefaults fills every unset setting, so that no pointer is nil.
func (p Pattern) WithDefaults() Pattern {
	p.IncludeFullHistory = cmp.Or(p.IncludeFullHistory, new(true))
	p.OnFailure = cmp.Or(p.OnFailure, FailFast)
	p.MaximumHandoffs = cmp.Or(p.MaximumHandoffs, 20)
	p.MaximumTurnsPerParticipant = cmp.Or(p.MaximumTurnsPerParticipant, 10)
	p.MaximumIterations = cmp.Or(p.MaximumIterations, 5)
	p.MaximumRounds = cmp.Or(p.MaximumRounds, 10)
	p.MaximumStalls = cmp.Or(p.MaximumStalls, 3)
	p.MaximumResets = cmp.Or(p.MaximumResets, new(2))
	return p
}
