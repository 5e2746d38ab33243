package console

import (
	"cmp"
	"net/http"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/draft"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/templates"
)

// latestRuns is how many runs a flow's page lists.
const latestRuns = 5

func (c *Console) flowList(r *http.Request) (templ.Component, error) {
	list := templates.FlowList{Search: filter(r, "search"), Kind: filter(r, "kind"), System: filter(r, "system") != "", After: filter(r, "after")}
	found, err := c.Catalog.Flows(r.Context(), catalog.FlowFilter{System: list.System, Kind: flows.Kind(list.Kind), Search: list.Search}, list.After, pageSize+1)
	found, list.Next = firstPage(found, func(flow catalog.FlowRecord) string { return flow.ID })
	list.Flows = viewsOf(found, flowSummary)
	return templates.Flows(list), err
}

func flowSummary(f catalog.FlowRecord) templates.FlowSummary {
	return templates.FlowSummary{
		Flow: f.Flow, ETag: f.ETag, ActiveVersion: f.ActiveVersion, Changed: f.ActiveVersion != "" && f.Hash != f.ActiveHash,
		System: f.SystemManaged, UpdatedAt: f.UpdatedAt, UpdatedBy: f.UpdatedBy,
	}
}

func (c *Console) flow(r *http.Request) (templ.Component, error) {
	details, err := c.flowDetails(r, cmp.Or(filter(r, "version"), templates.DraftVersion))
	return templates.FlowPage(details), err
}

func (c *Console) flowDetails(r *http.Request, version string) (d templates.FlowDetails, err error) {
	record, err := c.Catalog.Flow(r.Context(), r.PathValue("id"))
	if err != nil {
		return d, err
	}
	d = templates.FlowDetails{FlowSummary: flowSummary(record), Shown: version}
	if d.Flow, err = c.flowAt(r.Context(), record, version); err != nil {
		return d, err
	}
	if d.Versions, err = c.releases(r.Context(), record.ID); err != nil {
		return d, err
	}
	latest, err := c.Runs.List(r.Context(), runs.Filter{FlowID: record.ID, Limit: latestRuns})
	if err != nil {
		return d, err
	}
	d.Runs = viewsOf(latest, runView)
	d.YAML, err = draft.YAML(draft.Of(d.Flow).JSON)
	return d, err
}

// flowRefused shows the flow's page under the reason why one of its buttons did nothing.
func (c *Console) flowRefused(r *http.Request, refusal error) (templ.Component, error) {
	details, err := c.flowDetails(r, templates.DraftVersion)
	if err != nil {
		return nil, err
	}
	return c.rejected(r, refusal, func(f templates.Form) templ.Component {
		details.Refusal = f
		return templates.FlowPage(details)
	})
}

func (c *Console) deleteFlow(r *http.Request) (templ.Component, error) {
	if err := c.Catalog.DeleteFlow(r.Context(), r.PathValue("id"), r.FormValue("etag")); err != nil {
		return c.flowRefused(r, err)
	}
	return goTo("/flows", nil)
}
