package templates

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
)

// Run is one execution of a flow.
type Run struct {
	ID, FlowID, FlowVersion, Status string
	Kind                            flows.Kind
	App, Tenant, User               string
	ParentID, RootID, StartedBy     string
	CreatedAt, EndedAt              time.Time
	Input, Output                   json.RawMessage
	Error                           *RunError
}

// RunError is why a run or a step failed.
type RunError struct {
	Code, Message string
	Details       json.RawMessage
	Steps         []string
}

// RunEvent is one entry of a run's history.
type RunEvent struct {
	ID                int64
	RunID, Type, Step string
	At                time.Time
	Data, Value       json.RawMessage
}

// RunFilter is what the list of runs is narrowed to. From and To are dates.
type RunFilter struct{ FlowID, Status, App, User, ParentID, From, To string }

func (f RunFilter) query() []string {
	return []string{"flowId", f.FlowID, "status", f.Status, "app", f.App, "user", f.User, "parentId", f.ParentID, "from", f.From, "to", f.To}
}

// RunList is one page of runs.
type RunList struct {
	Filter RunFilter
	Runs   []Run
	// Paged is set past the first page, and Next is the cursor of the one after.
	Paged bool
	Next  string
}

type runStatus struct {
	name, words string
	tone        tone
}

var runStatuses = []runStatus{
	{"Pending", "Pending", busy},
	{"Running", "Running", busy},
	{"WaitingForInput", "Waiting for input", warn},
	{"WaitingForPage", "Waiting for a page", warn},
	{"Sleeping", "Sleeping", warn},
	{"Succeeded", "Succeeded", good},
	{"Failed", "Failed", bad},
	{"TimedOut", "Timed out", bad},
	{"Cancelled", "Cancelled", neutral},
}

func statusOptions() []Option {
	options := []Option{{"", "Any"}}
	for _, status := range runStatuses {
		options = append(options, Option{status.name, status.words})
	}
	return options
}

func (r Run) standing() (tone, string) {
	for _, status := range runStatuses {
		if status.name == r.Status {
			return status.tone, status.words
		}
	}
	return neutral, r.Status
}

func (r Run) took() string {
	if r.EndedAt.IsZero() {
		return ""
	}
	return elapsed(r.EndedAt.Sub(r.CreatedAt))
}

// elapsed is duration for spans that may be days long.
func elapsed(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return fmt.Sprintf("%.1f days", d.Hours()/24)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%.1f h", d.Hours())
	}
	return duration(d.Seconds() * 1000)
}

// retryWord says what a retry will do.
func (r Run) retryWord() string {
	if r.Status == "Cancelled" || gjson.GetBytes(r.Error.Details, "error.resume").Exists() {
		return "Resume"
	}
	return "Retry"
}
