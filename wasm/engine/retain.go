package engine

import (
	"cmp"

	"github.com/stepwell-run/stepwell/flows/page"
)

// withoutData returns the copy to store of a receipt that must not be retained,
// or is too large. The page's own words go too, as they often quote a value.
func (o *operation) withoutData(r page.Receipt) page.Receipt {
	r.Args, r.Data, r.Notes, r.Flow, r.Changed = nil, nil, nil, bareSteps(r.Flow), withoutValues(r.Changed)
	if r.Error != nil {
		f := *r.Error
		f.Problems, f.Reason = nil, ""
		f.Message = r.Action + " failed, and the reason is not kept." + advice(&f, cmp.Or(f.Cause, f.Code), o.touched)
		r.Error = &f
	}
	return r
}

func bareSteps(flow *page.FlowReport) *page.FlowReport {
	if flow == nil {
		return nil
	}
	bare := *flow
	bare.Steps = make([]page.StepReport, len(flow.Steps))
	for i, s := range flow.Steps {
		s.Desc, s.Args, s.Note, s.Flow = "", nil, "", bareSteps(s.Flow)
		bare.Steps[i] = s
	}
	return &bare
}

// withoutValues returns a summary that says what changed, but not from or to what.
func withoutValues(changes page.Changes) page.Changes {
	blank := func(changed map[string]page.Change) map[string]page.Change {
		blanked := make(map[string]page.Change, len(changed))
		for key := range changed {
			blanked[key] = page.Change{}
		}
		return blanked
	}
	changes.State = blank(changes.State)
	updated := map[string]map[string]page.Change{}
	for id, fields := range changes.Records.Updated {
		updated[id] = blank(fields)
	}
	changes.Records.Updated, changes.Page = updated, page.PageChanges{}
	return changes
}
