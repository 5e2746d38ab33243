package resources

import (
	"context"
	"slices"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
)

type appSpec struct {
	header
	Origins []string `json:"origins"`
}

func (a *appSpec) uses() []flows.Use { return nil }

func (a *appSpec) finish(opener) (err error) {
	a.Origins, err = auth.CheckApp(a.Name, a.Origins)
	return err
}

func (a *appSpec) plan(ctx context.Context, p *planner, r *Resource) ([]step, error) {
	var stored auth.App
	exists, err := p.server.find(ctx, r.path, &stored)
	return p.put(r, exists, slices.Equal(stored.Origins, a.Origins), map[string]any{"origins": a.Origins}), err
}

func exportApps(ctx context.Context, e *exporter, k kind) error {
	return exportAll(ctx, e, k, func(a auth.App) string { return a.Name }, func(h header, a auth.App) (spec, error) {
		return &appSpec{h, a.Origins}, nil
	})
}
