package console

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/draft"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/receipts"
	"github.com/stepwell-run/stepwell/templates"
)

// chosenReceipts returns the receipts that a form names, in the order in which they arrived.
func (c *Console) chosenReceipts(r *http.Request) (chosen []receipts.StoredReceipt, err error) {
	_ = r.ParseForm() // what cannot be read names no receipt
	ids := slices.Compact(slices.Sorted(slices.Values(r.Form["receipt"])))
	if len(ids) > page.MaxSteps {
		return nil, fault.New(fault.Invalid, "a flow may have %d steps; choose fewer receipts", page.MaxSteps)
	}
	for _, id := range ids {
		receipt, err := c.Receipts.Get(r.Context(), id)
		if err != nil {
			return nil, err
		}
		if chosen = append(chosen, receipt); receipt.App != chosen[0].App {
			return nil, fault.New(fault.Invalid, "these receipts come from the apps %s and %s, and a page flow runs in one", chosen[0].App, receipt.App)
		}
	}
	slices.SortFunc(chosen, func(a, b receipts.StoredReceipt) int { return cmp.Compare(a.Seq, b.Seq) })
	return chosen, nil
}

func (c *Console) recording(r *http.Request) (view templates.Recording, recording draft.Recording, err error) {
	chosen, err := c.chosenReceipts(r)
	var done []page.Receipt
	for _, receipt := range chosen {
		if receipt.OK {
			view.App, view.Receipts, done = receipt.App, append(view.Receipts, receiptView(receipt)), append(done, receipt.Receipt)
		}
	}
	if err == nil && done == nil {
		err = fault.New(fault.Invalid, "choose at least one receipt of a call that succeeded")
	}
	recording = draft.Record(done)
	view.Values, view.Skipped = recording.Values, len(chosen)-len(done)
	return view, recording, err
}

func (c *Console) recordingForm(r *http.Request) (templ.Component, error) {
	view, _, err := c.recording(r)
	return templates.SaveAsFlow(view, templates.Form{}), err
}

func (c *Console) saveRecording(r *http.Request) (templ.Component, error) {
	view, recording, err := c.recording(r)
	if err != nil {
		return nil, err
	}
	params := make([]string, len(recording.Values))
	for i := range params {
		params[i] = filter(r, fmt.Sprintf("params[%d]", i))
	}
	definition, problems := recording.Definition(view.App, params)
	flow := flows.Flow{Name: filter(r, "name"), Description: filter(r, "description"), Definition: definition}
	if err = cmp.Or(c.checkNewName(r, flow.Name), catalog.Invalid(problems, "the flow was not created")); err == nil {
		_, err = c.Catalog.CreateFlow(r.Context(), flow)
	}
	if err != nil {
		return c.rejected(r, err, func(f templates.Form) templ.Component { return templates.SaveAsFlow(view, f) })
	}
	return goTo("/flows/"+flow.Name+"/edit", nil)
}
