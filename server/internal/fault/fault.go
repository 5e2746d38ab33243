// Package fault holds the errors that the server may show to a caller. Each has
// a stable code, which the HTTP API, the socket and MCP each translate in one
// place. Any other error is logged and reported as Internal.
package fault

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
)

// Code names a kind of failure. Callers may depend on it.
type Code string

// The codes, with the HTTP status of each.
const (
	Malformed            Code = "MALFORMED"             // 400: the request cannot be read
	Unauthenticated      Code = "UNAUTHENTICATED"       // 401
	Forbidden            Code = "FORBIDDEN"             // 403
	NotFound             Code = "NOT_FOUND"             // 404
	Conflict             Code = "CONFLICT"              // 409
	Stale                Code = "STALE"                 // 412: the ETag is not the current one
	TooLarge             Code = "TOO_LARGE"             // 413
	Invalid              Code = "INVALID"               // 422: it was read, and breaks a rule
	PreconditionRequired Code = "PRECONDITION_REQUIRED" // 428: If-Match is missing
	Overloaded           Code = "OVERLOADED"            // 429
	Internal             Code = "INTERNAL"              // 500
	Unavailable          Code = "UNAVAILABLE"           // 503: it may work later
)

// Field is one problem at one place in the input.
type Field struct {
	Path    string `json:"path" doc:"Where the problem is, such as definition.nodes[2].id."`
	Message string `json:"message" doc:"The rule that is broken and, where known, the fix."`
}

// Error is a failure whose message is safe to show.
type Error struct {
	Code    Code
	Message string
	Fields  []Field
}

// New returns an error with a formatted message.
func New(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Error gives the message, followed by one line for each field.
func (e *Error) Error() string {
	var text strings.Builder
	text.WriteString(e.Message)
	for _, f := range e.Fields {
		text.WriteString("\n  ")
		if f.Path != "" {
			text.WriteString(f.Path + ": ")
		}
		text.WriteString(f.Message)
	}
	return text.String()
}

// Is reports whether err is, or wraps, an Error with the given code.
func Is(err error, code Code) bool {
	var e *Error
	return errors.As(err, &e) && e.Code == code
}

// Public returns what a caller may learn of err. An unknown cause is logged and
// replaced by an Internal error.
func Public(log *slog.Logger, err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	log.Error("unexpected failure", "error", err)
	return New(Internal, "the server failed unexpectedly; its log has the cause")
}

// Fields collects problems so that all of them are reported together.
type Fields []Field

// Add records a problem at path.
func (f *Fields) Add(path, format string, args ...any) {
	*f = append(*f, Field{Path: path, Message: fmt.Sprintf(format, args...)})
}

// Err returns an Invalid error that lists the problems, or nil if there are none.
func (f Fields) Err(format string, args ...any) error {
	if len(f) == 0 {
		return nil
	}
	return &Error{Code: Invalid, Message: fmt.Sprintf(format, args...), Fields: f}
}
