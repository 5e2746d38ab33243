// Package tools keeps and calls the tools that an admin registers: HTTP
// endpoints, MCP servers and WASI modules. It makes single calls and knows
// nothing of runs; package agents adds approval and the journal.
package tools

import (
	"encoding/json"
	"errors"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// Codes of the errors that a tool causes.
const (
	CodeNotFound    fault.Code = "TOOL_NOT_FOUND"
	CodeUnavailable fault.Code = "TOOL_UNAVAILABLE" // the call never reached the tool
	CodeFailed      fault.Code = "TOOL_FAILED"
	CodeLimit       fault.Code = "TOOL_LIMIT" // it passed a limit of time, memory or output
)

const (
	maxResultBytes = 1 << 20
	// maxQuoted is how much of a failing tool's own words an error repeats.
	maxQuoted = 1000
)

// Tool is one thing that can be called. An MCP server has many.
type Tool struct {
	Name        string          `json:"name" doc:"NAME, or NAME/TOOL for a tool of an MCP server."`
	Description string          `json:"description,omitempty"`
	InputSchema json.RawMessage `json:"inputSchema,omitempty"`
	Idempotent  bool            `json:"idempotent"`
	Approval    Approval        `json:"approval" enum:"never,agents,always"`
}

// Call is one use of a tool.
type Call struct {
	// Arguments is a JSON object that satisfies the tool's schema.
	Arguments json.RawMessage
	// OperationID is the same for every attempt at this call.
	OperationID string
	RunID       string
	// Subject is the user for whom the run works, or the zero Subject.
	Subject auth.Subject
}

// unknownOutcome marks a call that may have taken effect although it failed.
type unknownOutcome struct{ error }

func (u unknownOutcome) Unwrap() error { return u.error }

// OutcomeUnknown reports whether the call that returned err may have taken
// effect: it was sent, and no answer that settles the matter came back.
func OutcomeUnknown(err error) bool {
	_, unknown := errors.AsType[unknownOutcome](err)
	return unknown
}

// asJSON returns a tool's output as it is if that is JSON, and else as a string.
func asJSON(output string) json.RawMessage {
	if output == "" {
		return json.RawMessage("null")
	}
	if data := []byte(output); json.Valid(data) {
		return data
	}
	text, _ := json.Marshal(output) // a string always encodes
	return text
}
