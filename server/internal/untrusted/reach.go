package untrusted

import (
	"slices"

	"github.com/stepwell-run/stepwell/flows"
)

// Reaches reports whether a page's words can come back from one of the uses,
// through any depth of flows and agents.
func Reaches(snapshot *flows.Snapshot, uses ...flows.Use) bool {
	seen := map[flows.Target]bool{}
	for queue := slices.Clone(uses); len(queue) > 0; queue = queue[1:] {
		target := queue[0].Target
		if seen[target] {
			continue
		}
		seen[target] = true
		if target.Kind == flows.TargetAgent {
			agent := snapshot.Agent(target)
			if agent.UsesPage() {
				return true
			}
			queue = append(queue, agent.Uses()...)
			continue
		}
		definition := &snapshot.Flow(target.FlowRef()).Definition
		if usesPage(definition) {
			return true
		}
		queue = append(queue, definition.Uses()...)
	}
	return false
}

func usesPage(d *flows.Definition) bool {
	return d.Kind == flows.KindPage || slices.ContainsFunc(d.Nodes, func(n flows.Node) bool { return n.Type == flows.NodePage })
}
