package resources

import (
	"context"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/registry"
)

type modelSpec struct {
	header
	models.ModelChange
}

func (m *modelSpec) finish(opener) error { return m.Check(m.Name) }
func (m *modelSpec) uses() []flows.Use   { return nil }

// plan always sends a key that the document has, since the stored one cannot be read.
func (m *modelSpec) plan(ctx context.Context, p *planner, r *Resource) ([]step, error) {
	var stored models.ModelProfile
	exists, err := p.server.find(ctx, r.path, &stored)
	if err != nil {
		return nil, err
	}
	steps := p.put(r, exists, equal(stored.Spec, m.Spec) && m.APIKey == nil, m.ModelChange)
	return steps, checkSource(steps, stored.Meta)
}

// checkSource refuses to change what the server's operator defined outside the API.
func checkSource(steps []step, stored registry.Meta) error {
	if steps != nil && stored.Name != "" && stored.Source != registry.FromAPI {
		return problemAt("name", "the server defines %q in its own settings (%s); change it there, or use another name", stored.Name, stored.Source)
	}
	return nil
}

func nameFromAPI(m registry.Meta) string {
	if m.Source != registry.FromAPI {
		return ""
	}
	return m.Name
}

func exportModels(ctx context.Context, e *exporter, k kind) error {
	return exportAll(ctx, e, k, func(m models.ModelProfile) string { return nameFromAPI(m.Meta) }, func(h header, m models.ModelProfile) (spec, error) {
		if m.HasAPIKey {
			e.note(h, "its apiKey is left out")
		}
		return &modelSpec{h, models.ModelChange{Spec: m.Spec}}, nil
	})
}
