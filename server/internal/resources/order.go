package resources

import (
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/file"
	"github.com/stepwell-run/stepwell/flows/page"
)

// An index finds resources by kind and name, and flows by version too.
type index map[string]*Resource

func newIndex(resources []*Resource) index {
	x := index{}
	for _, r := range resources {
		x[r.String()], x[key(r.Kind, r.Name+"@"+r.Version)] = r, r
	}
	return x
}

// checkRepeats refuses a resource that is defined twice. A flow may be, if the
// documents give different versions; the last in the files supersedes the others.
func checkRepeats(resources []*Resource) (problems file.Problems) {
	x := index{}
	for _, r := range resources {
		name, version := key(r.Kind, r.Name), key(r.Kind, r.Name+"@"+r.Version)
		switch earlier := x[name]; {
		case earlier == nil:
		case earlier.Version == "":
			problems = append(problems, r.locate(problemAt("name", "%s is defined already at %s; keep one", name, earlier.document.Place("name")))...)
		case x[version] != nil:
			problems = append(problems, r.locate(problemAt("version", "%s is defined already at %s; keep one", version, x[version].document.Place("version")))...)
		default:
			earlier.superseded = true
		}
		x[name], x[version] = r, r
	}
	return problems
}

// find returns the resource that a target names, or nil if that is left to the server.
func (x index) find(t flows.Target) *Resource {
	if t.Kind == flows.TargetAgent {
		return x[key("Agent", t.ID)]
	}
	if r := x[key("Flow", t.Key())]; r != nil {
		return r
	}
	if r := x[key("Flow", t.ID)]; r != nil && r.Version == "" && t.Version == firstVersion {
		return r // which becomes that version on a server that has none
	}
	return nil
}

// order puts each resource after those that it uses, and reports recursion with its path.
func order(resources []*Resource) (ordered []*Resource, problems file.Problems) {
	problems = checkRepeats(resources)
	x := newIndex(resources)
	var trail []*Resource
	depth, done := map[*Resource]int{}, map[*Resource]bool{} // depth is the place in trail, from 1
	var visit func(*Resource)
	visit = func(r *Resource) {
		if done[r] {
			return
		}
		trail = append(trail, r)
		depth[r] = len(trail)
		for _, use := range r.spec.uses() {
			switch used := x.find(use.Target); {
			case used == nil || done[used]:
			case depth[used] == 0:
				visit(used)
			case len(problems) < flows.MaxProblems && (use.Target.Version == "" || use.Target.Version == used.Version) && use.Target.Generation == 0:
				problems = append(problems, r.locate(problemAt(use.Path, "is recursive: %s; remove one of these references", describeCycle(trail[depth[used]-1:])))...)
			}
		}
		trail, done[r], ordered = trail[:len(trail)-1], true, append(ordered, r)
	}
	for _, r := range slices.SortedStableFunc(slices.Values(resources), func(a, b *Resource) int { return a.rank - b.rank }) {
		visit(r)
	}
	return ordered, problems
}

func describeCycle(cycle []*Resource) string {
	names := make([]string, len(cycle))
	for i, r := range cycle {
		names[i] = r.String()
	}
	return page.Clip(strings.Join(append(names, names[0]), " -> "), 500)
}

// suggest ends a message with the name that a target may have meant.
func (x index) suggest(t flows.Target) string {
	var names []string
	for _, r := range x {
		if strings.EqualFold(r.Kind, string(t.Kind)) && r.Name != t.ID {
			names = append(names, r.Name)
		}
	}
	return page.Suggest(t.ID, names)
}
