package runs

import (
	"context"
	"encoding/json"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// InputStatus is where a question stands.
type InputStatus string

// The statuses of a question.
const (
	InputStatusOpen      InputStatus = "open"
	InputStatusAnswered  InputStatus = "answered"
	InputStatusExpired   InputStatus = "expired"
	InputStatusCancelled InputStatus = "cancelled"
)

// InputRequest is a question that a run has put.
type InputRequest struct {
	ID         string          `json:"id"`
	RunID      string          `json:"runId" doc:"The run that asked."`
	RootRunID  string          `json:"rootRunId"`
	FlowID     string          `json:"flowId"`
	Step       string          `json:"step"`
	Subject    auth.Subject    `json:"subject,omitzero" required:"false"`
	Type       flows.InputType `json:"type" enum:"text,choice,confirmation"`
	Prompt     string          `json:"prompt"`
	Options    []string        `json:"options,omitempty"`
	Assignees  []string        `json:"assignees,omitempty"`
	Details    json.RawMessage `json:"details,omitempty" doc:"What the question is about, such as a tool and its arguments."`
	PersonOnly bool            `json:"personOnly,omitempty" doc:"No agent may answer it."`
	Status     InputStatus     `json:"status" enum:"open,answered,expired,cancelled"`
	CreatedAt  time.Time       `json:"createdAt"`
	ExpiresAt  time.Time       `json:"expiresAt"`
	Answer     *Answer         `json:"answer,omitempty"`
}

// InputFilter selects questions. Its zero value selects all.
type InputFilter struct {
	// RunID selects the questions of that run and its descendants.
	RunID  string
	Status InputStatus
	// After is the id at which an earlier page ended.
	After string
	Limit int
}

// Inputs lists questions, oldest first. A page or agent token sees only those that
// are put to its user.
func (e *Engine) Inputs(ctx context.Context, filter InputFilter) ([]InputRequest, error) {
	var where store.Where
	if principal := auth.From(ctx); principal.Scoped() {
		where.And(`id IN (SELECT input_id FROM input_recipients WHERE subject = ?)`, principal.Subject.String())
	}
	if filter.RunID != "" {
		where.And(`run_id IN (WITH RECURSIVE tree (id) AS (SELECT id FROM runs WHERE id = ? UNION ALL
			SELECT runs.id FROM tree JOIN runs ON runs.parent_id = tree.id AND runs.parent_id <> '') SELECT id FROM tree)`, filter.RunID)
	}
	if filter.Status != "" && len(where.Args) > 0 {
		where.And(`status || '' = ?`, string(filter.Status)) // keeps the planner on the narrower index
	} else {
		where.Equal("status", string(filter.Status))
	}
	if filter.After != "" {
		where.And("id > ?", filter.After)
	}
	query := selectInputs + where.String() + `ORDER BY id LIMIT ` + where.Arg(pageSize(filter.Limit))
	return store.All(e.db.Read(ctx), scanInput, query, where.Args...)
}

const selectInputs = `SELECT request, status, answer FROM input_requests`

func scanInput(row store.Row) (input InputRequest, err error) {
	err = row.Scan(store.JSON(&input), &input.Status, store.JSON(&input.Answer))
	return input, err
}

// inputClosed is the data of the events that close a question.
type inputClosed struct {
	ID    string `json:"id"`
	RunID string `json:"runId"`
}

// closeInput ends the open question of a step, if it has one, with no answer.
func (e *Engine) closeInput(tx *store.Tx, runID, step string, status InputStatus) error {
	closed, err := store.All(tx, scanText, `UPDATE input_requests SET status = $3 WHERE run_id = $1 AND step = $2 AND status = 'open' RETURNING id`,
		runID, step, string(status))
	if err != nil || len(closed) == 0 {
		return err
	}
	return e.appendThroughTree(tx, runID, newEvent("input."+string(status), step, inputClosed{closed[0], runID}, nil))
}
