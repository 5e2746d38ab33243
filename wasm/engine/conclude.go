package engine

import (
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// An outset is how things stood just before a dispatch.
type outset struct {
	route string
	// refuted is set if a failWhen still reports an earlier failure.
	refuted bool
}

// conclude waits until what a dispatch set going is over, and checks its result.
func (o *operation) conclude(s *step, d *declaration, act bridge.Act, before outset) *failure {
	activity := o.settle(s)
	claimed := s.Expect != nil || d.Expect != nil
	var f *failure
	switch {
	case s.Navigates:
		f = o.awaitNavigation(s, d, before, &activity)
	case !claimed:
		if f = o.awaitRequests(s, d, &activity, anyRequest); f == nil {
			f = o.awaitDebounce(s, d, &activity)
		}
	case slices.ContainsFunc(activity.Requests, isWrite) && (before.refuted || o.holdsAlready(s, d)):
		f = o.awaitRequests(s, d, &activity, isWrite)
	}
	s.noteFailed(activity)
	effect := page.Dispatched
	if f == nil && act.Primitive.SetsValue() && !act.Handoff {
		effect, f = o.readBack(s, act)
	}
	if f == nil {
		f = o.verify(s, d, effect)
	}
	if f == nil && (claimed || s.Navigates) && isDebouncing(activity) {
		f = o.outlastDebounce(s, d, &activity)
	}
	o.pageLeaving = activity.Leaving && !s.Navigates
	if f != nil {
		return f
	}
	if claimed {
		o.lastValue = nil // the claim says what was to become of it
		if slices.ContainsFunc(activity.Failed, isWrite) {
			s.Effect = page.Dispatched // it holds although a write failed, so it proves nothing
		}
	}
	o.markLeftBehind(s, !claimed && (act.Primitive == page.Type || act.Primitive == page.Check))
	return nil
}

// outlastDebounce waits for a debounce once the claims have held. Waiting first would
// miss a claim about a toast, as the timer that removes it looks the same.
func (o *operation) outlastDebounce(s *step, d *declaration, activity *bridge.Activity) *failure {
	effect := s.Effect
	s.Effect = page.Unknown
	*activity = o.settle(s)
	f := o.awaitDebounce(s, d, activity)
	s.noteFailed(*activity)
	if f == nil {
		f = o.anyRefuted(s, d)
	}
	if f == nil {
		s.Effect = effect
	}
	return f
}

func (s *step) noteFailed(activity bridge.Activity) {
	if len(activity.Failed) > 0 {
		s.Note = "a request failed: " + strings.Join(activity.Failed, ", ")
	}
}

// verify holds a step to its claims and reads its result. Only then is its effect known.
func (o *operation) verify(s *step, d *declaration, effect page.Effect) *failure {
	for _, c := range claimsOf(s, d) {
		if f := o.awaitClaim(s, c); f != nil {
			return f
		}
		effect = page.Verified
	}
	s.Effect = effect
	if s.parent == nil && d != nil && d.has("result") {
		var outcome bridge.Outcome
		if err := o.ask(bridge.Result, bridge.Hook{Action: d.id, Path: "result", Input: s.Args}, &outcome); err != nil {
			o.note("It worked, but there is no data, because result failed: " + err.Error())
		}
		o.keepData(outcome)
	}
	return nil
}

func (o *operation) keepData(outcome bridge.Outcome) {
	o.data = nil
	switch {
	case outcome.Unreadable != "":
		o.note("It worked, but its data is left out, because it is not JSON: " + outcome.Unreadable)
	case len(outcome.Data) > page.MaxDataBytes:
		o.note("It worked, but its data is left out, because it is over " + page.Count(page.MaxDataBytes, "byte") + ".")
	default:
		o.data = outcome.Data
	}
}
