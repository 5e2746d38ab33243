// Package triggers starts runs on a schedule, or when a signed webhook arrives.
// Every node may try each occurrence; the database lets one of them start it.
package triggers

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/registry"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/server/internal/webhooks"
)

// Config is what triggers work with.
type Config struct {
	DB      *store.Store
	Box     *auth.Box
	Bus     bus.Bus
	Auth    *auth.Service
	Catalog *catalog.Catalog
	Runs    *runs.Engine
	Log     *slog.Logger
	// PublicURL has no final slash.
	PublicURL string
}

// Service keeps triggers and starts their runs.
type Service struct {
	Config
	stored *registry.Registry[TriggerSpec, receiver]
}

// New returns the triggers in the database. Nothing is scheduled unless [Service.StartDue] is called.
func New(config Config) *Service {
	config.Catalog.GuardDelete(userOfFlow)
	return &Service{config, registry.New(config.DB, config.Box, config.Bus, "trigger", newReceiver)}
}

// Close stops listening for changes.
func (s *Service) Close() error {
	s.stored.Close()
	return nil
}

// Trigger is a stored trigger, and how it has fared.
type Trigger struct {
	Name string `json:"name"`
	TriggerSpec
	URL       string    `json:"url,omitempty" doc:"Where to post a webhook."`
	NextAt    time.Time `json:"nextAt,omitzero" required:"false"`
	LastAt    time.Time `json:"lastAt,omitzero" required:"false" doc:"When it last occurred."`
	LastRunID string    `json:"lastRunId,omitempty"`
	LastNote  string    `json:"lastNote,omitempty" doc:"Why the last occurrence started no run."`
	UpdatedAt time.Time `json:"updatedAt"`
	UpdatedBy string    `json:"updatedBy"`

	revision string
}

const selectTriggers = `SELECT t.name, t.spec, t.updated_at, t.updated_by, s.revision, s.due_at, s.last_at, s.last_run_id, s.last_note
	FROM triggers t JOIN trigger_states s ON s.name = t.name `

func (s *Service) scan(row store.Row) (t Trigger, err error) {
	err = row.Scan(&t.Name, store.JSON(&t.TriggerSpec), &t.UpdatedAt, &t.UpdatedBy, &t.revision, &t.NextAt, &t.LastAt, &t.LastRunID, &t.LastNote)
	if t.Type == Webhook {
		t.URL = s.PublicURL + HookPath + t.Name
	}
	return t, err
}

func (s *Service) read(db store.Reader, name string) (Trigger, error) {
	t, err := s.scan(db.QueryRow(selectTriggers+`WHERE t.name = $1`, name))
	if errors.Is(err, store.ErrNoRows) {
		err = fault.New(fault.NotFound, "there is no trigger %q", name)
	}
	return t, err
}

// Get returns a trigger.
func (s *Service) Get(ctx context.Context, name string) (Trigger, error) {
	return s.read(s.DB.Read(ctx), name)
}

// List returns up to limit triggers whose names follow after.
func (s *Service) List(ctx context.Context, after string, limit int) ([]Trigger, error) {
	return store.All(s.DB.Read(ctx), s.scan, selectTriggers+`WHERE t.name > $1 ORDER BY t.name LIMIT $2`, after, limit)
}

// Delete removes a trigger. Its runs go on.
func (s *Service) Delete(ctx context.Context, name string) error { return s.stored.Delete(ctx, name) }

// Put creates or replaces a trigger. Its next occurrence stands unless its schedule changes.
func (s *Service) Put(ctx context.Context, name string, change TriggerChange) (saved Trigger, err error) {
	if err := change.Check(name); err != nil {
		return saved, err
	}
	if err := s.checkReferences(ctx, name, change.TriggerSpec); err != nil {
		return saved, err
	}
	if change.Type != Webhook {
		change.Secret = new("")
	}
	err = s.DB.Write(ctx, func(tx *store.Tx) (err error) {
		if err = s.put(ctx, tx, name, change); err == nil {
			saved, err = s.read(tx, name)
		}
		return err
	})
	return saved, err
}

func (s *Service) put(ctx context.Context, tx *store.Tx, name string, change TriggerChange) error {
	// The write locks the flow against a delete that has not seen this trigger.
	if found, err := tx.Exec(`UPDATE flows SET id = id WHERE id = $1`, change.Flow.FlowID); err != nil {
		return err
	} else if found == 0 {
		return refusal(fault.Fields{{Path: "flow.flowId", Message: "the flow has just been deleted"}}, name)
	}
	before, err := s.read(tx, name)
	if err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	entry, err := s.stored.Put(ctx, tx, name, change.TriggerSpec, change.Secret)
	if err != nil {
		return err
	} else if change.Type == Webhook && !entry.HasSecret() {
		return refusal(webhooks.NoSecret, name)
	}
	due, err := change.next(entry.UpdatedAt, entry.UpdatedAt)
	if err != nil {
		return err
	}
	_, err = tx.Exec(`INSERT INTO trigger_states (name, flow_id, revision, due_at, last_run_id, last_note) VALUES ($1, $2, $3, $4, '', '')
		ON CONFLICT (name) DO UPDATE SET flow_id = excluded.flow_id, revision = excluded.revision,
			due_at = CASE WHEN $5 THEN trigger_states.due_at ELSE excluded.due_at END`,
		name, change.Flow.FlowID, store.NewID(), due, before.sameSchedule(change.TriggerSpec))
	return err
}

// checkReferences refuses now what would otherwise fail at night. The flow need not be published yet.
func (s *Service) checkReferences(ctx context.Context, name string, spec TriggerSpec) error {
	var problems fault.Fields
	if spec.Subject != nil {
		if _, err := s.Auth.App(ctx, spec.Subject.App); fault.Is(err, fault.NotFound) {
			problems.Add("subject.app", "%v", err)
		} else if err != nil {
			return err
		}
	}
	switch snapshot, err := s.Catalog.Pin(ctx, spec.Flow); {
	case fault.Is(err, fault.NotFound):
		problems.Add("flow", "%v", err)
	case err != nil && !permanent(err):
		return err
	case err == nil && spec.Type != Webhook && !spec.Paused:
		input := spec.Input
		if input == nil {
			input = json.RawMessage(`{}`)
		}
		for _, problem := range flows.CheckValue(snapshot.Root.Definition.InputSchema, input).Under("input") {
			problems.Add(problem.Path, "%s", problem.Message)
		}
	}
	return refusal(problems, name)
}

func userOfFlow(_ context.Context, db store.Reader, flowID string) (string, error) {
	var name string
	err := db.QueryRow(`SELECT name FROM trigger_states WHERE flow_id = $1 ORDER BY name LIMIT 1`, flowID).Scan(&name)
	if errors.Is(err, store.ErrNoRows) {
		return "", nil
	}
	return "trigger " + name, err
}
