package draft

import (
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
)

const (
	entry = "definition.entry"
	nodes = "definition.nodes"
	edges = "definition.edges"
)

func (d *Draft) nodeIDs() []string { return texts(d.get(nodes + ".#.id")) }

func texts(list gjson.Result) (all []string) {
	for _, value := range list.Array() {
		all = append(all, value.Str)
	}
	return all
}

// addNode adds a node after the selected one, and selects it. The first becomes the entry.
func (d *Draft) addNode(nodeType string) {
	taken := d.nodeIDs()
	id := FreeName(nodeType, func(id string) bool { return slices.Contains(taken, id) })
	if list, _, _ := cutItem(d.Selected); list == nodes {
		d.connect(d.get(d.Selected+".id").Str, id)
	}
	all := d.items(nodes)
	if len(all) == 0 {
		d.put(entry, encode(id))
	}
	d.putItems(nodes, append(all, encode(flows.Node{ID: id, Type: flows.NodeType(nodeType)})))
	d.Selected = item(nodes, len(all))
	d.seed(d.place(d.Selected))
}

func (d *Draft) connect(from, to string) {
	if from != "" && to != "" {
		d.putItems(edges, append(d.items(edges), encode(flows.Edge{From: from, To: to})))
	}
}

// removeNode takes the node's edges with it. If it was the entry, the node that it led to takes over.
func (d *Draft) removeNode(gone int) {
	id := d.get(item(nodes, gone) + ".id").Str
	d.filter(nodes, func(i int, _ gjson.Result) bool { return i != gone })
	if slices.Contains(d.nodeIDs(), id) {
		return // the edges belong to its namesake
	}
	next := ""
	d.filter(edges, func(_ int, edge gjson.Result) bool {
		if edge.Get("from").Str == id && next == "" {
			next = edge.Get("to").Raw
		}
		return edge.Get("from").Str != id && edge.Get("to").Str != id
	})
	if d.get(entry).Str == id {
		d.put(entry, next)
	}
}

// renameNode makes edges, the entry and expressions follow a node's new id, or says why they cannot.
func (d *Draft) renameNode(at place, id string) (problem string) {
	old := at.value.Str
	for _, p := range flows.Decode([]byte(encode(flows.Node{ID: id})), new(flows.Node)) {
		if p.Path == "id" {
			return p.Message
		}
	}
	if id != old && slices.Contains(d.nodeIDs(), id) {
		return "is the id of another node; each must be different"
	}
	follow := func(object, field string) string {
		if gjson.Get(object, field).Str != old {
			return object
		}
		return with(object, field, encode(id))
	}
	all := d.items(edges)
	for i, edge := range all {
		all[i] = follow(follow(edge, "from"), "to")
	}
	d.putItems(edges, all)
	d.JSON = follow(d.JSON, entry)
	if old != "" {
		reference := regexp.MustCompile(`((?:[^\w.]|\\[nt])nodes\.)` + regexp.QuoteMeta(old) + `\b`)
		d.JSON = expression.ReplaceAllStringFunc(d.JSON, func(code string) string { return reference.ReplaceAllString(code, "${1}"+id) })
	}
	return ""
}

// expression matches, in JSON, a condition or a ${...}, with the braces that nest in it up to two deep.
var expression = regexp.MustCompile(`"when":"(?:[^"\\]|\\.)*|\$\{(?:[^"\\{}]|\\.|\{(?:[^"\\{}]|\\.|\{(?:[^"\\{}]|\\.)*\})*\})*`)

// placeNodes gives each node its position. With none, the canvas lays them out itself.
func (d *Draft) placeNodes(positions []gjson.Result) {
	all := d.items(nodes)
	for i, node := range all {
		position := ""
		if i < len(positions) {
			position = encode(flows.Position{X: positions[i].Get("x").Num, Y: positions[i].Get("y").Num})
		}
		all[i] = with(node, "position", position)
	}
	d.putItems(nodes, all)
}
