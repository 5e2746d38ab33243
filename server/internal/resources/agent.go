package resources

import (
	"context"

	"github.com/stepwell-run/stepwell/flows"
)

type agentSpec struct {
	header
	flows.AgentSpec
}

func (a *agentSpec) finish(opener) error { return nil }
func (a *agentSpec) uses() []flows.Use   { return a.Uses() }

func (a *agentSpec) plan(ctx context.Context, p *planner, r *Resource) ([]step, error) {
	var stored flows.AgentSpec
	exists, err := p.server.find(ctx, r.path, &stored)
	return p.put(r, exists, equal(stored, a.WithDefaults()), a.AgentSpec), err
}

func exportAgents(ctx context.Context, e *exporter, k kind) error {
	return exportAll(ctx, e, k, func(a flows.Agent) string { return a.Name }, func(h header, a flows.Agent) (spec, error) {
		return &agentSpec{h, a.AgentSpec}, nil
	})
}
