package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// A consent is what the person agreed to for a step and everything below it.
type consent struct {
	Risk page.Risk `json:"risk"`
	// Shown lists the actions that the question named.
	Shown []string `json:"shown,omitempty"`
}

func (c *consent) covers(p plan) bool {
	return c != nil && p.risk.Rank() <= c.Risk.Rank() &&
		!slices.ContainsFunc(p.insistent, func(id string) bool { return !slices.Contains(c.Shown, id) })
}

// isCovered reports whether the approval of a flow around the step holds for it.
func (s *step) isCovered(p plan) bool {
	return s.parent != nil && (s.parent.Consent.covers(p) || s.parent.isCovered(p))
}

// approve returns once the step may run: because it only reads, because an
// enclosing flow's approval covers it, because the person has allowed the tool,
// or because they say so now. Only the page's own dialog or callback can answer.
func (o *operation) approve(s *step, d *declaration, p plan) *failure {
	s.Kind = p.risk
	if s.isCovered(p) {
		return nil
	}
	always := len(p.insistent) > 0 || p.risk == page.Danger || s.parent == nil && o.Ask
	name, _ := page.SplitID(d.id)
	version := p.version()
	switch {
	case !always && p.risk == page.Read:
		s.Consent = &consent{Risk: page.Read}
		return nil
	case !always && o.isGranted(name, version):
		s.Consent = &consent{Risk: page.Write}
		o.approvals = append(o.approvals, page.Approval{Action: o.vault.text(d.id), Kind: p.risk, Answer: "granted"})
		return nil
	}
	question, f := o.question(s, d, p)
	if f != nil {
		return f
	}
	question.CanRemember = !always
	route := o.world.place.Route
	answer, f := o.askPerson(question)
	if f != nil {
		return f
	}
	// The same id on another screen is about another record. A resume has its own check.
	if now := o.world.place.Route; now != route && !question.Resuming {
		return fail(page.ActionUnavailable, "the page went to %s while it was being approved", o.vault.route(now))
	}
	if answer.Remember && !always {
		o.grant(o.owner, name, version)
	}
	s.Consent = &consent{Risk: p.risk, Shown: []string{d.id}}
	for _, planned := range p.steps {
		s.Consent.Shown = append(s.Consent.Shown, o.vault.redact(planned.Action))
	}
	return nil
}

func (o *operation) isGranted(name, version string) bool {
	if !o.owner.known && o.setup.Session.Grants[name] == version {
		o.awaitAccount() // the grant holds only if the user is still the same
	}
	return o.owner.grants[name] == version
}

// question shows the real arguments and steps. If the preview fails, the person
// would decide on less than the app meant them to see, so nothing runs.
func (o *operation) question(s *step, d *declaration, p plan) (bridge.Question, *failure) {
	q := bridge.Question{
		Action: d.id, Desc: cmp.Or(s.Desc, d.Desc), Kind: p.risk, Via: o.via,
		RawArgs: o.vault.scrubObject(s.Args), Args: []bridge.Labelled{}, Resuming: o.resumed && s.parent == nil,
	}
	if s.parent != nil {
		q.Within = o.root.Action
	}
	names := page.SortedKeys(q.RawArgs)
	for _, param := range d.Params {
		if value, given := q.RawArgs[param.Name]; given {
			q.Args = append(q.Args, bridge.Labelled{Label: cmp.Or(param.Label, param.Name), Value: page.Text(value)})
			names = slices.DeleteFunc(names, func(name string) bool { return name == param.Name })
		}
	}
	for _, name := range names {
		q.Args = append(q.Args, bridge.Labelled{Label: name, Value: page.Text(q.RawArgs[name])})
	}
	top := -1
	for _, planned := range p.steps {
		if planned.Depth == 0 {
			top++
		}
		planned.Desc, planned.Args = o.vault.redact(planned.Desc), o.vault.scrubObject(planned.Args)
		planned.Done = s.children[top].finished()
		q.Steps = append(q.Steps, planned)
	}
	if d.has("preview") {
		if err := o.consult(bridge.Preview, bridge.Hook{Action: d.id, Path: "preview", Input: orEmpty(s.Args)}, &q.Preview); err != nil {
			return q, failOn(err, page.ActionUnavailable, "its preview failed, so the person could not be asked")
		}
	}
	return q, nil
}

// askPerson takes anything but a yes as a no.
func (o *operation) askPerson(q bridge.Question) (answer bridge.Answer, f *failure) {
	o.checkpoint()
	asked := o.now
	err := o.await(bridge.Approve, q, o.now+personTimeout, &answer)
	record := page.Approval{Action: o.vault.text(q.Action), Kind: q.Kind, Answer: "unanswered", Ms: o.since(asked)}
	switch {
	case errors.Is(err, errCancelled):
		f = cancelled()
	case errors.Is(err, errTimeout):
		f = fail(page.PermissionDenied, "the person did not answer within %s", inSeconds(personTimeout))
	case err != nil:
		f = fail(page.PermissionDenied, "the person could not be asked: %v", err)
	case !answer.Approved:
		record.Answer, f = "refused", fail(page.PermissionDenied, "the person refused it")
	default:
		record.Answer = "approved"
	}
	o.approvals = append(o.approvals, record)
	o.settled, o.reachedIn = false, 0
	return answer, f
}
