package resources

import (
	"context"
	"net/http"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
)

type entrySpec struct {
	header
	flows.Entry
}

func (e *entrySpec) finish(opener) error { return nil }
func (e *entrySpec) uses() []flows.Use   { return []flows.Use{{Path: "binding", Target: e.Binding}} }

func (e *entrySpec) plan(ctx context.Context, p *planner, r *Resource) ([]step, error) {
	var stored catalog.EntryRecord
	exists, err := p.server.find(ctx, r.path, &stored)
	same := equal(stored.Entry, e.Entry)
	if err != nil || p.KeepExisting && exists && (!same || stored.Publication != nil) {
		return nil, err
	}
	steps := p.put(r, exists, same, e.Entry)
	newGeneration := e.Binding == flows.AgentTarget(e.Binding.ID) && p.changing[p.index.find(e.Binding)]
	if p.Publish && (steps != nil || !stored.Published || newGeneration) {
		steps = append(steps, request("published", http.MethodPost, r.path+"/publish", nil))
	}
	return steps, nil
}

// exportEntries gives each entry's published form, or its draft if it has none.
func exportEntries(ctx context.Context, e *exporter, k kind) error {
	return exportAll(ctx, e, k, func(r catalog.EntryRecord) string { return r.Name }, func(h header, r catalog.EntryRecord) (spec, error) {
		if r.Publication == nil || equal(r.Entry, r.Publication.Entry) {
			return &entrySpec{h, r.Entry}, nil
		}
		e.note(h, "this is the published form; the draft has changes that are left out")
		return &entrySpec{h, r.Publication.Entry}, nil
	})
}
