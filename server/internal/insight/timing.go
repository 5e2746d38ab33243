package insight

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/receipts"
)

// Recent is how many of an action's latest receipts its timing comes from.
const Recent = 200

// Timing is how one step, or a whole flow, has fared lately.
type Timing struct {
	Step, App, Action string
	// Tried leaves out what the person refused or cancelled.
	Tried, Failed int
	// Median and Slow, the 95th percentile, are in milliseconds, over the tries that succeeded.
	Median, Slow float64
}

// tries gathers a Timing.
type tries struct {
	failed int
	times  []float64
}

func (t *tries) add(ok bool, ms float64) {
	if ok {
		t.times = append(t.times, ms)
	} else {
		t.failed++
	}
}

// addWhole counts a receipt without the time that the person took to approve it.
func (t *tries) addWhole(r page.Receipt) {
	for _, approval := range r.Approvals {
		r.Ms -= approval.Ms
	}
	t.add(r.OK, max(r.Ms, 0))
}

func (t *tries) of(step pageStep) Timing {
	timing := Timing{Step: step.label, App: step.app, Action: step.action, Tried: t.failed + len(t.times), Failed: t.failed}
	if n := float64(len(t.times)); n > 0 {
		slices.Sort(t.times)
		timing.Median, timing.Slow = t.times[int(math.Ceil(0.5*n))-1], t.times[int(math.Ceil(0.95*n))-1]
	}
	return timing
}

func (o *Observer) recent(ctx context.Context, app, action string) ([]receipts.StoredReceipt, error) {
	found, _, err := o.config.Receipts.List(ctx, receipts.Filter{App: app, Action: action, Limit: Recent})
	return slices.DeleteFunc(found, func(r receipts.StoredReceipt) bool {
		return r.Error != nil && slices.Contains([]page.Code{page.PermissionDenied, page.Cancelled}, cmp.Or(r.Error.Cause, r.Error.Code))
	}), err
}

// timeFlow counts a receipt's step only if the active version has the same action at its place.
func (o *Observer) timeFlow(ctx context.Context, id string, steps []pageStep) (whole Timing, each []Timing, err error) {
	found, err := o.recent(ctx, steps[0].app, id)
	all, byStep := tries{}, make([]tries, len(steps))
	for _, r := range found {
		all.addWhole(r.Receipt)
		for i, report := range cmp.Or(r.Flow, &page.FlowReport{}).Steps {
			name, _ := page.SplitID(report.Action)
			// A resumed flow reports again the steps that it had done before.
			repeated := r.Resumed != "" && report.Status == page.Done
			if i < len(steps) && name == steps[i].action && !repeated && (report.Status == page.Done || report.Status == page.Failed) {
				byStep[i].add(report.Status == page.Done, report.Ms)
			}
		}
	}
	for i, step := range steps {
		each = append(each, byStep[i].of(step))
	}
	return all.of(pageStep{app: steps[0].app, action: id}), each, err
}

// timeNodes gives each node the timing of its action, whoever called that.
func (o *Observer) timeNodes(ctx context.Context, nodes []pageStep) (each []Timing, _ error) {
	byAction := map[pageStep]*tries{}
	for _, node := range nodes {
		key := pageStep{app: node.app, action: node.action}
		if byAction[key] == nil {
			found, err := o.recent(ctx, node.app, node.action)
			if err != nil {
				return nil, err
			}
			byAction[key] = &tries{}
			for _, r := range found {
				byAction[key].addWhole(r.Receipt)
			}
		}
		each = append(each, byAction[key].of(node))
	}
	return each, nil
}
