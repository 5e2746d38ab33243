package engine

import (
	"slices"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// targetTimeout is how long a step waits for its action by default.
const targetTimeout = 2 * second

// An obstacle is why a step cannot run yet.
type obstacle struct {
	*failure
	// firm is set when waiting will not help once the page has settled.
	firm bool
}

// awaitTarget waits until the step's action is declared and ready. It may scroll
// only with reach, or if the step needs no approval of its own. It fails with the last obstacle.
func (o *operation) awaitTarget(s *step, reach bool) (*declaration, bridge.Target, *failure) {
	deadline := o.now + patience(s, o.declarationOf(s), targetTimeout)
	for {
		d, target, obstacle := o.inspect(s, reach)
		switch {
		case o.cancelled:
			return nil, target, cancelled()
		case obstacle == nil:
			return d, target, nil
		case obstacle.firm && o.settled || o.now >= deadline:
			if d == nil {
				return nil, target, o.notFound(s)
			}
			return nil, target, obstacle.failure
		case o.settled:
			o.checkpoint()
			o.watch(deadline)
		}
		// What has just appeared may still have effects to run.
		o.settle(nil)
	}
}

func (o *operation) declarationOf(s *step) *declaration {
	if s.parent == nil && o.Flow != nil {
		return declareHosted(*o.Flow)
	}
	if row := o.registry.rowOf(s.Action, s.Args); row != s.Action {
		s.Action, s.Row = row, row
	}
	if d := o.registry.find(s.Action); d != nil && (s.parent != nil || !d.Internal) {
		return d
	}
	return nil
}

// inspect looks once at the step's action.
func (o *operation) inspect(s *step, reach bool) (d *declaration, target bridge.Target, _ *obstacle) {
	switch d = o.declarationOf(s); {
	case d == nil:
		return nil, target, &obstacle{&failure{code: page.ActionNotFound, text: "the page withdrew it"}, s.parent == nil}
	case d.problems != nil:
		return d, target, &obstacle{&failure{code: page.InvalidDeclaration, text: d.complaint(), problems: d.problems}, true}
	}
	if f := o.strayed(s); f != nil {
		return d, target, &obstacle{failure: f}
	}
	// A step that must wait for the journal is looked at again after that.
	reach = !d.isFlow() && (reach || o.journal.announces(s) && s.isCovered(planOfOne(d)))
	target, why := o.probe(d, bridge.Aim{Action: d.id, Reach: reach})
	o.conceal(d, s.Args)
	if target.Record != nil {
		if wanted := o.wantedRecords(s, *target.Record); len(wanted) > 0 && !slices.Contains(wanted, *target.Record) {
			// The app's reason is about the record that is showing, so it is not firm.
			return d, target, &obstacle{failure: fail(page.ActionUnavailable, "it shows %s, not %s", recordName(*target.Record), recordName(wanted[0]))}
		}
		o.marks.set(recordMark+d.id, recordName(*target.Record))
	}
	if why != "" {
		return d, target, &obstacle{fail(page.ActionUnavailable, "%s", why), target.Reason != ""}
	}
	if o.reachedIn = 0; reach {
		o.reachedIn = o.turn
	}
	return d, target, nil
}

// probe returns the facts about an action, and why it cannot run, if it cannot.
func (t *task) probe(d *declaration, aim bridge.Aim) (target bridge.Target, why string) {
	if !d.has("element") && !d.has("available") && !d.has("record") && d.Region == "" {
		return target, ""
	}
	switch err := t.ask(bridge.Probe, aim, &target); {
	case err != nil:
		why = "its element, available or record function threw: " + err.Error()
	case target.Reason != "":
		why = target.Reason
	case target.Unavailable:
		why = "the page says that it is not available"
	case target.OutOfRegion:
		why = `its region "` + d.Region + `" is not shown, or does not hold it`
	case target.Missing:
		why = "its element is not in the page"
	case target.Hidden:
		why = "its element is hidden"
	case target.Disabled:
		why = "its element is disabled"
	case target.CoveredBy != "":
		why = "its element is covered by " + target.CoveredBy
	case target.Moving:
		why = "its element is still moving"
	}
	if target.Primitive != "" {
		d.lastSeen = bridge.Target{Primitive: target.Primitive, Secret: target.Secret}
	}
	return target, why
}

func (o *operation) notFound(s *step) *failure {
	name, record := page.SplitID(s.Action)
	family := o.registry.present(name)
	switch {
	case family != nil && family.latest.Internal && s.parent == nil:
		return fail(page.ActionNotFound, "it can run only as a step of a flow")
	case family != nil && family.hasRows() && record == "":
		return invalid([]page.Problem{{Path: "record", Message: "is required: it names the row"}})
	case family != nil && family.hasRows():
		f := fail(page.ActionNotFound, "the page shows no row %q for %s; it may be filtered out or not loaded", record, name)
		// Comparing with every row of a long list would cost more than the call.
		if len(family.members) <= 1000 {
			for _, near := range page.Nearest(record, page.SortedKeys(family.members)) {
				f.nearest = append(f.nearest, name+"@"+near)
			}
		}
		return f
	case family == nil && o.registry.families[name] != nil:
		return fail(page.ActionNotFound, "the page declared it earlier, but does not at the moment")
	}
	names := slices.DeleteFunc(o.registry.names(), func(n string) bool {
		f := o.registry.present(n)
		return s.parent == nil && f != nil && f.latest.Internal || slices.Contains(s.enclosing(), n)
	})
	f := fail(page.ActionNotFound, "the page declares no action %q%s", page.Clip(o.vault.redact(s.Action), 80), page.Suggest(name, names))
	f.nearest, f.undeclared = page.Nearest(name, names), true
	return f
}
