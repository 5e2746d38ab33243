package resources

import (
	"context"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/triggers"
)

type triggerSpec struct {
	header
	triggers.TriggerChange
}

func (t *triggerSpec) finish(opener) error { return t.Check(t.Name) }

func (t *triggerSpec) uses() []flows.Use {
	return []flows.Use{{Path: "flow", Target: flows.Target{Kind: flows.TargetFlow, ID: t.Flow.FlowID, Version: t.Flow.Version}}}
}

func (t *triggerSpec) plan(ctx context.Context, p *planner, r *Resource) ([]step, error) {
	var stored triggers.Trigger
	exists, err := p.server.find(ctx, r.path, &stored)
	if err == nil && t.Type == triggers.Webhook && stored.Type != triggers.Webhook && t.Secret == nil {
		return nil, errNoSecret
	}
	return p.put(r, exists, equal(stored.TriggerSpec, t.TriggerSpec) && t.Secret == nil, t.TriggerChange), err
}

func exportTriggers(ctx context.Context, e *exporter, k kind) error {
	return exportAll(ctx, e, k, func(t triggers.Trigger) string { return t.Name }, func(h header, t triggers.Trigger) (spec, error) {
		if t.Type == triggers.Webhook {
			e.note(h, "its secret is left out")
		}
		return &triggerSpec{h, triggers.TriggerChange{TriggerSpec: t.TriggerSpec}}, nil
	})
}
