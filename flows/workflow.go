package flows

import (
	"cmp"
	"encoding/json"
	"math"
	"time"
)

// NodeType selects what a workflow node does.
type NodeType string

// The types of node.
const (
	NodeAgent     NodeType = "agent"
	NodeFlow      NodeType = "flow"
	NodePage      NodeType = "page"
	NodeTool      NodeType = "tool"
	NodeTransform NodeType = "transform"
	NodeHuman     NodeType = "human"
	NodeWait      NodeType = "wait"
	NodeForEach   NodeType = "forEach"
	NodeFail      NodeType = "fail"
)

// InputType is the kind of answer that a question takes.
type InputType string

// The kinds of answer.
const (
	InputText         InputType = "text"
	InputChoice       InputType = "choice"
	InputConfirmation InputType = "confirmation"
)

// FailurePolicy says what one failed item or participant does to the rest.
type FailurePolicy string

// The failure policies. An empty policy means FailFast.
const (
	FailFast          FailurePolicy = "fail"
	ContinueOnFailure FailurePolicy = "continue"
)

// Outcome is how a node ended, as an edge sees it.
type Outcome string

// The outcomes. An edge with none follows success.
const (
	OnSuccess Outcome = "success"
	OnFailure Outcome = "failure"
)

// Defaults of node fields.
const (
	DefaultInputExpiry = 7 * 24 * time.Hour
	DefaultPageExpiry  = 24 * time.Hour
	DefaultConcurrency = 8
)

// Node is one step of a workflow. Only the fields of its Type are set. The
// fields of type json.RawMessage, and Action, Prompt, Until and Message, may
// hold ${...} expressions.
type Node struct {
	ID          string   `json:"id" required:"true" format:"identifier"`
	Type        NodeType `json:"type" variant:"true" required:"true" enum:"agent,flow,page,tool,transform,human,wait,forEach,fail"`
	Description string   `json:"description,omitempty" maxLength:"4000"`

	Agent  string          `json:"agent,omitempty" for:"agent" required:"true" format:"name"`
	Flow   *FlowRef        `json:"flow,omitempty" for:"flow,forEach" required:"true"`
	Input  json.RawMessage `json:"input,omitempty" for:"agent,flow,forEach" doc:"The run's input by default; in forEach, the item."`
	App    string          `json:"app,omitempty" for:"page" format:"name" doc:"The subject's app by default."`
	Action string          `json:"action,omitempty" for:"page" required:"true" doc:"An action or flow that the page declares."`
	Tool   string          `json:"tool,omitempty" for:"tool" required:"true" format:"tool" doc:"NAME, or NAME/TOOL for one tool of an MCP server."`
	Args   json.RawMessage `json:"args,omitempty" for:"page,tool"`
	Value  json.RawMessage `json:"value,omitempty" for:"transform" required:"true"`

	Prompt    string          `json:"prompt,omitempty" for:"human" required:"true"`
	InputType InputType       `json:"inputType,omitempty" for:"human" required:"true" enum:"text,choice,confirmation"`
	Options   json.RawMessage `json:"options,omitempty" for:"human" doc:"The choices: a list of strings, or an expression that gives one."`
	Assignees json.RawMessage `json:"assignees,omitempty" for:"human" doc:"Who may answer: a list of strings, or an expression that gives one."`
	ExpiresIn Duration        `json:"expiresIn,omitempty" for:"human,page" doc:"How long to wait for an answer (7d by default) or a tab (1d)."`

	Duration Duration `json:"duration,omitempty" for:"wait"`
	Until    string   `json:"until,omitempty" for:"wait" doc:"An RFC 3339 time, instead of a duration."`

	Items       json.RawMessage `json:"items,omitempty" for:"forEach" required:"true" doc:"A list, or an expression that gives one."`
	Concurrency int             `json:"concurrency,omitempty" for:"forEach" minimum:"1" maximum:"256" doc:"8 by default."`
	OnFailure   FailurePolicy   `json:"onFailure,omitempty" for:"forEach" enum:"fail,continue"`

	Code    string `json:"code,omitempty" for:"fail" format:"code" doc:"FAILED by default."`
	Message string `json:"message,omitempty" for:"fail" required:"true"`

	Retry    *Retry    `json:"retry,omitempty"`
	Timeout  Duration  `json:"timeout,omitempty" doc:"The longest that one attempt may work."`
	Position *Position `json:"position,omitempty" doc:"Where the designer draws the node. It is not part of the definition's hash."`
}

// Position is a place on the designer's canvas.
type Position struct {
	X float64 `json:"x" required:"true"`
	Y float64 `json:"y" required:"true"`
}

// Edge leads from one node to another when the first ends as On says and When holds.
type Edge struct {
	From string  `json:"from" required:"true"`
	To   string  `json:"to" required:"true"`
	When string  `json:"when,omitempty" doc:"A CEL condition."`
	On   Outcome `json:"on,omitempty" enum:"success,failure" doc:"success by default."`
}

// Retry repeats a failed node with exponential back-off.
type Retry struct {
	MaximumAttempts int      `json:"maximumAttempts" required:"true" minimum:"1" maximum:"100" doc:"The first attempt counts."`
	Delay           Duration `json:"delay,omitempty" doc:"The pause after the first failure. 1s by default."`
	Multiplier      float64  `json:"multiplier,omitempty" minimum:"1" maximum:"10" doc:"2 by default."`
	MaximumDelay    Duration `json:"maximumDelay,omitempty" doc:"5m by default, or delay if that is longer."`
}

// Attempts is how often the node may be tried. A nil Retry allows one attempt.
func (r *Retry) Attempts() int {
	if r == nil {
		return 1
	}
	return r.MaximumAttempts
}

// Backoff is the pause after the given failed attempt, counted from 1.
func (r *Retry) Backoff(attempt int) time.Duration {
	first := r.Delay.Or(time.Second)
	delay := float64(first) * math.Pow(cmp.Or(r.Multiplier, 2), float64(attempt-1))
	return time.Duration(min(delay, float64(r.MaximumDelay.Or(max(first, 5*time.Minute)))))
}
