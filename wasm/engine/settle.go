package engine

import (
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

const (
	// idleTimeout is when a page that never idles is given up on.
	idleTimeout = 600.0
	// requestTimeout is how long a step's own requests, or its page load, may take.
	requestTimeout = 10 * second
	// debounceGrace is how long timers may go on past a step's debounce. A hidden tab runs them a second apart.
	debounceGrace = 2 * second
	// pollInterval is the net for state that changes without a trace in the page.
	pollInterval = 50.0
)

// settle waits until the framework has committed, and returns what the last
// dispatch still has going. It notes on the step, if there is one, that the page
// never went idle, and does not wait for that a second time.
func (o *operation) settle(s *step) (activity bridge.Activity) {
	o.settled = true
	if s == nil || !s.Unsettled {
		if o.await(bridge.Idle, nil, o.now+idleTimeout, &activity) == nil || o.cancelled {
			return activity
		}
		if s != nil {
			s.Unsettled = true
		}
	}
	_ = o.consult(bridge.Busy, nil, &activity) // a page that cannot say has nothing going
	return activity
}

// watch returns at the next change in the page, or when it is time to poll.
func (o *operation) watch(deadline float64) {
	_ = o.await(bridge.Watch, nil, min(deadline, o.now+pollInterval), nil) // either way, look again
}

func anyRequest(string) bool { return true }

func isWrite(request string) bool { return !strings.HasPrefix(request, "GET ") }

// awaitRequests waits for the chosen ones of the requests that the step began, and those they led to.
func (o *operation) awaitRequests(s *step, d *declaration, activity *bridge.Activity, chosen func(string) bool) *failure {
	timeout := patience(s, d, requestTimeout)
	for deadline := o.now + timeout; !o.cancelled && slices.ContainsFunc(activity.Requests, chosen); *activity = o.settle(s) {
		if o.now >= deadline {
			return stillPending(activity.Requests, timeout)
		}
		o.watch(deadline)
	}
	if o.cancelled {
		return cancelled()
	}
	return nil
}

func stillPending(requests []string, timeout float64) *failure {
	return fail(page.NotSettled, "%s was still pending after %s", strings.Join(requests, ", "), inSeconds(timeout))
}

func isDebouncing(activity bridge.Activity) bool {
	return !activity.Leaving && (activity.Debounce > 0 || activity.Deferred != nil)
}

// awaitDebounce waits for what may still hand on the step's value. Only a request of its
// own can fail it. The rest may as well be a clock or a poll, and is given up on.
func (o *operation) awaitDebounce(s *step, d *declaration, activity *bridge.Activity) *failure {
	timeout := activity.Debounce + patience(s, d, requestTimeout)
	deadline, giveUp := o.now+timeout, o.now+activity.Debounce+debounceGrace
	for ; isDebouncing(*activity); *activity = o.settle(s) {
		switch {
		case o.cancelled:
			return cancelled()
		case activity.Deferred != nil && o.now >= deadline:
			return stillPending(activity.Deferred, timeout)
		case activity.Deferred != nil:
			giveUp = max(giveUp, o.now+debounceGrace)
		case o.now >= giveUp:
			s.Unsettled = true
			return nil
		}
		o.watch(o.now + pollInterval)
	}
	return nil
}

// awaitNavigation waits for a step to leave the page. When another document loads
// it never returns, and the run goes on there. A router's own change of route counts too.
// One to the same route counts once the step's claims hold, or no page load has followed.
func (o *operation) awaitNavigation(s *step, d *declaration, before outset, activity *bridge.Activity) *failure {
	for started := o.now; activity.Leaving || o.world.place.Route == before.route; *activity = o.settle(s) {
		timeout := patience(s, d, targetTimeout)
		if activity.Leaving || len(activity.Requests) > 0 {
			timeout = patience(s, d, requestTimeout)
		}
		if f := o.anyRefuted(s, d); f != nil && (!before.refuted || !slices.ContainsFunc(activity.Requests, isWrite)) {
			return f
		}
		stayed := activity.Routed && !activity.Leaving && len(activity.Requests) == 0
		switch {
		case o.cancelled:
			return cancelled()
		case stayed && (o.now >= started+timeout || claimsOf(s, d) != nil && o.holdsAlready(s, d)):
			return nil
		case o.now >= started+timeout:
			return fail(page.NotSettled, "it should load another page, and none had loaded after %s", inSeconds(timeout))
		}
		o.watch(started + timeout)
	}
	return o.awaitRequests(s, d, activity, anyRequest)
}

// letPageLeave holds the next step back when the last one began a page load that
// the flow did not plan. If the page stays, as it does for a download, the flow goes on.
func (o *operation) letPageLeave() {
	if o.pageLeaving {
		o.pageLeaving = false
		o.checkpoint()
		o.wait(o.now+targetTimeout, func() bool { return o.cancelled })
	}
}

// arrive finishes, in the new document, the step that navigated to it.
func (o *operation) arrive(s *step) *failure {
	o.settle(s)
	if f := o.verify(s, o.departed, page.Dispatched); f != nil {
		return f
	}
	o.markLeftBehind(s, false)
	return nil
}
