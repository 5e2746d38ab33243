package console

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/templates"
)

func (c *Console) runList(r *http.Request) (templ.Component, error) {
	f := templates.RunFilter{
		FlowID: filter(r, "flowId"), Status: filter(r, "status"), App: filter(r, "app"), User: filter(r, "user"),
		ParentID: filter(r, "parentId"), From: filter(r, "from"), To: filter(r, "to"),
	}
	since, badFrom := dayOf(f.From, 0)
	until, badTo := dayOf(f.To, 1)
	if err := cmp.Or(badFrom, badTo); err != nil {
		return nil, err
	}
	found, err := c.Runs.List(r.Context(), runs.Filter{
		FlowID: f.FlowID, Status: runs.Status(f.Status), Subject: auth.Subject{App: f.App, User: f.User}, ParentID: f.ParentID,
		Since: since, Until: until, Before: filter(r, "before"), Limit: pageSize + 1,
	})
	list := templates.RunList{Filter: f, Paged: filter(r, "before") != ""}
	found, list.Next = firstPage(found, func(run runs.Record) string { return run.ID })
	list.Runs = viewsOf(found, runView)
	return templates.Runs(list), err
}

// dayOf returns the start, in UTC, of the day that is some days after a date, or zero for no date.
func dayOf(date string, after int) (time.Time, error) {
	if date == "" {
		return time.Time{}, nil
	}
	day, err := time.Parse(time.DateOnly, date)
	if err != nil {
		return day, fault.New(fault.Malformed, "%.40q is not a date like 2030-01-31", date)
	}
	return day.AddDate(0, 0, after), nil
}

// firstPage cuts a list that was read with a limit of pageSize+1, and gives the cursor of the next page.
func firstPage[T any](all []T, cursor func(T) string) (_ []T, next string) {
	if len(all) <= pageSize {
		return all, ""
	}
	return all[:pageSize], cursor(all[pageSize-1])
}

func viewsOf[T, V any](all []T, view func(T) V) []V {
	views := make([]V, len(all))
	for i, each := range all {
		views[i] = view(each)
	}
	return views
}

func runView(run runs.Record) templates.Run {
	return templates.Run{
		ID: run.ID, FlowID: run.FlowID, FlowVersion: run.FlowVersion, Kind: run.FlowKind, Status: string(run.Status),
		App: run.Subject.App, Tenant: run.Subject.Tenant, User: run.Subject.User, ParentID: run.ParentID, RootID: run.RootID, StartedBy: run.StartedBy,
		CreatedAt: run.CreatedAt, EndedAt: run.EndedAt, Input: run.Input, Output: run.Output, Error: (*templates.RunError)(run.Error),
	}
}

func (c *Console) runPage(r *http.Request) (templ.Component, error) {
	ctx := r.Context()
	run, history, err := c.Runs.Inspect(ctx, r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	flow, err := c.Runs.Pinned(ctx, run)
	if err != nil {
		return nil, err
	}
	open, err := c.Runs.Inputs(ctx, runs.InputFilter{RunID: run.ID, Status: runs.InputStatusOpen, Limit: pageSize})
	if err != nil {
		return nil, err
	}
	detail := templates.RunDetail{
		Run: runView(run), Definition: &flow.Definition, View: filter(r, "view"),
		Questions: viewsOf(open, questionView), Events: viewsOf(history, eventView),
	}
	detail.From, _ = strconv.Atoi(filter(r, "from")) // anything else leaves the choice to the page
	_, missing := c.Catalog.Flow(ctx, run.FlowID)
	detail.InCatalog = missing == nil
	s := story{engine: c.Runs, ctx: ctx, childrenLeft: maxChildrenShown, eventsLeft: maxChildEvents}
	err = s.tell(run, history, 0)
	detail.Moments, detail.ChildrenLeftOut = s.moments, s.leftOut
	return templates.RunPage(detail), err
}

func eventView(e runs.Event) templates.RunEvent { return templates.RunEvent(e) }

func (c *Console) runEvent(r *http.Request) (templ.Component, error) {
	n, _ := strconv.ParseInt(r.PathValue("event"), 10, 64) // anything else finds none
	found, err := c.Runs.History(r.Context(), r.PathValue("id"), n-1, 1)
	if len(found) == 0 {
		return nil, cmp.Or[error](err, fault.New(fault.NotFound, "the run has no event %.20q", r.PathValue("event")))
	}
	return templates.RunEventPage(eventView(found[0])), err
}

func (c *Console) cancelRun(r *http.Request) (templ.Component, error) {
	return goTo("/runs/"+r.PathValue("id"), c.Runs.Cancel(r.Context(), r.PathValue("id")))
}

func (c *Console) retryRun(r *http.Request) (templ.Component, error) {
	return goTo("/runs/"+r.PathValue("id"), c.Runs.Retry(r.Context(), r.PathValue("id"), ""))
}
