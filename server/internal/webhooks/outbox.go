package webhooks

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Delivery is one message to one webhook.
type Delivery struct {
	ID        string          `json:"id" doc:"Its webhook-id, which is the same in every attempt."`
	Status    string          `json:"status" enum:"pending,delivered,failed"`
	Attempts  int             `json:"attempts"`
	NextAt    time.Time       `json:"nextAt,omitzero" required:"false"`
	Error     string          `json:"error,omitempty" doc:"Why the last attempt failed."`
	CreatedAt time.Time       `json:"createdAt"`
	Body      json.RawMessage `json:"body"`
}

type message struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"`
	Data      struct {
		Run          runs.Record     `json:"run"`
		Link         string          `json:"link"`
		InputRequest json.RawMessage `json:"inputRequest,omitempty"`
	} `json:"data"`
}

func (w Webhook) wants(event, flow string) bool {
	return (len(w.Events) == 0 || slices.Contains(w.Events, event)) && (len(w.Flows) == 0 || slices.Contains(w.Flows, flow))
}

// enqueue reports top-level runs only. A child's question is an event of its root too.
func (s *Service) enqueue(tx *store.Tx, runID string, event *runs.Event) error {
	known := *s.known.Load()
	if len(known) == 0 || !slices.Contains(EventTypes, event.Type) {
		return nil
	}
	run, err := runs.ReadSummary(tx, runID)
	if err != nil || run.ParentID != "" {
		return err
	}
	m := message{Type: event.Type, Timestamp: event.At}
	m.Data.Run, m.Data.Link = run, s.publicURL+"/runs/"+runID
	if event.Type == runs.InputRequested {
		m.Data.InputRequest = event.Data
	}
	for _, w := range known {
		if !w.wants(event.Type, run.FlowID) {
			continue
		}
		if _, err := tx.Exec(`INSERT INTO webhook_deliveries (id, webhook, body, status, attempts, due_at, error, created_at)
			SELECT $1, name, $3, 'pending', 0, CAST($4 AS BIGINT), '', CAST($4 AS BIGINT) FROM webhooks WHERE name = $2`,
			store.NewID(), w.Name, store.JSON(m), store.Now()); err != nil {
			return err
		}
		tx.AfterCommit(func() { s.bus.Publish(TopicDue, nil) })
	}
	return nil
}

const selectDeliveries = `SELECT id, status, attempts, due_at, error, created_at, body FROM webhook_deliveries`

func scanDelivery(row store.Row) (d Delivery, err error) {
	err = row.Scan(&d.ID, &d.Status, &d.Attempts, &d.NextAt, &d.Error, &d.CreatedAt, &d.Body)
	return d, err
}

// Deliveries lists a webhook's messages, newest first. Before is the id at which an earlier page ended.
func (s *Service) Deliveries(ctx context.Context, name, status, before string, limit int) ([]Delivery, error) {
	if _, err := s.Get(ctx, name); err != nil {
		return nil, err
	}
	var where store.Where
	where.Equal("webhook", name)
	where.Equal("status", status)
	if before != "" {
		where.And("id < ?", before)
	}
	query := selectDeliveries + where.String() + `ORDER BY id DESC LIMIT ` + where.Arg(limit)
	return store.All(s.db.Read(ctx), scanDelivery, query, where.Args...)
}

// Resend makes a message due now. One that has used up its attempts gets one more.
func (s *Service) Resend(ctx context.Context, name, id string) error {
	return s.db.Write(ctx, func(tx *store.Tx) error {
		found, err := tx.Exec(`UPDATE webhook_deliveries SET status = 'pending', due_at = $3 WHERE webhook = $1 AND id = $2`, name, id, store.Now())
		if err == nil && found == 0 {
			return fault.New(fault.NotFound, "webhook %q has no delivery %q", name, id)
		}
		tx.AfterCommit(func() { s.bus.Publish(TopicDue, nil) })
		return auth.Audit(ctx, tx, "webhook.resend", name)
	})
}
