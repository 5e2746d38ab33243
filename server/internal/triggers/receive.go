package triggers

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/registry"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/webhooks"
)

// HookPath is followed by a trigger's name.
const HookPath = "/hooks/"

type receiver struct {
	TriggerSpec
	key *standardwebhooks.Webhook
}

func newReceiver(entry registry.Entry[TriggerSpec], secret string) (receiver, error) {
	if entry.Spec.Type != Webhook {
		return receiver{}, fault.New(fault.NotFound, "there is no trigger %q", entry.Name)
	}
	key, err := webhooks.Key(secret)
	return receiver{entry.Spec, key}, err
}

// Hook takes webhooks at HookPath+"{name}". It answers once the run is on disk, and
// answers a repeat of a webhook-id with the run that the first one started.
func (s *Service) Hook(writeError func(http.ResponseWriter, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		run, err := s.receive(r.Context(), r.PathValue("name"), r.Header, http.MaxBytesReader(w, r.Body, runs.MaxValueBytes))
		if err != nil {
			writeError(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusAccepted)
		_ = json.NewEncoder(w).Encode(map[string]string{"runId": run.ID})
	}
}

func (s *Service) receive(ctx context.Context, name string, header http.Header, body io.Reader) (none runs.Record, _ error) {
	if err := registry.CheckName("trigger", name); err != nil {
		return none, err
	}
	t, err := s.stored.Use(ctx, name)
	if err != nil {
		return none, err
	}
	payload, err := io.ReadAll(body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return none, fault.New(fault.TooLarge, "the payload is over the limit of %d MiB", runs.MaxValueBytes>>20)
	} else if err != nil {
		return none, fault.New(fault.Malformed, "the payload did not arrive whole within 1 minute")
	}
	if err := t.key.Verify(payload, header); err != nil {
		return none, fault.New(fault.Unauthenticated, "%v; send webhook-id, a current webhook-timestamp and webhook-signature, as Standard Webhooks defines them", err)
	}
	switch {
	case t.Paused:
		return none, fault.New(fault.Unavailable, "trigger %q is paused", name)
	case !json.Valid(payload):
		return none, fault.New(fault.Malformed, "the payload is not JSON")
	}
	id := header.Get(standardwebhooks.HeaderWebhookID)
	return s.start(asTrigger(ctx, name), t.TriggerSpec, runs.Request{Input: payload, IdempotencyKey: id, Also: noteRun(name)})
}
