package pagestep

import (
	"context"

	"github.com/stepwell-run/stepwell/flows/page"
)

// All that a step gives is stored in its run's history. So it gives the copy of the
// receipt that the page made for storing, and never the whole one that answers the call.

const (
	noteNotRetained = "data is left out, because the action has retain: false and a run's history is stored"
	noteNoCopy      = "all but the outcome is left out, because the tab did not send the copy to store in time"
)

// retained returns what may be stored of the answer to a call.
func (d *delivery) retained(ctx context.Context, whole page.Receipt) (sending, error) {
	if d.onWhole != nil {
		d.onWhole(whole)
	}
	stored, err := d.lookUp(ctx)
	if stored == nil || err != nil { // the outcome is known, and must not be lost to a failed read
		return sending{Receipt: bare(whole), Bare: true}, nil
	}
	if stored.Data == nil && whole.Data != nil {
		stored.Notes = append(stored.Notes, noteNotRetained)
	}
	return sending{Receipt: stored}, nil
}

// bare keeps a receipt's outcome, and none of the page's values or words.
func bare(whole page.Receipt) *page.Receipt {
	r := page.Receipt{OK: whole.OK, ID: whole.ID, Action: whole.Action, At: whole.At, Ms: whole.Ms, CallID: whole.CallID, Notes: []string{noteNoCopy}}
	if f := whole.Error; f != nil {
		r.Error = &page.Failure{Code: f.Code, Cause: f.Cause, Step: f.Step, Effect: f.Effect, Resume: f.Resume, Message: r.Action + " failed; " + noteNoCopy}
		if touches(whole.Flow) { // so that a retry does not simply start again
			r.Error.Effect = page.Unknown
		}
	}
	return &r
}

// awaitCopy waits for the copy to store, and makes do with the bare receipt if none comes.
func (d *delivery) awaitCopy(standIn page.Receipt) (page.Receipt, error) {
	if _, err := d.await(d.run, "copy-wait", need{CallID: d.callID()}, d.Patience); err != nil {
		return standIn, err
	}
	stored, err := d.storedReceipt("copy")
	if stored == nil {
		return standIn, err
	}
	return *stored, nil
}
