package engine

import (
	"cmp"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// handlerTimeout is how long an action's run function may take by default.
const handlerTimeout = 30 * second

// perform runs a step to its end. A direct call and a step of a flow both come
// this way, so they pass the same checks.
func (o *operation) perform(s *step) *failure {
	started := o.now
	o.advance(s, page.Running)
	f := o.attempt(s)
	s.Ms += o.since(started)
	switch {
	case f == nil:
		o.advance(s, page.Done)
	case s.Optional && f.step == nil && s.Effect == page.NoEffect && (f.code == page.ActionNotFound || f.code == page.ActionUnavailable):
		s.Note = f.text
		o.advance(s, page.Skipped)
		return nil
	default:
		f.step = cmp.Or(f.step, s)
		o.advance(s, page.Failed)
	}
	return f
}

func (o *operation) attempt(s *step) *failure {
	switch {
	case o.cancelled:
		return cancelled()
	case s.flow != nil:
		return o.runSteps(s)
	case s.Effect == page.Unknown:
		return o.arrive(s)
	}
	d, target, f := o.awaitTarget(s, false)
	if f != nil {
		return f
	}
	if d.isFlow() {
		return o.runFlow(s, d, target)
	}
	return o.runAction(s, d, target)
}

func (o *operation) runFlow(s *step, d *declaration, approved bridge.Target) *failure {
	if f := o.checkArgs(s, d, d.Params); f != nil {
		return f
	}
	p, f := o.plan(s, d)
	if f != nil {
		return f
	}
	o.expand(s, d)
	if approved.Record != nil {
		s.Record = *approved.Record
	}
	if f := o.approve(s, d, p); f != nil {
		return f
	}
	if d.has("record") || d.has("available") { // the person may have taken a while
		now, target, f := o.awaitTarget(s, false)
		if f == nil {
			f = changedSinceApproval(d, now, approved, target)
		}
		if f != nil {
			return f
		}
	}
	return o.runSteps(s)
}

// runSteps runs what is left of a flow, and then holds it to its own claims.
func (o *operation) runSteps(s *step) *failure {
	if f := o.askSecrets(s, s.flow, o.secretsStillNeeded(s)); f != nil {
		return f
	}
	s.fill()
	o.journal.touch(s) // its steps cannot be read back without it
	for _, child := range s.children {
		if child.finished() {
			continue
		}
		if s.Navigates && child.next() == nil && !s.navigatesWithin() {
			child.Navigates = true
		}
		o.touched = true
		o.letPageLeave()
		if f := o.perform(child); f != nil {
			return f
		}
	}
	s.Effect = page.Unknown
	o.journal.touch(s)
	return o.verify(s, s.flow, page.Dispatched)
}

func (o *operation) runAction(s *step, d *declaration, target bridge.Target) *failure {
	act := bridge.Act{
		Action: d.id, Label: o.vault.text(cmp.Or(s.Desc, d.Desc)), Handoff: s.Handoff || d.Handoff,
		OperationID: strings.TrimSuffix(o.runID+"."+s.path, "."),
	}
	if act.Handoff && s.Expect == nil && d.Expect == nil {
		return fail(page.InvalidDeclaration, "a handoff needs an expect, to confirm what the person did")
	}
	params := paramsOf(d, target, act.Handoff)
	if f := o.checkArgs(s, d, params); f != nil {
		return f
	}
	if f := o.approve(s, d, planOfOne(d)); f != nil {
		return f
	}
	if f := o.askSecrets(s, d, missingSecrets(params, s.Args)); f != nil {
		return f
	}
	before := outset{refuted: o.anyRefuted(s, d) != nil}
	if f := o.takeAim(s, d, target); f != nil {
		return f
	}
	if f := o.checkLastValue(s); f != nil {
		s.Effect = page.NoEffect
		return f
	}
	act.Primitive, act.Args = primitiveOf(d, target), s.Args
	before.route = o.world.place.Route
	if f := o.dispatch(s, d, act); f != nil {
		return f
	}
	return o.conclude(s, d, act, before)
}

// takeAim returns with the journal saying that the step has begun, and with the
// target seen to be ready in this very turn of the page's event loop: nothing
// can change between that look and the dispatch.
func (o *operation) takeAim(s *step, d *declaration, approved bridge.Target) *failure {
	if s.Navigates {
		o.awaitAccount() // the next document must know whose journal to read
	}
	for giveUp, waited := o.now+patience(s, d, targetTimeout), false; ; waited = true {
		s.Effect = page.Unknown
		o.commit(s)
		if o.reachedIn == o.turn && !o.cancelled && !waited {
			return nil
		}
		now, target, obstacle := o.inspect(s, true)
		if obstacle == nil && !o.cancelled {
			f := changedSinceApproval(d, now, approved, target)
			if f != nil {
				s.Effect = page.NoEffect
			}
			return f
		}
		s.Effect = page.NoEffect
		o.journal.touch(s)
		if obstacle != nil && o.now >= giveUp {
			return obstacle.failure
		}
		if _, _, f := o.awaitTarget(s, true); f != nil {
			return f
		}
	}
}

func changedSinceApproval(d, now *declaration, approved, target bridge.Target) *failure {
	switch {
	case now.isFlow() != d.isFlow() || now.risk().Rank() > d.risk().Rank() || now.Confirm && !d.Confirm || target.Secret && !approved.Secret:
		return fail(page.ActionUnavailable, "the page declared it anew while it was being approved; call it again")
	case approved.Record != nil && target.Record != nil && *approved.Record != *target.Record:
		return fail(page.ActionUnavailable, "it was meant for %s, and now shows %s", recordName(*approved.Record), recordName(*target.Record))
	}
	return nil
}

func (o *operation) dispatch(s *step, d *declaration, act bridge.Act) *failure {
	o.settled, o.lastValue = false, nil
	o.world.before.touched = nil
	timeout := patience(s, d, handlerTimeout)
	var outcome bridge.Outcome
	switch err := o.await(bridge.Dispatch, act, o.now+timeout, &outcome); {
	case err == errTimeout: //nolint:errorlint // never wrapped
		return fail(page.ExecutionFailed, "it did not finish within %s", inSeconds(timeout))
	case err != nil:
		return failOn(err, page.ExecutionFailed, "it threw")
	case outcome.Refused != "":
		s.Effect = page.NoEffect
		return fail(page.InvalidParams, "%s", outcome.Refused)
	case s.parent == nil:
		o.keepData(outcome)
	}
	return nil
}

// advance moves a step to a status, and tells whoever follows the flow.
func (o *operation) advance(s *step, status page.Status) {
	s.Status = status
	o.journal.touch(s)
	if s.parent != nil && (o.progress || o.forServer) {
		o.report(page.Progress{Flow: s.parent.Action, Depth: strings.Count(s.path, "."), Total: len(s.parent.children), StepReport: o.stepReport(s)})
	}
}

// patience returns how long to wait: the step's own timeout, else its action's, else the default.
func patience(s *step, d *declaration, fallback float64) float64 {
	if d == nil {
		return cmp.Or(s.Timeout, fallback)
	}
	return cmp.Or(s.Timeout, d.Timeout, fallback)
}
