// Package page is the model of what a web page offers to agents: its actions and
// flows, their parameters and risk, and the receipts that running them gives.
// The browser runtime and the server share it, so each rule exists once.
//
// It is compiled into the browser's module: every import costs page weight.
package page

import "strings"

// ResumeAction is the built-in action that continues a failed flow. Its one
// argument is "runId".
const ResumeAction = "resume_flow"

// An Action is one thing that a page lets an agent do. It holds only data: the
// functions of a declaration stay in the page, and are known here as [Hooks].
type Action struct {
	// ID is a name, or name@RECORD for an action on one row of a list.
	ID     string  `json:"id"`
	Desc   string  `json:"desc,omitempty"`
	Kind   Risk    `json:"kind,omitempty"`
	Params []Param `json:"params,omitempty"`
	Expect *Expect `json:"expect,omitempty"`
	// Confirm asks the person every time, whatever the risk.
	Confirm bool `json:"confirm,omitempty"`
	// Internal makes it usable only as a step of a flow.
	Internal bool `json:"internal,omitempty"`
	// Retain, when false, keeps arguments, data and changed values out of the stored receipt.
	Retain *bool  `json:"retain,omitempty"`
	Region string `json:"region,omitempty"`
	// Timeout bounds each of its waits, in milliseconds.
	Timeout   float64   `json:"timeout,omitempty"`
	Primitive Primitive `json:"primitive,omitempty"`
	// Secret marks the element as a field whose value never leaves the page.
	Secret bool `json:"secret,omitempty"`
	// Handoff leaves the doing to the person; Expect confirms it.
	Handoff bool `json:"handoff,omitempty"`
}

// A Flow is an action that runs other actions in a fixed order.
type Flow struct {
	Action
	Steps []Step `json:"steps,omitempty"`
}

// A Step names an action or flow, which is looked up when its turn comes.
// Action and Args may hold {{slots}} that name the flow's params.
type Step struct {
	Action string         `json:"action"`
	Args   map[string]any `json:"args,omitempty"`
	Desc   string         `json:"desc,omitempty"`
	Expect *Expect        `json:"expect,omitempty"`
	// Optional skips the step when its action is absent or unavailable.
	Optional bool `json:"optional,omitempty"`
	// Idempotent says that repeating the step is harmless, so it may be resumed
	// even when its effect is unknown.
	Idempotent bool `json:"idempotent,omitempty"`
	// Navigates says that the step loads another document, where the flow goes on.
	Navigates bool `json:"navigates,omitempty"`
	// Handoff leaves the doing to the person; an Expect confirms it.
	Handoff bool `json:"handoff,omitempty"`
	// Timeout bounds each of the step's waits, in milliseconds.
	Timeout float64 `json:"timeout,omitempty"`
}

// An Expect is a claim about business state that must come true.
type Expect struct {
	Desc string `json:"desc,omitempty"`
	// Check names a check that the page declared. It is empty where the
	// declaration has a function of its own.
	Check string `json:"check,omitempty"`
	// FailWhen names a check whose reason ends the wait early.
	FailWhen string `json:"failWhen,omitempty"`
	// Timeout is in milliseconds.
	Timeout float64 `json:"timeout,omitempty"`
}

// Hooks lists the functions that a declaration keeps in the page, by path:
// "run", "params[0].options", "steps[3].expect.check". A flow that the server
// hosts has none.
type Hooks []string

// SplitID separates a row action's name from its record. The record is empty
// for any other action.
func SplitID(id string) (name, record string) {
	name, record, _ = strings.Cut(id, "@")
	return name, record
}

// Risk says how much an action can harm, and so when the person is asked.
type Risk string

// The risks, from lowest to highest. An action that names none is a Write.
const (
	Read   Risk = "read"
	Write  Risk = "write"
	Danger Risk = "danger"
)

// Rank orders the risks: 0 for Read, 1 for Write, 2 for Danger.
func (r Risk) Rank() int {
	switch r {
	case Read:
		return 0
	case Danger:
		return 2
	}
	return 1
}

// Max returns the higher of two risks.
func (r Risk) Max(other Risk) Risk {
	return [...]Risk{Read, Write, Danger}[max(r.Rank(), other.Rank())]
}
