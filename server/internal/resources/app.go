package resources

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/api"
	"github.com/stepwell-run/stepwell/server/internal/assistant"
	"github.com/stepwell-run/stepwell/server/internal/auth"
)

const agentFlowsRoute, assistantRoute = "/agent-flows", "/assistant"

// An appSpec that lacks AgentFlows or Assistant keeps the stored ones.
type appSpec struct {
	header
	Origins    []string                     `json:"origins"`
	AgentFlows []string                     `json:"agentFlows,omitzero" maxItems:"1000"`
	Assistant  *assistant.AssistantSettings `json:"assistant,omitempty"`
}

func (a *appSpec) uses() []flows.Use { return nil }

func (a *appSpec) finish(opener) (err error) {
	slices.Sort(a.AgentFlows)
	a.AgentFlows = slices.Compact(a.AgentFlows)
	a.Origins, err = auth.CheckApp(a.Name, a.Origins)
	return err
}

func (a *appSpec) plan(ctx context.Context, p *planner, r *Resource) ([]step, error) {
	var stored auth.App
	exists, err := p.server.find(ctx, r.path, &stored)
	if err != nil || exists && p.KeepExisting {
		return nil, err
	}
	steps := p.put(r, exists, slices.Equal(stored.Origins, a.Origins), map[string]any{"origins": a.Origins})
	offered, settings, err := p.server.appSettings(ctx, r.path)
	// Both name flows and agents, which in turn may need the app.
	if a.AgentFlows != nil && !slices.Equal(offered, a.AgentFlows) {
		steps = append(steps, step{outcome: "agentFlows set", method: http.MethodPut, path: r.path + agentFlowsRoute, body: api.OfferedFlows{Flows: a.AgentFlows},
			last: true, place: func(path string) string { return "agentFlows" + strings.TrimPrefix(path, "flows") }})
	}
	if a.Assistant != nil && a.Assistant.WithDefaults() != settings {
		steps = append(steps, step{outcome: "assistant set", method: http.MethodPut, path: r.path + assistantRoute, body: a.Assistant,
			last: true, place: func(path string) string { return flows.Join("assistant", path) }})
	}
	return steps, err
}

// appSettings returns what an app has beside its origins, or what a new one starts with.
func (s Server) appSettings(ctx context.Context, path string) (agentFlows []string, settings assistant.AssistantSettings, err error) {
	var offered api.OfferedFlows
	if _, err = s.find(ctx, path+agentFlowsRoute, &offered); err == nil {
		_, err = s.find(ctx, path+assistantRoute, &settings)
	}
	return offered.Flows, settings.WithDefaults(), err
}

func exportApps(ctx context.Context, e *exporter, k kind) error {
	return exportAll(ctx, e, k, func(a auth.App) string { return a.Name }, func(h header, a auth.App) (spec, error) {
		app := &appSpec{header: h, Origins: a.Origins}
		offered, settings, err := e.server.appSettings(ctx, k.route+"/"+a.Name)
		if len(offered) > 0 {
			app.AgentFlows = offered
		}
		if settings != (assistant.AssistantSettings{}).WithDefaults() {
			app.Assistant = &settings
		}
		return app, err
	})
}
