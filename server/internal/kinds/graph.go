package kinds

import (
	"slices"

	"github.com/stepwell-run/stepwell/flows"
)

// A graph tracks which of a workflow's edges have been decided, and so which
// nodes run. It depends on those decisions alone, never on their order.
type graph map[string]*vertex

type vertex struct {
	node      *flows.Node
	edges     []*flows.Edge // outgoing
	undecided int           // incoming edges that can still fire
	reached   bool          // one has

	// A node that lies past a refusal runs only if the failure edges of the refused
	// node lead to it too. Otherwise a parallel branch could carry a "no" past a join.
	refusals, excused []string
}

func newGraph(definition *flows.Definition) graph {
	g := make(graph, len(definition.Nodes))
	for i := range definition.Nodes {
		g[definition.Nodes[i].ID] = &vertex{node: &definition.Nodes[i]}
	}
	for i := range definition.Edges {
		edge := &definition.Edges[i]
		g[edge.From].edges = append(g[edge.From].edges, edge)
		g[edge.To].undecided++
	}
	return g
}

// decide records which of a node's edges fire, and returns the nodes that can now run.
func (g graph) decide(from *vertex, fired []bool, refused bool) (ready []*vertex) {
	for i, edge := range from.edges {
		to := g[edge.To]
		if fired != nil && fired[i] {
			to.reached, to.excused = true, union(to.excused, from.excused...)
			if refused {
				to.excused = union(to.excused, from.node.ID)
			}
		} else if fired == nil {
			to.refusals = union(to.refusals, from.refusals...)
		} else if refused && edge.On != flows.OnFailure {
			to.refusals = union(to.refusals, from.node.ID)
		}
		if to.undecided--; to.undecided > 0 {
			continue
		}
		if to.reached && !slices.ContainsFunc(to.refusals, func(id string) bool { return !slices.Contains(to.excused, id) }) {
			ready = append(ready, to)
		} else {
			ready = append(ready, g.decide(to, nil, false)...)
		}
	}
	return ready
}

func union(set []string, more ...string) []string {
	for _, id := range more {
		if !slices.Contains(set, id) {
			set = append(set, id)
		}
	}
	return set
}
