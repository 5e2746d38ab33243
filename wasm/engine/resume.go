package engine

import (
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

var resumeParams = []page.Param{{Name: "runId", Label: "The runId from the receipt of the failed flow"}}

// resume continues a failed flow from the step that failed. Until a step begins,
// the handle stays as it was.
func (o *operation) resume() *failure {
	if problems := page.CheckArgs(resumeParams, o.Args); problems != nil {
		return invalid(problems)
	}
	runID := page.Text(o.Args["runId"])
	o.awaitAccount()
	if !o.lock(runID, o.now+second) {
		return fail(page.ResumeNotFound, "another tab is resuming this flow")
	}
	h := o.load(runID)
	if h == nil || !h.last.Parked {
		o.dropHandle(o.owner, runID)
		return fail(page.ResumeNotFound, "there is no such handle: the flow has finished, or its handle has expired or is another user's")
	}
	o.run, o.resumed = h.run, true
	if f := o.checkFresh(h); f != nil {
		return f
	}
	p, f := o.plan(o.root, o.root.flow)
	if f == nil {
		f = o.approve(o.root, o.root.flow, p)
	}
	if f == nil {
		f = o.checkFresh(h) // the person may have taken a while
	}
	if f != nil {
		return f
	}
	o.rewind()
	return o.perform(o.root)
}

// checkFresh refuses to go on unless the page is as the run left it.
func (o *operation) checkFresh(h *history) *failure {
	deadline := o.now
	if h.last.At < o.owner.openedAt {
		deadline = o.owner.openedAt + targetTimeout // a new document may still be restoring itself
	}
	for o.settle(nil); ; o.settle(nil) {
		differences := append(o.redefined(), o.moved()...)
		switch {
		case o.cancelled:
			return cancelled()
		case differences == nil:
			return nil
		case o.now >= deadline:
			return fail(page.ResumeStale, "the page has changed since the flow stopped: %s", strings.Join(differences, "; "))
		}
		o.watch(deadline)
	}
}

// redefined lists the unfinished flows that the page now declares otherwise. A
// hosted flow is only data, so the run keeps the version that it began with.
func (o *operation) redefined() (differences []string) {
	for s := range o.root.all() {
		if s.flow == nil || s.flow.hosted || s.finished() {
			continue
		}
		if now := o.registry.find(s.flow.id); now != nil && now.version != s.flow.version {
			differences = append(differences, "the flow "+s.flow.id+" is declared differently")
		}
	}
	return differences
}

// restartPoint returns the step from which a failed run may safely go on, or nil.
// That is the failed step if it touched nothing, and otherwise the nearest step
// at or around it that is idempotent.
func (r *run) restartPoint() *step {
	s := r.root.current()
	if s.lastInDoubt() != nil {
		return nil // it is not known which of them was running
	}
	if s.Effect != page.Unknown {
		for done := range r.root.all() {
			if done.Status == page.Done {
				return s
			}
		}
		return nil
	}
	for s != nil && !s.Idempotent {
		s = s.parent
	}
	return s
}

// rewind makes the run ready to go on. What was approved below the flow itself is asked again.
func (o *operation) rewind() {
	from := o.restartPoint()
	if from == nil {
		from = o.root.current() // a repeated step that failed again before it touched anything
	}
	for below := range from.all() {
		o.size -= len(below.children)
	}
	from.state, from.flow, from.children = fresh(), nil, nil
	for up := from.parent; up.parent != nil; up = up.parent {
		up.Consent = nil
	}
}

// park stores the run as a handle, in place of its journal.
func (o *operation) park() bridge.Entry {
	o.journal.entries = 0
	e := o.nextEntry()
	e.Parked = true
	o.addHandle(o.owner, handle{runID: o.runID, flow: o.root.Action, risk: o.root.Kind, expires: o.now + handleLife})
	return o.numbered(e, handleLife)
}
