package pagestep

import (
	"context"

	"github.com/stepwell-run/stepwell/flows/page"
)

// All that a step gives is stored in its run's history. So it gives the copy of the
// receipt that the page made for storing, and never the whole one that answers the call.

const (
	noteNotRetained = "data is left out, because the action has retain: false and a run's history is stored"
	noteNoCopy      = "arguments, data and changes are left out, because the tab did not send the copy to store in time"
)

// retained returns what may be stored of the answer to a call.
func (d *delivery) retained(ctx context.Context, whole page.Receipt) (sending, error) {
	if d.onWhole != nil {
		d.onWhole(whole)
	}
	stored, err := d.lookUp(ctx)
	if stored == nil || err != nil { // the outcome is known, and must not be lost to a failed read
		whole.Args, whole.Data, whole.Changed, whole.Notes = nil, nil, page.Changes{}, []string{noteNoCopy}
		return sending{Receipt: &whole, Bare: true}, nil
	}
	if stored.Data == nil && whole.Data != nil {
		stored.Notes = append(stored.Notes, noteNotRetained)
	}
	return sending{Receipt: stored}, nil
}

// awaitCopy waits for the copy to store, and makes do with the bare receipt if none comes.
func (d *delivery) awaitCopy(bare page.Receipt) (page.Receipt, error) {
	if _, err := d.await(d.run, "copy-wait", need{CallID: d.callID()}, d.Patience); err != nil {
		return bare, err
	}
	stored, err := d.storedReceipt("copy")
	if stored == nil {
		return bare, err
	}
	return *stored, nil
}
