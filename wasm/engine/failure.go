package engine

import (
	"errors"
	"fmt"

	"github.com/stepwell-run/stepwell/flows/page"
)

// A failure is why a step or a call stopped. Its text may hold secrets until
// the receipt is written.
type failure struct {
	code page.Code
	text string
	// step is the one that failed, or nil if the call failed before any began.
	step     *step
	problems []page.Problem
	nearest  []string
	// undeclared is set when the page has never declared the action.
	undeclared bool
}

func fail(code page.Code, format string, args ...any) *failure {
	return &failure{code: code, text: fmt.Sprintf(format, args...)}
}

// failOn explains a request that went wrong, unless it was only cancelled.
func failOn(err error, code page.Code, what string) *failure {
	if errors.Is(err, errCancelled) {
		return cancelled()
	}
	return fail(code, "%s: %v", what, err)
}

func cancelled() *failure { return fail(page.Cancelled, "it was cancelled") }

func invalid(problems []page.Problem) *failure {
	return &failure{code: page.InvalidParams, text: joinProblems(problems), problems: problems}
}

// inSeconds spells a duration for a message.
func inSeconds(ms float64) string { return page.Text(ms/second) + " s" }

// at lays the failure at a step, so that it is not skipped for being optional.
func (f *failure) at(s *step) *failure {
	f.step = s
	return f
}
