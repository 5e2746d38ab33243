package runs

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Record is a run as others see it. In a list it has no input, output or steps.
type Record struct {
	ID          string          `json:"id"`
	FlowID      string          `json:"flowId"`
	FlowVersion string          `json:"flowVersion,omitempty" doc:"Absent for a run of the draft."`
	FlowKind    flows.Kind      `json:"flowKind"`
	Status      Status          `json:"status" enum:"Pending,Running,WaitingForInput,WaitingForPage,Sleeping,Succeeded,Failed,Cancelled,TimedOut"`
	Subject     auth.Subject    `json:"subject,omitzero" required:"false"`
	ParentID    string          `json:"parentId,omitempty"`
	ParentStep  string          `json:"parentStep,omitempty"`
	RootID      string          `json:"rootId,omitempty" doc:"The run at the top of a child's tree."`
	StartedBy   string          `json:"startedBy"`
	CreatedAt   time.Time       `json:"createdAt"`
	EndedAt     time.Time       `json:"endedAt,omitzero" required:"false"`
	LastEventID int64           `json:"lastEventId" doc:"The newest event that this record reflects."`
	Input       json.RawMessage `json:"input,omitempty"`
	Output      json.RawMessage `json:"output,omitempty"`
	Error       *Failure        `json:"error,omitempty"`
	Steps       []StepRecord    `json:"steps,omitempty"`

	snapshot string
	opening  []Event // as much of its history as is known without reading it
}

const selectRecords = `SELECT id, flow_id, flow_version, flow_kind, status, app, tenant, user_id, parent_id, parent_step, root_id,
	started_by, created_at, ended_at, last_event, error, snapshot FROM runs`

func scanRecord(row store.Row) (r Record, err error) {
	err = row.Scan(&r.ID, &r.FlowID, &r.FlowVersion, (*string)(&r.FlowKind), (*string)(&r.Status), &r.Subject.App, &r.Subject.Tenant, &r.Subject.User,
		&r.ParentID, &r.ParentStep, &r.RootID, &r.StartedBy, &r.CreatedAt, &r.EndedAt, &r.LastEventID, store.JSON(&r.Error), &r.snapshot)
	if r.ParentID == "" {
		r.RootID = ""
	}
	return r, err
}

// visible reports whether the run exists for the caller. To a page or agent token, another subject's does not.
func (run Record) visible(ctx context.Context) bool {
	principal := auth.From(ctx)
	return !principal.Scoped() || principal.Reaches(run.Subject)
}

// readRecord returns a run's row.
func readRecord(ctx context.Context, db store.Reader, id string) (Record, error) {
	run, err := scanRecord(db.QueryRow(selectRecords+` WHERE id = $1`, id))
	if errors.Is(err, store.ErrNoRows) || err == nil && !run.visible(ctx) {
		return Record{}, errNoRun(id)
	}
	return run, err
}

func errNoRun(id string) error { return fault.New(fault.NotFound, "there is no run %q", id) }

// Summary returns a run as a list has it.
func (e *Engine) Summary(ctx context.Context, id string) (Record, error) {
	return readRecord(ctx, e.db.Read(ctx), id)
}

// Get returns a run with its input, its result and its steps, all as of one moment.
func (e *Engine) Get(ctx context.Context, id string) (Record, error) {
	run, err := e.Summary(ctx, id)
	if err != nil {
		return Record{}, err
	}
	return e.Detail(ctx, run)
}
