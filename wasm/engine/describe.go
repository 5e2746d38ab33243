package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

const (
	// maxEnum is the most values that a schema spells out.
	maxEnum = 50
	// rowsTried is how many rows are probed to see whether a row tool is available.
	rowsTried = 5
)

// describe returns the page as a model may read it. It never scrolls or asks.
func (t *task) describe(query page.Query) page.Description {
	t.awaitRecovery()
	t.forgetSpentHandles()
	t.see(bridge.Look)
	place := t.world.place
	out := page.Description{Route: t.vault.route(place.Route), Title: t.vault.text(place.Title), Actions: []page.Tool{}}
	shown := map[string]bool{"": query.Region == ""}
	for _, id := range t.world.regions {
		var region *page.Region
		if t.ask(bridge.Region, id, &region) == nil && region != nil {
			out.Regions = append(out.Regions, *region)
			shown[id] = query.Region == "" || query.Region == id
		}
	}
	for _, name := range t.registry.names() {
		switch d := t.registry.sample(name); {
		case d == nil:
		case d.problems != nil && query.Developer:
			out.Problems = append(out.Problems, page.Problem{Path: d.id, Message: joinProblems(d.problems)})
		case d.problems == nil && (query.Developer || !d.Internal && shown[d.Region]):
			out.Actions = append(out.Actions, t.liveTool(d, query.Developer))
		}
	}
	if tool, exists := t.resumeTool(); exists {
		out.Actions = append(out.Actions, tool)
	}
	t.addReadable(&out, query, shown)
	return out
}

// forgetSpentHandles drops the handles that another tab has used up.
func (t *task) forgetSpentHandles() {
	a := t.account
	for _, h := range slices.Clone(a.handles[max(0, len(a.handles)-maxListed):]) {
		if len(t.stored(bridge.Range{Prefix: a.key("run/" + h.runID + "/"), KeysOnly: true})) == 0 {
			t.dropHandle(a, h.runID)
		}
	}
}

// liveTool describes a tool with its options and availability as they are now.
func (t *task) liveTool(d *declaration, developer bool) page.Tool {
	target, why := t.probeAny(d)
	if target.Primitive == "" {
		target = d.lastSeen
	}
	params := slices.Clone(paramsOf(d, target, d.Handoff))
	for i, p := range params {
		if d.has(paramHook(i, "options")) {
			params[i].Options, _ = t.liveOptions(d, i, nil) // a failure leaves it with none
			if len(params[i].Options) == 0 && !p.Optional {
				why = cmp.Or(why, p.Name+" has no options at the moment")
			}
		}
		if len(params[i].Options) > maxEnum {
			params[i].Options = nil
		}
	}
	tool := t.registry.tool(d, params, developer)
	tool.Desc, tool.Reason = t.vault.redact(tool.Desc), t.vault.text(cmp.Or(tool.Reason, why))
	tool.Available = tool.Reason == ""
	if developer && d.isFlow() {
		tool.Flow.Unmatched = t.registry.unmatched(d)
	}
	return tool
}

func (r *registry) unmatched(flow *declaration) (steps []page.Unmatched) {
	for i, step := range flow.Steps {
		name, _ := page.SplitID(step.Action)
		if r.present(name) != nil || r.hosted[name] != nil || strings.Contains(name, "{{") {
			continue
		}
		unmatched := page.Unmatched{Index: i + 1, Action: step.Action, Seen: r.families[name] != nil}
		if !unmatched.Seen {
			unmatched.Nearest = page.Nearest(name, slices.DeleteFunc(page.SortedKeys(r.families), func(other string) bool { return other == flow.id }))
		}
		steps = append(steps, unmatched)
	}
	return steps
}

// probeAny probes an action or, for a row tool, a few rows until one is ready.
func (t *task) probeAny(d *declaration) (target bridge.Target, why string) {
	candidates := []*declaration{d}
	if name, record := page.SplitID(d.id); record != "" && t.registry.present(name) != nil {
		for _, row := range t.registry.present(name).members {
			if candidates = append(candidates, row); len(candidates) > rowsTried {
				break
			}
		}
	}
	for _, candidate := range candidates {
		if target, why = t.probe(candidate, bridge.Aim{Action: candidate.id, Options: true}); why == "" {
			break
		}
	}
	return target, why
}

// tool describes a declaration without asking the page anything.
func (r *registry) tool(d *declaration, params []page.Param, withSteps bool) page.Tool {
	name, record := page.SplitID(d.id)
	tool := page.Tool{ID: name, Desc: d.Desc, Kind: d.risk(), Confirm: d.Confirm, Internal: d.Internal, Region: d.Region, Available: true}
	if f := r.families[name]; f != nil && record != "" {
		tool.Kind, tool.Rows = f.risk(), len(f.members)
		params = append([]page.Param{recordParam(f)}, params...)
	}
	size := ""
	if d.isFlow() {
		p, f := r.outline(d)
		if f != nil {
			tool.Available, tool.Reason = false, f.text
		}
		tool.Kind, tool.Flow = tool.Kind.Max(p.risk), &page.Outline{Steps: len(d.Steps), Hosted: d.hosted}
		size = "flow: " + page.Count(len(d.Steps), "step") + " / "
		for _, step := range d.Steps {
			if withSteps {
				tool.Flow.Actions = append(tool.Flow.Actions, step.Action)
			}
		}
	}
	tool.Label, tool.InputSchema = name+" ("+size+string(tool.Kind)+")", page.Schema(params)
	return tool
}

func recordParam(f *family) page.Param {
	param := page.Param{Name: "record", Label: "The id of the row, one of " + strconv.Itoa(len(f.members))}
	if len(f.members) <= maxEnum {
		param.Label = "The id of the row"
		for _, record := range page.SortedKeys(f.members) {
			param.Options = append(param.Options, record)
		}
	}
	return param
}
