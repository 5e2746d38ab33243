package untrusted

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/expr"
)

// A Trace says which values of one workflow run can hold a page's words. It goes by what
// the expressions read and never by what has run so far, so a replay gets the same answers.
// It is safe for concurrent use.
type Trace struct {
	snapshot *flows.Snapshot
	nodes    map[string]*flows.Node
	// If some of the run's input is marked, trusted holds the fields that are not.
	markedInput bool
	trusted     map[string]bool

	mu    sync.Mutex
	known map[source]bool
}

// A source is a node's result, or only the answer that a person gave to it.
type source struct {
	node   string
	answer bool
}

// NewTrace takes a run's input as it is and, if any of it is, as it is marked. It returns
// nil if the run can meet no page's words at all.
func NewTrace(snapshot *flows.Snapshot, workflow *flows.Definition, input, marked json.RawMessage) *Trace {
	t := &Trace{snapshot: snapshot, nodes: map[string]*flows.Node{}, trusted: map[string]bool{}, known: map[source]bool{}}
	if marked != nil {
		var plain, shown map[string]json.RawMessage
		_, _ = json.Unmarshal(input, &plain), json.Unmarshal(marked, &shown) // a value that is no object has no fields to trust
		for name, value := range shown {
			t.trusted[name] = bytes.Equal(flows.Canonical(value), flows.Canonical(plain[name]))
		}
		t.markedInput = true
	} else if !usesPage(workflow) && !Reaches(snapshot, workflow.Uses()...) {
		return nil
	}
	for i := range workflow.Nodes {
		t.nodes[workflow.Nodes[i].ID] = &workflow.Nodes[i]
	}
	return t
}

// Taints reports whether an expression of the node can give a page's words.
func (t *Trace) Taints(node *flows.Node, e *expr.Expression) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.anyRead(node, e.Reads())
}

// TaintsItems reports whether the items of a forEach node can hold them.
func (t *Trace) TaintsItems(node *flows.Node) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.anyRead(node, expr.ValueReads(node.Items))
}

func (t *Trace) anyRead(node *flows.Node, reads [][]string) bool {
	return slices.ContainsFunc(reads, func(read []string) bool {
		switch read[0] {
		case "input":
			return t.markedInput && (len(read) == 1 || !t.trusted[read[1]])
		case "item":
			return t.anyRead(node, expr.ValueReads(node.Items))
		case "nodes":
			return t.result(t.nodes[read[1]], read[2:])
		}
		return false
	})
}

// result reports whether some fields of a node's result can hold a page's words.
// Whatever a node reads may come out of it, except that an answer is the person's own.
func (t *Trace) result(node *flows.Node, fields []string) bool {
	from := source{node.ID, node.Type == flows.NodeHuman && len(fields) > 0 && fields[0] == "output"}
	tainted, known := t.known[from]
	switch {
	case known:
	case from.answer:
		tainted = t.anyRead(node, expr.ValueReads(node.Options))
	default:
		takesInput := node.Input == nil && (node.Type == flows.NodeAgent || node.Type == flows.NodeFlow)
		tainted = node.Type == flows.NodePage || takesInput && t.markedInput ||
			Reaches(t.snapshot, (&flows.Definition{Nodes: []flows.Node{*node}}).Uses()...) || t.anyRead(node, readsOf(node))
	}
	t.known[from] = tainted
	return tainted
}

func readsOf(node *flows.Node) [][]string {
	templates, _ := json.Marshal([]any{node.Input, node.Args, node.Value, node.Items, node.Options, node.Prompt, node.Until, node.Message}) // they were decoded from JSON
	return expr.ValueReads(templates)
}
