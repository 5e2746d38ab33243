// Package work keeps what people submit through entries. A work item says what is
// wanted, and its run says how that was done.
package work

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// WorkItem is one submission. In a list it has no input or output.
type WorkItem struct {
	ID          string          `json:"id"`
	Entry       string          `json:"entry"`
	RunID       string          `json:"runId"`
	Status      runs.Status     `json:"status" doc:"That of its run." enum:"Pending,Running,WaitingForInput,WaitingForPage,Sleeping,Succeeded,Failed,Cancelled,TimedOut"`
	SubmittedBy string          `json:"submittedBy"`
	CreatedAt   time.Time       `json:"createdAt"`
	Input       json.RawMessage `json:"input,omitempty" doc:"The values of the entry's fields."`
	Output      json.RawMessage `json:"output,omitempty"`
	Error       *runs.Failure   `json:"error,omitempty"`
}

// Entries checks the values submitted to a published entry, and pins what it is bound to.
type Entries interface {
	Submission(ctx context.Context, entry string, values json.RawMessage) (*flows.Snapshot, error)
}

// Items takes submissions and reports on them.
type Items struct {
	DB      *store.Store
	Catalog Entries
	Runs    *runs.Engine
}

// Submission asks for work through a published entry.
type Submission struct {
	Entry          string
	Input          json.RawMessage
	Subject        auth.Subject
	IdempotencyKey string
}

// Submit returns once the work item and its run are on disk. Neither exists without the other.
func (s *Items) Submit(ctx context.Context, submission Submission) (WorkItem, error) {
	if submission.Input == nil {
		submission.Input = json.RawMessage(`{}`)
	}
	snapshot, err := s.Catalog.Submission(ctx, submission.Entry, submission.Input)
	if err != nil {
		return WorkItem{}, err
	}
	request := runs.Request{Snapshot: snapshot, Input: submission.Input, Subject: submission.Subject, Also: func(tx *store.Tx, runID string) error {
		_, err := tx.Exec(`INSERT INTO work_items (id, entry, run_id) VALUES ($1, $2, $3)`, store.NewID(), submission.Entry, runID)
		return err
	}}
	if submission.IdempotencyKey != "" {
		request.IdempotencyKey = "entry " + submission.Entry + "\n" + submission.IdempotencyKey
	}
	run, err := s.Runs.Start(ctx, request)
	if err != nil {
		return WorkItem{}, err
	}
	return s.find(ctx, "w.run_id", run.ID)
}

// Get returns a work item with its input and its result.
func (s *Items) Get(ctx context.Context, id string) (WorkItem, error) {
	return s.find(ctx, "w.id", id)
}

func (s *Items) find(ctx context.Context, column, id string) (WorkItem, error) {
	item, err := scanItem(s.DB.Read(ctx).QueryRow(selectItems+` WHERE `+column+` = $1`, id))
	if errors.Is(err, store.ErrNoRows) {
		return item, fault.New(fault.NotFound, "there is no work item %q", id)
	} else if err != nil {
		return item, err
	}
	run, err := s.Runs.Summary(ctx, item.RunID)
	if err == nil {
		run, err = s.Runs.Result(ctx, run)
	}
	item.Status, item.Input, item.Output, item.Error = run.Status, run.Input, run.Output, run.Error
	return item, err
}

// Filter selects work items. Empty fields select all.
type Filter struct {
	Entry  string
	Status runs.Status
	// Before is the id at which an earlier page ended.
	Before string
	Limit  int
}

// List returns work items, newest first.
func (s *Items) List(ctx context.Context, filter Filter) ([]WorkItem, error) {
	var where store.Where
	where.Equal("w.entry", filter.Entry)
	where.Equal("r.status", string(filter.Status))
	if filter.Before != "" {
		where.And("w.id < ?", filter.Before)
	}
	query := selectItems + where.String() + `ORDER BY w.id DESC LIMIT ` + where.Arg(filter.Limit)
	return store.All(s.DB.Read(ctx), scanItem, query, where.Args...)
}

const selectItems = `SELECT w.id, w.entry, w.run_id, r.status, r.started_by, r.created_at, r.error FROM work_items w JOIN runs r ON r.id = w.run_id`

func scanItem(row store.Row) (item WorkItem, err error) {
	err = row.Scan(&item.ID, &item.Entry, &item.RunID, &item.Status, &item.SubmittedBy, &item.CreatedAt, store.JSON(&item.Error))
	return item, err
}
