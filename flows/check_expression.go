package flows

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows/expr"
)

// Limits on the expressions of one definition together, which bound the time to compile them.
const (
	MaxExpressions     = 16_000
	MaxExpressionBytes = 512 << 10
)

// A scope is the place of an expression, which decides what it may read.
type scope struct {
	node  string // it may read what is upstream of this node
	ended bool   // and the node itself
	final bool   // it may read every node
	item  bool   // it may read item and index
}

// A reader checks the expressions of one definition.
type reader struct {
	problems *Problems
	graph    *graph // nil outside a workflow
	// inputs are the only fields that the input can have, or nil if it may have any.
	inputs       []string
	count, bytes int
	// unknown counts the reads of names that do not exist. Each costs a search for
	// the nearest, also when it repeats a problem that is listed already.
	unknown int
}

func newReader(d *Definition, ps *Problems) *reader {
	r := &reader{problems: ps}
	if schema := gjson.ParseBytes(d.InputSchema); schema.Get("additionalProperties").Type == gjson.False && !schema.Get("patternProperties").Exists() {
		for name := range schema.Get("properties").Map() {
			r.inputs = append(r.inputs, name)
		}
		slices.Sort(r.inputs)
	}
	return r
}

func (r *reader) condition(path, source string, at scope) {
	if strings.HasPrefix(strings.TrimSpace(source), "${") {
		r.problems.Add(path, "is a condition already; remove the ${ } around it")
	} else if e := r.expression(path, source, at); e != nil && !e.IsCondition() {
		r.problems.Add(path, "must give true or false; compare the value with something")
	}
}

// value checks every template in a JSON value.
func (r *reader) value(path string, value gjson.Result, at scope) {
	if value.Type != gjson.JSON {
		r.template(path, value.Str, at)
		return
	}
	value.ForEach(func(key, child gjson.Result) bool {
		if key.Type == gjson.String {
			r.value(member(path, key.Str), child, at)
		} else {
			r.value(index(path, int(key.Num)), child, at)
		}
		return !r.problems.full()
	})
}

func (r *reader) template(path, template string, at scope) {
	sources, _, err := expr.Sources(template)
	if err != nil {
		r.problems.Add(path, "%v", err)
	}
	for _, source := range sources {
		r.expression(path, source, at)
	}
}

func (r *reader) expression(path, source string, at scope) *expr.Expression {
	if !r.afford(path, source) {
		return nil
	}
	e, err := expr.Compile(source)
	if err != nil {
		r.problems.Add(path, "%v", err)
		return nil
	}
	for _, read := range e.Reads() {
		if !r.problems.full() && r.unknown < MaxProblems {
			r.read(path, read, at)
		}
	}
	return e
}

// afford counts an expression against the limits, and reports the first one over.
func (r *reader) afford(path, source string) bool {
	within := func() bool { return r.count <= MaxExpressions && r.bytes <= MaxExpressionBytes }
	if !within() || r.problems.full() {
		return false
	}
	if r.count, r.bytes = r.count+1, r.bytes+len(source); !within() {
		r.problems.Add(path, "is past the limit of %d expressions, or %d KiB of them, in one definition; split the flow", MaxExpressions, MaxExpressionBytes>>10)
	}
	return within()
}

// read checks one use of a variable, given with the fields selected from it.
func (r *reader) read(path string, read []string, at scope) {
	switch variable := read[0]; variable {
	case "item", "index":
		if !at.item {
			r.problems.Add(path, "reads %s, which exists only in the input of a forEach node", variable)
		}
	case "input":
		if len(read) > 1 && r.inputs != nil {
			if _, ok := slices.BinarySearch(r.inputs, read[1]); !ok {
				r.unknown++
				r.problems.Add(path, "reads the field %s of input, which inputSchema does not allow%s", quote(read[1]), suggest(read[1], r.inputs))
			}
		}
	case "nodes":
		if r.graph == nil {
			r.problems.Add(path, "reads nodes, which exist only in a workflow; read input")
		} else if len(read) > 1 {
			r.readNode(path, read[1], read[2:], at)
		} else if !at.final {
			// What it saw would depend on the timing of other branches, and differ on replay.
			r.problems.Add(path, "reads nodes as a whole; name one, as in nodes.ID.output or has(nodes.ID)")
		}
	}
}

var resultFields, answerFields = []string{"output", "error"}, []string{"value", "by", "at"}

func (r *reader) readNode(path, id string, fields []string, at scope) {
	g := r.graph
	if !g.has(r.problems, path, id) {
		r.unknown++
		return
	}
	switch {
	case id == at.node && !at.ended:
		r.problems.Add(path, "reads its own node, %s, which has no result yet", quote(id))
	case g.sound && !at.final && id != at.node && !g.leads(id, at.node):
		r.problems.Add(path, "reads the node %s, which is not upstream of %s; add an edge so that it runs first", quote(id), quote(at.node))
	case len(fields) > 0 && !slices.Contains(resultFields, fields[0]):
		r.problems.Add(path, "reads %s, but a node has only output and error, as in nodes.%s.output", quote(fields[0]), id)
	case len(fields) > 1 && fields[0] == "output" && g.Nodes[g.position[id]].Type == NodeHuman && !slices.Contains(answerFields, fields[1]):
		r.problems.Add(path, "reads %s, but the output of a human node has only value, by and at", quote(fields[1]))
	}
}

// isExpression reports whether a value is one ${...}, which may give any type.
// A template that does not parse passes, to be reported for that alone.
func isExpression(value gjson.Result) bool {
	_, whole, err := expr.Sources(value.Str)
	return whole || err != nil
}
