package insight

import (
	"context"
	"strconv"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Drift is a step of a published flow whose action the app has stopped declaring.
type Drift struct {
	FlowID, Version string
	// Step is the number of a page flow's step, from 1, or the id of a workflow's node.
	Step        string
	App, Action string
	// Likely is the action's probable new name, if there is one.
	Likely string
	// LastSeen is zero if no tab has ever declared it.
	LastSeen time.Time
}

// pageStep is a place where a flow names an action. With no app, it runs in that of the run's subject.
type pageStep struct{ label, app, action string }

func pageSteps(d *flows.Definition) (steps []pageStep) {
	for i, step := range d.Steps {
		name, _ := page.SplitID(step.Action)
		steps = append(steps, pageStep{strconv.Itoa(i + 1), d.App, name})
	}
	for _, node := range d.Nodes {
		if name, _ := page.SplitID(node.Action); node.Type == flows.NodePage {
			steps = append(steps, pageStep{node.ID, node.App, name})
		}
	}
	return steps
}

// goneActions holds a Drift with no flow for each action that is gone, by action.
type goneActions map[string][]Drift

func (o *Observer) goneActions(ctx context.Context) (goneActions, error) {
	o.store()
	all := goneActions{}
	return all, o.config.DB.Read(ctx).Query(`SELECT app, body FROM app_actions WHERE app IN (SELECT name FROM apps) ORDER BY app`, nil, func(row store.Row) error {
		var app string
		var known actions
		err := row.Scan(&app, store.JSON(&known))
		for name, a := range known {
			if likely, gone := known.gone(name); gone {
				all[name] = append(all[name], Drift{App: app, Action: name, Likely: likely, LastSeen: a.LastSeen})
			}
		}
		return err
	})
}

func (gone goneActions) namedBy(v catalog.FlowVersion) (found []Drift) {
	for _, step := range pageSteps(&v.Definition) {
		for _, drift := range gone[step.action] {
			if step.app == "" || step.app == drift.App {
				drift.FlowID, drift.Version, drift.Step = v.FlowID, v.Version, step.label
				found = append(found, drift)
			}
		}
	}
	return found
}

// Drifts returns the drift in the active version of every flow.
func (o *Observer) Drifts(ctx context.Context) (found []Drift, err error) {
	gone, err := o.goneActions(ctx)
	if err != nil || len(gone) == 0 {
		return nil, err
	}
	active, err := o.config.Catalog.ActiveWithPageSteps(ctx)
	for _, version := range active {
		found = append(found, gone.namedBy(version)...)
	}
	return found, err
}

// Health is how the page steps of a flow's active version have fared.
type Health struct {
	Drifts []Drift
	// Whole covers a page flow from its first step to its last.
	Whole Timing
	Steps []Timing
}

// Health returns nothing for a flow that has no active version, or no page steps.
func (o *Observer) Health(ctx context.Context, flowID string) (h Health, err error) {
	version, err := o.config.Catalog.Version(ctx, flowID, "")
	if fault.Is(err, fault.NotFound) || fault.Is(err, fault.Conflict) {
		return h, nil
	}
	steps := pageSteps(&version.Definition)
	if err != nil || len(steps) == 0 {
		return h, err
	}
	gone, err := o.goneActions(ctx)
	if err != nil {
		return h, err
	}
	if h.Drifts = gone.namedBy(version); version.Definition.Kind == flows.KindPage {
		h.Whole, h.Steps, err = o.timeFlow(ctx, flowID, steps)
	} else {
		h.Steps, err = o.timeNodes(ctx, steps)
	}
	return h, err
}
