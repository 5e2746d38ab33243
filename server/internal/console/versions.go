package console

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/Masterminds/semver/v3"
	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/draft"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/templates"
)

// flowAt returns a flow as it is in a version, or in its draft.
func (c *Console) flowAt(ctx context.Context, record catalog.FlowRecord, version string) (flows.Flow, error) {
	if version == templates.DraftVersion {
		return record.Flow, nil
	}
	v, err := c.Catalog.Version(ctx, record.ID, version)
	return flows.Flow{Name: record.ID, Description: v.Description, Definition: v.Definition}, err
}

func (c *Console) releases(ctx context.Context, id string) (releases []templates.FlowRelease, err error) {
	versions, err := c.Catalog.Stamps(ctx, id, "")
	for _, v := range slices.Backward(versions) {
		releases = append(releases, templates.FlowRelease{Version: v.Version.Original(), By: v.By, At: v.At})
	}
	return releases, err
}

// diffVersions leaves out canvas positions. Without a from, every line is new.
func (c *Console) diffVersions(ctx context.Context, record catalog.FlowRecord, from, to string) (templates.Diff, error) {
	var sides [2]string
	for i, version := range []string{from, to} {
		if version == "" {
			continue
		}
		flow, err := c.flowAt(ctx, record, version)
		if err != nil {
			return nil, err
		}
		flow.Definition = flow.Definition.WithoutLayout()
		sides[i] = draft.Of(flow).JSON
	}
	return draft.Diff(sides[0], sides[1])
}

func (c *Console) compareVersions(r *http.Request) (templ.Component, error) {
	record, err := c.Catalog.Flow(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	releases, err := c.releases(r.Context(), record.ID)
	if err != nil {
		return nil, err
	}
	view := templates.FlowComparison{
		Name: record.ID, Versions: []string{templates.DraftVersion},
		From: cmp.Or(filter(r, "from"), record.ActiveVersion, templates.DraftVersion), To: cmp.Or(filter(r, "to"), templates.DraftVersion),
	}
	for _, release := range releases {
		view.Versions = append(view.Versions, release.Version)
	}
	view.Diff, err = c.diffVersions(r.Context(), record, view.From, view.To)
	return templates.ComparePage(view), err
}

func (c *Console) publishPage(r *http.Request) (func(templates.Form) templ.Component, error) {
	record, err := c.editableFlow(r)
	if err != nil {
		return nil, err
	}
	next := "1.0.0"
	if latest, err := semver.StrictNewVersion(record.LatestVersion); err == nil {
		next = latest.IncMinor().String()
	}
	diff, err := c.diffVersions(r.Context(), record, record.ActiveVersion, templates.DraftVersion)
	return func(f templates.Form) templ.Component {
		return templates.PublishPage(flowSummary(record), next, diff, f)
	}, err
}

func (c *Console) publishForm(r *http.Request) (templ.Component, error) {
	page, err := c.publishPage(r)
	if err != nil {
		return nil, err
	}
	return page(templates.Form{}), nil
}

func (c *Console) publishFlow(r *http.Request) (templ.Component, error) {
	id, release := r.PathValue("id"), catalog.Release{Version: filter(r, "version"), Activate: new(r.FormValue("activate") != "")}
	_, refusal := c.Catalog.Publish(r.Context(), id, release, r.FormValue("etag"))
	if refusal == nil {
		return goTo("/flows/"+id, nil)
	}
	if fault.Is(refusal, fault.Stale) {
		refusal = fault.New(fault.Stale, "someone has saved the draft since you opened this page; look over the changes again, then publish")
	}
	page, err := c.publishPage(r)
	if err != nil {
		return nil, err
	}
	return c.rejected(r, refusal, page)
}

func (c *Console) activateVersion(r *http.Request) (templ.Component, error) {
	flow, err := c.Catalog.Activate(r.Context(), r.PathValue("id"), r.FormValue("version"))
	if err != nil {
		return c.flowRefused(r, err)
	}
	return goTo("/flows/"+flow.ID, nil)
}
