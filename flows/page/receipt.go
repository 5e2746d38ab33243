package page

import (
	"encoding/json"
	"math/rand/v2"
	"strconv"
)

// A Receipt says what one execution or resume really did.
type Receipt struct {
	OK bool `json:"ok"`
	// ID cannot be guessed, and is new for each execution and each resume.
	ID     string `json:"id"`
	Action string `json:"action"`
	// Args are the arguments, with secrets redacted and long values clipped.
	Args map[string]any `json:"args,omitempty"`
	Kind Risk           `json:"kind,omitempty"`
	// At is when it started by the browser's clock, in Unix milliseconds.
	At int64 `json:"at"`
	// Ms is how long it took, waiting for the person included.
	Ms float64 `json:"ms"`
	// Effect is that of an action. A flow reports one for each step.
	Effect Effect `json:"effect,omitempty"`
	// Via names a caller from outside the app's own code, such as "server" or "webmcp".
	Via    string `json:"via,omitempty"`
	CallID string `json:"callId,omitempty"`
	// Resumed is the handle that this execution continued.
	Resumed   string          `json:"resumed,omitempty"`
	Approvals []Approval      `json:"approvals,omitempty"`
	Flow      *FlowReport     `json:"flow,omitempty"`
	Changed   Changes         `json:"changed"`
	Data      json.RawMessage `json:"data,omitempty"`
	// Notes are things worth knowing that did not fail it.
	Notes []string `json:"notes,omitempty"`
	Error *Failure `json:"error,omitempty"`
}

// NewReceiptID returns a time in Unix milliseconds and 128 random bits. The time comes
// first so that a server adds each receipt near the end of its index.
func NewReceiptID(at int64) string {
	return "rcpt_" + strconv.FormatInt(at, 36) + strconv.FormatUint(rand.Uint64(), 36) + strconv.FormatUint(rand.Uint64(), 36)
}

// An Approval records one time that the person's consent was needed.
type Approval struct {
	Action string `json:"action"`
	Kind   Risk   `json:"kind"`
	// Answer is "approved", "refused", "unanswered", or "granted" when the
	// person had allowed the tool earlier and was not asked.
	Answer string  `json:"answer"`
	Ms     float64 `json:"ms,omitempty"`
}

// A FlowReport lists every step of a flow. Completed counts done and skipped steps.
type FlowReport struct {
	Completed int          `json:"completed"`
	Total     int          `json:"total"`
	Steps     []StepReport `json:"steps"`
}

// A StepReport says how far one step got.
type StepReport struct {
	// Index starts at 1.
	Index  int            `json:"index"`
	Action string         `json:"action"`
	Desc   string         `json:"desc,omitempty"`
	Args   map[string]any `json:"args,omitempty"`
	Status Status         `json:"status"`
	Effect Effect         `json:"effect"`
	Ms     float64        `json:"ms,omitempty"`
	// Settled is false when the page never went idle, and otherwise absent.
	Settled *bool `json:"settled,omitempty"`
	// Note says why the step was skipped, or how the page respelled a value.
	Note string `json:"note,omitempty"`
	// Flow holds the steps of a nested flow.
	Flow *FlowReport `json:"flow,omitempty"`
}

// Progress reports a step of a running flow as it starts and as it ends.
type Progress struct {
	// Flow is the id of the flow that the step belongs to.
	Flow string `json:"flow"`
	// Depth is 0 in the flow that was called, and one more in each nested flow.
	Depth int `json:"depth"`
	Total int `json:"total"`
	StepReport
}

// Status is the state of a step.
type Status string

// The statuses. Running appears only in [Progress].
const (
	Pending Status = "pending"
	Running Status = "running"
	Done    Status = "done"
	Skipped Status = "skipped"
	Failed  Status = "failed"
)

// Effect is what is known of a step's mark on the page.
type Effect string

// The effects.
const (
	NoEffect   Effect = "none"       // nothing was touched
	Dispatched Effect = "dispatched" // it ran
	Verified   Effect = "verified"   // its expect or read-back held
	Unknown    Effect = "unknown"    // it started, and may or may not have worked
)

// A Failure explains a receipt that is not OK.
type Failure struct {
	Code Code `json:"code"`
	// Cause is the failed step's own code, under StepFailed.
	Cause Code `json:"cause,omitempty"`
	// Step is the index of the failed step in the flow that was called.
	Step int `json:"step,omitempty"`
	// Effect is that of the step or action that failed: NoEffect or Unknown.
	Effect Effect `json:"effect"`
	// Message tells a model where it stopped, what stands, and what to do next.
	Message string `json:"message"`
	// Reason is the part of the message that says what went wrong, which suits a person too.
	Reason string `json:"reason,omitempty"`
	// Problems lists every violation, under InvalidParams.
	Problems []Problem `json:"problems,omitempty"`
	// Nearest lists similar ids, under ActionNotFound.
	Nearest []string `json:"nearest,omitempty"`
	// Undeclared is set, under ActionNotFound, when the page has never declared the action.
	Undeclared bool `json:"undeclared,omitempty"`
	// Resume is set when it is safe to continue.
	Resume *Handle `json:"resume,omitempty"`
}

// A Handle continues a failed flow through [ResumeAction].
type Handle struct {
	RunID string `json:"runId"`
	From  int    `json:"from"`
}

// Code classifies a failure. Codes are stable; messages are not.
type Code string

// The codes.
const (
	ActionNotFound     Code = "ACTION_NOT_FOUND"
	InvalidDeclaration Code = "INVALID_DECLARATION"
	InvalidParams      Code = "INVALID_PARAMS"
	ActionUnavailable  Code = "ACTION_UNAVAILABLE"
	PermissionDenied   Code = "PERMISSION_DENIED"
	ExecutionFailed    Code = "EXECUTION_FAILED"
	ExpectationFailed  Code = "EXPECTATION_FAILED"
	NotSettled         Code = "NOT_SETTLED"
	Interrupted        Code = "INTERRUPTED"
	Cancelled          Code = "CANCELLED"
	StepFailed         Code = "STEP_FAILED"
	ResumeStale        Code = "RESUME_STALE"
	ResumeNotFound     Code = "RESUME_NOT_FOUND"
	LimitExceeded      Code = "LIMIT_EXCEEDED"
	RuntimeUnavailable Code = "RUNTIME_UNAVAILABLE"
)
