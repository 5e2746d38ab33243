package flows

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows/page"
)

// check adds the rules of a page flow that depend on its name and description.
func (f *Flow) check(ps *Problems) {
	if f.Definition.Kind != KindPage {
		return
	}
	for _, p := range f.Definition.PageFlow(f.Name, f.Description).Validate(nil) {
		switch p.Path {
		case "id":
			ps.Add("name", "%s", p.Message)
		case "desc":
			ps.Add("description", "%s", p.Message)
		default:
			ps.Add(Join("definition", p.Path), "%s", p.Message)
		}
	}
}

func (d *Definition) check(ps *Problems) {
	ps.addAll("inputSchema", CheckSchema(d.InputSchema))
	switch d.Kind {
	case KindDirect:
		if d.Target != nil && d.Target.Kind == TargetFlow {
			ps.Add("target.kind", "must be agent; to run another flow, use flowKind composite")
		}
	case KindRouting:
		d.checkRouting(ps)
	case KindWorkflow:
		d.checkWorkflow(ps)
	case KindOrchestration:
		d.checkOrchestration(ps)
	case KindPage:
		for _, p := range d.PageFlow("", "").Validate(nil) {
			if p.Path != "id" {
				ps.Add(p.Path, "%s", p.Message)
			}
		}
	}
}

func (d *Definition) checkRouting(ps *Problems) {
	conditions := newReader(d, ps)
	for i, destination := range d.Destinations {
		path := index("destinations", i)
		switch {
		case d.Strategy == "":
		case destination.When != "" && d.Strategy != RouteByRules && d.Strategy != RouteHybrid:
			ps.Add(path+".when", "is read only by the rules and hybrid strategies; remove it")
		case destination.When != "":
			conditions.condition(path+".when", destination.When, scope{})
		case d.Strategy == RouteByRules && i < len(d.Destinations)-1:
			ps.Add(path+".when", "is required: without it this destination always matches, and the later ones never do")
		}
		if d.Strategy == RouteByCapabilities && len(destination.Capabilities) == 0 {
			ps.Add(path+".capabilities", "is required by the capabilities strategy")
		} else if d.Strategy != RouteByCapabilities && d.Strategy != "" && destination.Capabilities != nil {
			ps.Add(path+".capabilities", "is read only by the capabilities strategy; remove it")
		}
	}
	settings := gjson.ParseBytes(d.Settings)
	if settings.Exists() && !settings.IsObject() {
		ps.Add("settings", "must be an object, not %s", describe(settings))
	}
	if model := settings.Get("model"); model.Exists() && CheckName(model.Str) != nil {
		ps.Add("settings.model", "must be the name of a model profile")
	}
	if t := settings.Get("threshold"); t.Exists() && (t.Type != gjson.Number || t.Num < -1 || t.Num > 1) {
		ps.Add("settings.threshold", "must be a number from -1 to 1, the least cosine similarity")
	}
}

func (d *Definition) checkOrchestration(ps *Problems) {
	checkUnique(ps, "participants", d.Participants, "")
	switch p := d.Pattern; {
	case p == nil:
	case p.Strategy == Magentic && slices.Contains(d.Participants, p.Manager):
		ps.Add("pattern.manager", "%s is also a participant; the manager must be a different agent", quote(p.Manager))
	case p.Strategy == Handoff && len(d.Participants) > 0:
		d.checkHandoffs(ps)
	}
}

func (d *Definition) checkHandoffs(ps *Problems) {
	before := len(*ps)
	participant := func(path, name string) {
		if !slices.Contains(d.Participants, name) {
			ps.Add(path, "%s is not a participant%s", quote(name), suggest(name, d.Participants))
		}
	}
	participant("pattern.initialParticipant", d.Pattern.InitialParticipant)
	next := map[string][]string{}
	for i, route := range d.Pattern.Handoffs {
		path := index("pattern.handoffs", i)
		participant(path+".from", route.From)
		participant(path+".to", route.To)
		if route.From == route.To {
			ps.Add(path+".to", "is the same agent as from; remove the route")
		} else if slices.Contains(next[route.From], route.To) {
			ps.Add(path, "repeats an earlier route; remove it")
		}
		next[route.From] = append(next[route.From], route.To)
	}
	if len(*ps) > before || len(next) == 0 {
		return
	}
	reached := reachable(d.Pattern.InitialParticipant, next)
	for i, name := range d.Participants {
		if !reached[name] {
			ps.Add(index("participants", i), "%s cannot be reached from %s; add a handoff to it, or remove it", quote(name), quote(d.Pattern.InitialParticipant))
		}
	}
}

func (a *AgentSpec) check(ps *Problems) {
	ps.addAll("outputSchema", CheckSchema(a.OutputSchema))
	checkUnique(ps, "tools", a.Tools, "")
	for i, tool := range a.Tools {
		path := index("tools", i)
		action, isAction := strings.CutPrefix(tool, "page:")
		if ref, isFlow := FlowTool(tool); isFlow {
			ps.addAll(path, CheckName(ref.FlowID))
			if strings.Contains(tool, "@") {
				ps.addAll(path, CheckVersion(ref.Version))
			}
		} else if isAction && (action == "" || len(action) > page.MaxIDLength) || !isAction && !formats["tool"].valid(tool) {
			ps.Add(path, "%s is not a tool; write NAME, NAME/TOOL, flow:ID, flow:ID@VERSION, page, page:ACTION or ask", quote(tool))
		}
	}
}

func (e *Entry) check(ps *Problems) {
	names := make([]string, len(e.Fields))
	for i, f := range e.Fields {
		names[i] = f.Name
		checkUnique(ps, index("fields", i)+".options", f.Options, "")
	}
	checkUnique(ps, "fields", names, "name")
}

// checkUnique refuses each repeat in a list; field is where its items hold the value.
func checkUnique(ps *Problems, path string, values []string, field string) {
	first := make(map[string]int, len(values))
	for i, value := range values {
		if j, repeated := first[value]; !repeated {
			first[value] = i
		} else if value != "" {
			ps.Add(Join(index(path, i), field), "%s is used already by %s; each must be different", quote(value), index(path, j))
		}
	}
}

// suggest is page.Suggest over texts short enough to be names, which bounds its cost.
func suggest(name string, candidates []string) string {
	tooLong := func(text string) bool { return len(text) > 64 }
	if tooLong(name) {
		return ""
	}
	return page.Suggest(name, slices.DeleteFunc(slices.Clone(candidates), tooLong))
}
