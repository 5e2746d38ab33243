package resources

import (
	"context"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/webhooks"
)

var errNoSecret = problemAt("secret", "is required, because the server has none for it; make one with: openssl rand -base64 32")

type webhookSpec struct {
	header
	webhooks.WebhookChange
}

func (w *webhookSpec) finish(opener) error { return w.Check(w.Name) }
func (w *webhookSpec) uses() []flows.Use   { return nil }

func (w *webhookSpec) plan(ctx context.Context, p *planner, r *Resource) ([]step, error) {
	var stored webhooks.Webhook
	exists, err := p.server.find(ctx, r.path, &stored)
	if err == nil && !exists && w.Secret == nil {
		return nil, errNoSecret
	}
	return p.put(r, exists, equal(stored.WebhookSpec, w.WebhookSpec) && w.Secret == nil, w.WebhookChange), err
}

func exportWebhooks(ctx context.Context, e *exporter, k kind) error {
	err := exportAll(ctx, e, k, func(w webhooks.Webhook) string { return w.Name }, func(h header, w webhooks.Webhook) (spec, error) {
		e.note(h, "its secret is left out")
		return &webhookSpec{h, webhooks.WebhookChange{WebhookSpec: w.WebhookSpec}}, nil
	})
	if !fault.Is(err, fault.Forbidden) {
		return err
	}
	if e.selects(header{Kind: k.name}) {
		e.notes = append(e.notes, "webhooks are left out, as only an admin may read them")
	}
	return nil
}
