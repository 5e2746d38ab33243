// Package webhooks tells other systems when a run ends or waits. A message is stored
// in the transaction of the event that it reports, and sent at least once, signed
// as Standard Webhooks defines.
package webhooks

import (
	"context"
	"log/slog"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/registry"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// TopicDue announces a message to send.
const TopicDue = "webhooks.due"

// EventTypes are the events that a webhook can ask for.
var EventTypes = []string{runs.RunSucceeded, runs.RunFailed, runs.RunCancelled, runs.RunTimedOut, runs.RunWaiting, runs.InputRequested}

// WebhookSpec says which events to post, and where.
type WebhookSpec struct {
	URL    string   `json:"url" maxLength:"2048"`
	Events []string `json:"events,omitempty" doc:"Some of run.succeeded, run.failed, run.cancelled, run.timedOut, run.waiting and input.requested. All by default."`
	Flows  []string `json:"flows,omitempty" maxItems:"1000" doc:"Only the runs of these flows."`
}

// WebhookChange is a webhook as it is saved.
type WebhookChange struct {
	WebhookSpec
	Secret *string `json:"secret,omitempty" writeOnly:"true" doc:"Signs each message. Leave it out to keep the stored one."`
}

// Webhook is a stored webhook.
type Webhook struct {
	Name string `json:"name"`
	WebhookSpec
	UpdatedAt time.Time `json:"updatedAt"`
	UpdatedBy string    `json:"updatedBy"`
}

type endpoint struct {
	url string
	key *standardwebhooks.Webhook
}

// Service keeps webhooks and delivers their messages.
type Service struct {
	db        *store.Store
	bus       bus.Bus
	log       *slog.Logger
	publicURL string
	stored    *registry.Registry[WebhookSpec, endpoint]

	// known spares each run a query. It is replaced while refreshing is held.
	known      atomic.Pointer[[]Webhook]
	refreshing sync.Mutex

	sending sync.Map // the names of the webhooks that have a sender
	senders sync.WaitGroup
}

// New returns the webhooks in db, and has the engine's runs reported to them.
// Nothing is sent unless [Service.SendDue] is called.
func New(ctx context.Context, db *store.Store, box *auth.Box, b bus.Bus, engine *runs.Engine, publicURL string, log *slog.Logger) (*Service, error) {
	s := &Service{db: db, bus: b, log: log, publicURL: publicURL}
	s.stored = registry.New(db, box, b, "webhook", func(e registry.Entry[WebhookSpec], secret string) (endpoint, error) {
		key, err := Key(secret)
		return endpoint{e.Spec.URL, key}, err
	})
	engine.Observe(runs.Observer{Stored: s.enqueue})
	return s, s.refresh(ctx)
}

// Close waits for the senders, whose context must have ended.
func (s *Service) Close() error {
	s.senders.Wait()
	s.stored.Close()
	client.CloseIdleConnections()
	return nil
}

func (s *Service) refresh(ctx context.Context) error {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	all, err := s.List(ctx, "", math.MaxInt32)
	if err == nil {
		s.known.Store(&all)
	}
	return err
}

func webhookOf(e registry.Entry[WebhookSpec]) Webhook {
	return Webhook{e.Name, e.Spec, e.UpdatedAt, e.UpdatedBy}
}

// Get returns a webhook.
func (s *Service) Get(ctx context.Context, name string) (Webhook, error) {
	entry, err := s.stored.Get(s.db.Read(ctx), name)
	return webhookOf(entry), err
}

// List returns up to limit webhooks whose names follow after.
func (s *Service) List(ctx context.Context, after string, limit int) ([]Webhook, error) {
	entries, err := s.stored.List(ctx, after, limit)
	all := make([]Webhook, len(entries))
	for i, entry := range entries {
		all[i] = webhookOf(entry)
	}
	return all, err
}

// Check finds every problem that does not depend on what a server holds.
func (c WebhookChange) Check(name string) error {
	if err := registry.CheckName("webhook", name); err != nil {
		return err
	}
	var problems fault.Fields
	registry.CheckURL(&problems, "url", c.URL)
	for _, event := range c.Events {
		if !slices.Contains(EventTypes, event) {
			problems.Add("events", "%q is not one of %s", event, strings.Join(EventTypes, ", "))
		}
	}
	if c.Secret != nil {
		CheckSecret(&problems, *c.Secret)
	}
	return problems.Err("webhook %q cannot be saved", name)
}

// Put creates or replaces a webhook. Its pending messages go to the new address.
func (s *Service) Put(ctx context.Context, name string, change WebhookChange) (saved Webhook, err error) {
	if err := change.Check(name); err != nil {
		return saved, err
	}
	err = s.db.Write(ctx, func(tx *store.Tx) error {
		entry, err := s.stored.Put(ctx, tx, name, change.WebhookSpec, change.Secret)
		if saved = webhookOf(entry); err == nil && !entry.HasSecret() {
			return NoSecret.Err("webhook %q cannot be saved", name)
		}
		return err
	})
	if err != nil {
		return saved, err
	}
	return saved, store.Afterwards(ctx, func(ctx context.Context) error {
		s.bus.Publish(TopicDue, nil) // so that other nodes learn of it now, and not at their next look
		return s.refresh(ctx)
	})
}

// Delete removes a webhook with its messages.
func (s *Service) Delete(ctx context.Context, name string) error { return s.stored.Delete(ctx, name) }
