package flows

import (
	"math/big"
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
)

// A graph is a workflow's nodes and edges, as validation sees them.
type graph struct {
	*Definition
	ids      []string
	position map[string]int   // of a node in Nodes
	incoming map[string][]int // positions in Edges
	// upstream holds, for each node, a bit for every node that leads to it.
	upstream []*big.Int
	// sound means that every edge joins two nodes and that there is no cycle.
	// Until then, what is reachable or upstream is not judged.
	sound bool
}

func newGraph(d *Definition, ps *Problems) *graph {
	g := &graph{Definition: d, position: map[string]int{}, incoming: map[string][]int{}, upstream: make([]*big.Int, len(d.Nodes))}
	for i := range d.Nodes {
		g.ids = append(g.ids, d.Nodes[i].ID)
		g.position[d.Nodes[i].ID] = i
	}
	before := len(*ps)
	checkUnique(ps, "nodes", g.ids, "id")
	g.has(ps, "entry", d.Entry)
	seen := map[Edge]bool{}
	for i, edge := range d.Edges {
		path := index("edges", i)
		if from, to := g.has(ps, path+".from", edge.From), g.has(ps, path+".to", edge.To); from && to {
			g.incoming[edge.To] = append(g.incoming[edge.To], i)
		}
		if seen[edge] {
			ps.Add(path, "repeats an earlier edge; remove it")
		}
		seen[edge] = true
	}
	for _, id := range g.ids {
		g.trace(ps, []string{id})
	}
	if g.sound = len(*ps) == before && !ps.full(); g.sound {
		g.checkReach(ps)
	}
	return g
}

func (g *graph) has(ps *Problems, path, id string) bool {
	_, ok := g.position[id]
	if !ok && !ps.full() {
		ps.Add(path, "there is no node %s%s", quote(id), suggest(id, g.ids))
	}
	return ok
}

// trace finds what is upstream of the last node of a trail that runs against the
// edges, and reports each edge that closes a cycle.
func (g *graph) trace(ps *Problems, trail []string) *big.Int {
	id := trail[len(trail)-1]
	if known := g.upstream[g.position[id]]; known != nil {
		return known
	}
	upstream := new(big.Int)
	for _, i := range g.incoming[id] {
		from := g.Edges[i].From
		if g.upstream[g.position[from]] == nil {
			if start := slices.Index(trail, from); start >= 0 {
				g.reportCycle(ps, i, trail[start:])
				continue
			}
		}
		upstream.Or(upstream, g.trace(ps, append(trail, from))).SetBit(upstream, g.position[from], 1)
	}
	g.upstream[g.position[id]] = upstream
	return upstream
}

// reportCycle blames the cycle's last edge in the file, which is the likeliest to be new.
func (g *graph) reportCycle(ps *Problems, closing int, trail []string) {
	if ps.full() {
		return
	}
	for i, id := range trail[1:] {
		edges := g.incoming[trail[i]]
		closing = max(closing, edges[slices.IndexFunc(edges, func(e int) bool { return g.Edges[e].From == id })])
	}
	cycle := append(slices.Clone(trail), trail[0])
	slices.Reverse(cycle)
	ps.Add(index("edges", closing), "closes the cycle %s; a workflow cannot loop, so repeat work with retry or forEach", page.Clip(strings.Join(cycle, " -> "), 300))
}

func (g *graph) checkReach(ps *Problems) {
	for i, id := range g.ids {
		if id != g.Entry && !g.leads(g.Entry, id) {
			ps.Add(index("nodes", i), "%s cannot be reached from the entry, %s; add an edge to it, or remove it", quote(id), quote(g.Entry))
		}
	}
}

// leads reports whether a path of edges goes from one node to another.
func (g *graph) leads(from, to string) bool {
	return g.upstream[g.position[to]].Bit(g.position[from]) == 1
}

func reachable(start string, next map[string][]string) map[string]bool {
	reached := map[string]bool{}
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		if at := queue[0]; !reached[at] {
			reached[at], queue = true, append(queue, next[at]...)
		}
	}
	return reached
}
