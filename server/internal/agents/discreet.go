package agents

import (
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/tools"
)

// Discreet returns a run's failure as an app's user, or their agent, may see it. It
// keeps back what a provider or a tool said, which may name the operator's hosts and
// accounts, and the text of a question, which may have been put to someone else.
func Discreet(failure *runs.Failure) *runs.Failure {
	switch failure.Code {
	case string(models.CodeUnavailable), string(models.CodeRejected), runs.CodeDeclined, runs.CodeExpired,
		string(tools.CodeNotFound), string(tools.CodeUnavailable), string(tools.CodeFailed), string(tools.CodeLimit):
		return &runs.Failure{Code: failure.Code}
	}
	return failure
}
