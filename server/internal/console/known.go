package console

import (
	"context"
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/pages"
	"github.com/stepwell-run/stepwell/server/internal/tools"
)

const (
	// maxOffered is the most names of one kind that a form offers. Others can be typed.
	maxOffered = 500
	// tabsConsulted is how many of an app's tabs, the latest first, make up its catalogue.
	tabsConsulted = 50
)

// knownThings looks up what a form offers, at most once in a request. A look-up
// that fails is logged and offers nothing, so that the edit itself is not lost.
type knownThings struct {
	console    *Console
	ctx        context.Context
	names      map[string][]string
	catalogues map[string]page.Catalogue
}

func (k *knownThings) Names(kind string) []string {
	if names, ok := k.names[kind]; ok {
		return names
	}
	names, err := k.console.namesOf(k.ctx, kind)
	k.log(kind, err)
	k.names[kind] = names
	return names
}

func (k *knownThings) log(kind string, err error) {
	if err != nil && k.ctx.Err() == nil {
		k.console.Log.Error("cannot list names for a form", "kind", kind, "error", err)
	}
}

func (c *Console) known(ctx context.Context) *knownThings {
	return &knownThings{c, ctx, map[string][]string{}, map[string]page.Catalogue{}}
}

func (c *Console) namesOf(ctx context.Context, kind string) ([]string, error) {
	switch kind {
	case "agent":
		agents, err := c.Catalog.Agents(ctx, "", maxOffered)
		return viewsOf(agents, func(a catalog.AgentRecord) string { return a.Name }), err
	case "flow":
		all, err := c.Catalog.Flows(ctx, catalog.FlowFilter{}, "", maxOffered)
		return viewsOf(all, func(f catalog.FlowRecord) string { return f.ID }), err
	case "tool":
		all, err := c.Tools.List(ctx, "", maxOffered)
		return viewsOf(all, func(t tools.ToolEntry) string { return t.Name }), err
	case "app":
		apps, err := c.Auth.Apps(ctx, "", maxOffered)
		return viewsOf(apps, func(a auth.App) string { return a.Name }), err
	}
	return nil, nil
}

func (k *knownThings) Catalogue(app string) page.Catalogue {
	merged, ok := k.catalogues[app]
	if ok {
		return merged
	}
	tabs, _ := k.console.Pages.List(k.ctx, pages.Filter{App: app, Limit: tabsConsulted})
	for _, tab := range tabs {
		merged.Tools, merged.Checks = append(merged.Tools, tab.Catalogue.Tools...), append(merged.Checks, tab.Catalogue.Checks...)
	}
	remembered, err := k.console.Insight.Remembered(k.ctx, app)
	k.log("action", err)
	merged.Tools = append(merged.Tools, remembered...) // a connected tab's come first, and have their params
	slices.SortStableFunc(merged.Tools, func(a, b page.Tool) int { return strings.Compare(a.ID, b.ID) })
	slices.Sort(merged.Checks)
	merged.Tools = slices.CompactFunc(merged.Tools, func(a, b page.Tool) bool { return a.ID == b.ID })
	merged.Checks = slices.Compact(merged.Checks)
	k.catalogues[app] = merged
	return merged
}
