package engine

import (
	"cmp"
	"strconv"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

const (
	// expectTimeout is how long a claim may take to come true by default.
	expectTimeout = 2 * second
	// personTimeout is how long the person has, to answer or to do a step.
	personTimeout = 5 * minute
	// checkGrace lets an async check that starts at the deadline finish.
	checkGrace = second
)

// A claim is an expect, with where its functions are.
type claim struct {
	*page.Expect
	owner   *declaration
	path    string
	timeout float64
}

// claimsOf returns what must hold after a step: its action's expect, then its own.
func claimsOf(s *step, d *declaration) (claims []claim) {
	timeout := patience(s, d, expectTimeout)
	if s.Handoff || d.Handoff {
		timeout = patience(s, d, personTimeout)
	}
	if d.Expect != nil {
		claims = append(claims, claim{d.Expect, d, "expect", cmp.Or(d.Expect.Timeout, timeout)})
	}
	if s.Expect != nil {
		path := "steps[" + strconv.Itoa(s.index-1) + "].expect"
		claims = append(claims, claim{s.Expect, s.parent.flow, path, cmp.Or(s.Expect.Timeout, timeout)})
	}
	return claims
}

// awaitClaim tests a claim at each change in the page, and once more at its deadline.
func (o *operation) awaitClaim(s *step, c claim) *failure {
	deadline := o.now + c.timeout
	for waited := false; ; waited = true {
		last := o.now >= deadline
		if f := o.refuted(s, c); f != nil {
			return f
		}
		verdict, err := o.test(s, c, "check", c.Check, deadline)
		switch {
		case verdict.Holds:
			if waited {
				o.settle(s) // state may be ahead of what the page shows
			}
			return nil
		case o.cancelled:
			return cancelled()
		case last || o.now >= deadline+checkGrace:
			f := fail(page.ExpectationFailed, "%s did not come true within %s", c.name(), inSeconds(c.timeout))
			if err != nil {
				f.text += " (its check failed: " + err.Error() + ")"
			} else if verdict.Reason != "" {
				f.text += " (" + verdict.Reason + ")"
			}
			return f
		}
		o.watch(deadline)
	}
}

// holdsAlready reports whether the step's claims hold as soon as it has run. They
// may then be left from an earlier save, or be an optimistic update that is taken back.
func (o *operation) holdsAlready(s *step, d *declaration) bool {
	for _, c := range claimsOf(s, d) {
		if verdict, _ := o.test(s, c, "check", c.Check, o.now+c.timeout); !verdict.Holds {
			return false
		}
	}
	return true
}

func (o *operation) anyRefuted(s *step, d *declaration) *failure {
	for _, c := range claimsOf(s, d) {
		if f := o.refuted(s, c); f != nil {
			return f
		}
	}
	return nil
}

// refuted returns the failure that the claim's failWhen reports, if it reports one.
func (o *operation) refuted(s *step, c claim) *failure {
	if c.FailWhen == "" && !c.owner.has(c.path+".failWhen") {
		return nil
	}
	// One that throws has found no failure; the check still has to hold.
	verdict, _ := o.test(s, c, "failWhen", c.FailWhen, o.now)
	if verdict.Holds || verdict.Reason != "" {
		return fail(page.ExpectationFailed, "%s", cmp.Or(verdict.Reason, "the page reports that "+c.name()+" will not come true"))
	}
	return nil
}

func (o *operation) test(s *step, c claim, field, named string, deadline float64) (verdict bridge.Verdict, err error) {
	hook := bridge.Hook{Check: named, Input: bridge.CheckInput{Args: orEmpty(s.Args), Params: orEmpty(s.params())}}
	switch {
	case named == "":
		hook.Action, hook.Path = c.owner.id, c.path+"."+field
	case s.flow == nil:
		hook.Since = bridge.Dispatch
	case !o.resumed && o.departed == nil:
		hook.Since = bridge.Begin
	}
	err = o.await(bridge.Test, hook, max(deadline, o.now)+checkGrace, &verdict)
	return verdict, err
}

func (c claim) name() string {
	if text := cmp.Or(c.Desc, c.Check); text != "" {
		return `"` + text + `"`
	}
	return "its expectation"
}

func orEmpty(args map[string]any) map[string]any {
	if args == nil {
		return map[string]any{}
	}
	return args
}
