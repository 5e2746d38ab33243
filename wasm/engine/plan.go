package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// A plan is what can be known of an action or flow before it runs.
type plan struct {
	// risk is the highest among everything reachable.
	risk page.Risk
	// insistent lists what the person must see every time.
	insistent []string
	steps     []bridge.PlannedStep
	// involved holds it and its nested flows, so that a grant lapses with any of them.
	involved []*declaration
}

func planOfOne(d *declaration) plan {
	p := plan{risk: d.risk(), involved: []*declaration{d}}
	if d.insists() {
		p.insistent = []string{d.id}
	}
	return p
}

func (p plan) version() string {
	var versions []byte
	for _, d := range p.involved {
		if name, _ := page.SplitID(d.id); name == d.id {
			versions = append(versions, d.version...)
			continue
		}
		// Rows share a grant, though each may describe itself in its own words.
		row := d.Flow
		row.Desc = ""
		versions = append(versions, encode(row)...)
	}
	return digest(versions)
}

// plan looks through the flow that a step names, with its slots filled.
func (o *operation) plan(s *step, d *declaration) (plan, *failure) {
	p := planOfOne(d)
	room := page.MaxSteps - o.size + len(s.children)
	f := o.registry.extend(&p, d, s.Args, append(s.enclosing(), d.id), 0, room)
	for _, planned := range p.steps {
		o.conceal(o.registry.nearest(planned.Action), planned.Args)
	}
	return p, f
}

// extend adds a flow's steps to the plan, and those of the flows that it names.
// A step that is not declared yet counts as a write.
func (r *registry) extend(p *plan, flow *declaration, args map[string]any, within []string, depth, room int) *failure {
	if len(within) > page.MaxDepth {
		return fail(page.LimitExceeded, "flows nest more than %d deep at %s", page.MaxDepth, flow.id)
	}
	for _, template := range flow.Steps {
		if len(p.steps) >= room {
			return fail(page.LimitExceeded, "it has more than %d steps, nested flows included", page.MaxSteps)
		}
		s := template.Fill(args)
		s.Action = r.rowOf(s.Action, s.Args)
		planned := bridge.PlannedStep{Action: s.Action, Desc: s.Desc, Args: s.Args, Kind: r.riskOfUndeclared(s.Action), Depth: depth}
		d := r.find(s.Action)
		if d != nil {
			planned.Desc, planned.Kind = cmp.Or(s.Desc, d.Desc), d.risk()
			if d.insists() {
				p.insistent = append(p.insistent, d.id)
			}
		}
		p.steps, p.risk = append(p.steps, planned), p.risk.Max(planned.Kind)
		switch {
		case d == nil:
		case d.problems != nil:
			return &failure{code: page.InvalidDeclaration, text: d.complaint(), problems: d.problems}
		case slices.Contains(within, d.id):
			return fail(page.InvalidDeclaration, "it would never end, because %s leads back to %s", flow.id, d.id)
		case d.isFlow():
			p.involved = append(p.involved, d)
			if f := r.extend(p, d, s.Args, append(slices.Clip(within), d.id), depth+1, room); f != nil {
				return f
			}
		}
	}
	return nil
}

// riskOfUndeclared returns the most that an id may turn out to be: as risky as
// the other rows of its name or, while a slot is in the name, as any action that fits.
func (r *registry) riskOfUndeclared(id string) page.Risk {
	name, record := page.SplitID(id)
	prefix, _, slotted := strings.Cut(name, "{{")
	if f := r.present(name); f != nil && strings.Contains(record, "{{") {
		return f.risk()
	} else if f != nil {
		return f.risk().Max(page.Write)
	}
	risk := page.Write
	if slotted {
		for other, f := range r.families {
			if strings.HasPrefix(other, prefix) && len(f.members) > 0 {
				risk = risk.Max(f.risk())
			}
		}
	}
	return risk
}

// outline plans a flow for any arguments, by leaving its slots as they are.
func (r *registry) outline(d *declaration) (plan, *failure) {
	slots := map[string]any{}
	for _, p := range d.Params {
		slots[p.Name] = "{{" + p.Name + "}}"
	}
	p := planOfOne(d)
	f := r.extend(&p, d, slots, []string{d.id}, 0, page.MaxSteps)
	return p, f
}
