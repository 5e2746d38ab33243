package engine

import (
	"cmp"
	"encoding/json"
	"math"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// envelopeBytes is more than a frame adds to the receipt that it carries.
const envelopeBytes = 4096

// finish answers the call. In one transaction the journal gives way to the
// handle, the callId's receipt and the outbox entry, so no reload can lose the
// receipt or repeat the work. The caller does not wait for that commit.
func (o *operation) finish(f *failure) {
	receipt := o.receipt(f)
	if o.forgotSecret() {
		receipt = o.withoutData(receipt)
		receipt.Notes = []string{"The page's words and values are left out, as they could quote a secret that an earlier page was given."}
	}
	whole := encode(receipt)
	retained := whole
	// A frame that the server refuses would hold up the outbox for good.
	if o.private || len(whole) > wire.MaxFrameBytes-envelopeBytes {
		retained = encode(o.withoutData(receipt))
	}
	var batch bridge.Batch
	if o.journal.entries > 0 && (o.touched || !o.resumed) {
		batch.Clear = []string{o.runPrefix()}
		o.dropHandle(o.owner, o.runID)
	}
	if f != nil && receipt.Error.Resume != nil && o.touched {
		batch.Put = append(batch.Put, o.park())
	}
	if o.claimed {
		batch.Put = append(batch.Put, o.callEntry(storedCall{Receipt: retained}))
	}
	letter := o.newLetter(o.id, retained)
	if o.setup.Sync {
		batch.Put = append(batch.Put, bridge.Entry{Key: o.owner.key(letter.key), Value: retained})
	}
	if batch.Clear != nil || batch.Put != nil {
		o.pending = append(o.pending, o.request(bridge.Write, batch))
	}
	o.deliver(whole, false)
	o.flush()
	if o.setup.Sync {
		o.post(o.owner, letter)
	}
}

func (o *operation) deliver(receipt json.RawMessage, replayed bool) {
	o.answered = true
	o.tell(bridge.Finish, bridge.Finished{Tickets: o.tickets, Receipt: receipt, Replayed: replayed})
	if o.forServer && o.owner == o.Engine.account {
		o.sendCatalogue() // the server's next step may need what this one opened
		o.send(wire.Message{Type: wire.Result, ID: o.callID, Receipt: receipt})
	}
}

func (o *operation) report(step page.Progress) {
	o.tell(bridge.Step, bridge.Stepped{Tickets: o.tickets, CallID: o.callID, Step: step})
	if o.forServer && o.owner == o.Engine.account {
		o.send(wire.Message{Type: wire.Progress, ID: o.callID, Step: &step})
	}
}

func (o *operation) receipt(f *failure) page.Receipt {
	r := page.Receipt{
		OK: f == nil, ID: o.id, Action: o.vault.text(cmp.Or(o.root.Action, "(none)")), Args: o.vault.args(o.root.Args), Kind: o.root.Kind,
		At: int64(o.started), Ms: math.Round((cmp.Or(o.ended, o.now)-o.started)*100) / 100,
		Via: page.Clip(o.via, 40), Approvals: o.approvals, Flow: o.flowReport(o.root), Changed: o.changes,
	}
	// A call that was turned away does not speak for its callId, unless the server waits for it.
	if o.claimed || o.forServer {
		r.CallID = o.callID
	}
	if o.resumed {
		r.Resumed = o.runID
	}
	if o.root.flow == nil {
		r.Effect = o.root.Effect
	}
	if o.root.Note != "" {
		o.note(o.root.Note)
	}
	for _, note := range o.notes {
		r.Notes = append(r.Notes, o.vault.text(note))
	}
	if f != nil {
		r.Error = o.explain(f)
	} else if r.Data = o.data; o.data != nil && len(o.vault.secrets) > 0 {
		r.Data = encode(o.vault.scrub(parse(string(o.data))))
	}
	return r
}

func (o *operation) flowReport(s *step) *page.FlowReport {
	if s.flow == nil {
		return nil
	}
	report := &page.FlowReport{Total: len(s.children), Steps: make([]page.StepReport, len(s.children))}
	for i, child := range s.children {
		report.Steps[i] = o.stepReport(child)
		report.Steps[i].Flow = o.flowReport(child)
		if child.finished() {
			report.Completed++
		}
	}
	return report
}

func (o *operation) stepReport(s *step) page.StepReport {
	report := page.StepReport{
		Index: s.index, Action: o.vault.text(s.Action), Desc: o.vault.text(o.registry.descOf(s)), Status: s.Status, Effect: s.Effect,
		Ms: math.Round(s.Ms*100) / 100, Note: o.vault.text(s.Note),
	}
	if o.forgotSecret() {
		report.Note = ""
	}
	if len(s.Args) > 0 {
		report.Args = o.vault.args(s.Args)
	}
	if s.Unsettled {
		report.Settled = new(false)
	}
	if s.flow != nil && s.Status == page.Failed && s.current() != s {
		report.Effect = effectOfPart(s)
	}
	return report
}

// descOf returns the step's own words for what it does, or else its action's. One row's do not stand for another's.
func (r *registry) descOf(s *step) string {
	if s.Desc != "" {
		return s.Desc
	}
	if d := r.nearest(s.Action); d != nil && d.id == s.Action {
		return d.Desc
	}
	return ""
}

// effectOfPart returns the effect of a nested flow that stopped on its way.
func effectOfPart(flow *step) page.Effect {
	effect := page.NoEffect
	for s := range flow.all() {
		if s.Effect == page.Unknown {
			return page.Unknown
		} else if s.Effect != page.NoEffect {
			effect = page.Dispatched
		}
	}
	return effect
}
