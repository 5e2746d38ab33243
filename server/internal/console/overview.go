package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/server/internal/insight"
	"github.com/stepwell-run/stepwell/server/internal/receipts"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/templates"
)

// mostFailing is how many flows the overview names.
const mostFailing = 6

func (c *Console) overview(r *http.Request) (templ.Component, error) {
	ctx, period := r.Context(), insight.Periods[1]
	var o templates.Overview
	for _, p := range insight.Periods {
		if o.Periods = append(o.Periods, p.Name); p.Name == filter(r, "period") {
			period = p
		}
	}
	steps, err := c.Insight.Tallies(ctx, period)
	if err != nil {
		return nil, err
	}
	whole := &insight.Tally{}
	for _, step := range steps {
		whole.Add(step)
	}
	o.Period, o.Steps, o.Whole, o.Failing = period.Name, viewsOf(steps, stretchView), stretchView(whole), failing(whole)
	drifts, err := c.Insight.Drifts(ctx)
	o.Drifts = viewsOf(drifts, driftView)
	err = errors.Join(err, c.findWaiting(ctx, &o), c.findStart(ctx, &o))
	return templates.OverviewPage(o), err
}

func stretchView(t *insight.Tally) templates.Stretch {
	outcomes := t.Outcomes()
	return templates.Stretch{
		Start: t.Start, Succeeded: outcomes.Succeeded, Failed: outcomes.Failed, Cancelled: outcomes.Cancelled,
		Median: t.Latency(0.5), Slow: t.Latency(0.95), Tokens: t.Tokens,
	}
}

func failing(t *insight.Tally) (worst []templates.FailingFlow) {
	for id, outcomes := range t.Flows {
		if outcomes.Failed > 0 {
			worst = append(worst, templates.FailingFlow{ID: id, Failed: outcomes.Failed, Ended: outcomes.Failed + outcomes.Succeeded})
		}
	}
	slices.SortFunc(worst, func(a, b templates.FailingFlow) int {
		return cmp.Or(cmp.Compare(b.Failed, a.Failed), cmp.Compare(a.ID, b.ID))
	})
	return worst[:min(len(worst), mostFailing)]
}

func (c *Console) findWaiting(ctx context.Context, o *templates.Overview) (err error) {
	o.Live = map[string]int{}
	for _, status := range []runs.Status{runs.WaitingForPage, runs.Sleeping, runs.Pending, runs.Running} {
		if o.Live[string(status)], err = c.Runs.Count(ctx, status, templates.MostCounted+1); err != nil {
			return err
		}
	}
	o.Questions, err = c.Runs.CountOpenInputs(ctx, templates.MostCounted+1)
	return err
}

// findStart learns how far a new install has come.
func (c *Console) findStart(ctx context.Context, o *templates.Overview) error {
	ran, err := c.Runs.List(ctx, runs.Filter{Limit: 1})
	if o.HasRuns = len(ran) > 0; err != nil || o.HasRuns {
		return err
	}
	received, _, err := c.Receipts.List(ctx, receipts.Filter{Limit: 1})
	o.HasReceipts = len(received) > 0
	return err
}

func driftView(d insight.Drift) templates.Drift { return templates.Drift(d) }

func (c *Console) flowHealth(r *http.Request) (templ.Component, error) {
	h, err := c.Insight.Health(r.Context(), r.PathValue("id"))
	timing := func(t insight.Timing) templates.StepTiming { return templates.StepTiming(t) }
	return templates.FlowHealth(viewsOf(h.Drifts, driftView), timing(h.Whole), viewsOf(h.Steps, timing), insight.Recent), err
}
