// Package orchestration runs the flows in which several agents share a task, and
// those that choose who gets it. Each strategy is a plain function over the run
// journal: a run that resumes goes through it again, and finds its finished
// turns there.
package orchestration

import (
	"encoding/json"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/agents"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// StopReason tells a finished task from a limit that was reached.
type StopReason string

// The task was finished.
const (
	Completed  StopReason = "completed"
	Terminated StopReason = "terminationPhrase"
)

// The task was not finished.
const (
	HandoffLimit   StopReason = "maximumHandoffs"
	TurnLimit      StopReason = "maximumTurnsPerParticipant"
	IterationLimit StopReason = "maximumIterations"
	RoundLimit     StopReason = "maximumRounds"
	ResetLimit     StopReason = "maximumResets"
	StepLimit      StopReason = "maximumSteps"
	TokenBudget    StopReason = "tokenBudget"
	PlanRejected   StopReason = "planRejected"
	PartlyFailed   StopReason = "participantFailed"
)

// Result is the output of every orchestration.
type Result struct {
	Strategy    flows.Strategy  `json:"strategy"`
	FinalOutput json.RawMessage `json:"finalOutput"`
	StopReason  StopReason      `json:"stopReason"`
	// Usage includes that of a manager, selector or aggregator.
	Usage        *models.Usage `json:"usage"`
	Participants []Participant `json:"participants"`
}

// Participant is what one agent contributed.
type Participant struct {
	ParticipantID   string          `json:"participantId"`
	Turns           []Turn          `json:"turns"`
	Output          json.RawMessage `json:"output"`
	AgentID         string          `json:"agentId"`
	AgentGeneration int             `json:"agentGeneration"`
	// Provider and Model are empty for a participant that never spoke.
	Provider string        `json:"provider"`
	Model    string        `json:"model"`
	Tools    []string      `json:"tools"`
	Usage    *models.Usage `json:"usage"`
	Error    *runs.Failure `json:"error,omitempty"`
}

// Turn is one reply of a participant.
type Turn struct {
	// Index is the turn's place in the whole conversation, from 1.
	Index     int             `json:"index"`
	Output    json.RawMessage `json:"output"`
	HandoffTo string          `json:"handoffTo,omitempty"`
	Tools     []string        `json:"tools,omitempty"`
	Usage     *models.Usage   `json:"usage"`
}

var strategies = map[flows.Strategy]func(*team, flows.Pattern) (StopReason, error){
	flows.Sequential: sequential,
	flows.Concurrent: concurrent,
	flows.Handoff:    handoff,
	flows.GroupChat:  groupChat,
	flows.Magentic:   magentic,
}

// Register teaches an engine the kinds orchestration and routing.
func Register(engine *runs.Engine, runner *agents.Runner) {
	engine.Register(flows.KindOrchestration, func(r *runs.Run) (any, error) { return orchestrate(r, runner) })
	engine.Register(flows.KindRouting, (&router{runner: runner}).route)
}

func orchestrate(r *runs.Run, runner *agents.Runner) (Result, error) {
	pattern := r.Definition().Pattern.WithDefaults()
	t := newTeam(r, runner)
	reason, err := strategies[pattern.Strategy](t, pattern)
	if limit := limitOf(err); limit != "" {
		reason, err = limit, nil
	}
	return t.result(pattern.Strategy, reason), err
}

// limitOf returns the limit that err reports, if it does. A team that reaches a
// limit keeps its work, and its run succeeds with that stop reason.
func limitOf(err error) StopReason {
	switch failure, ok := agents.Handleable(err); {
	case ok && failure.Code == agents.CodeTokenBudget:
		return TokenBudget
	case ok && failure.Code == agents.CodeStepLimit:
		return StepLimit
	}
	return ""
}
