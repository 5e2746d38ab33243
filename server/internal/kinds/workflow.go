package kinds

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/expr"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/untrusted"
)

// A walk is one pass of a run through its workflow. A node's key is its id.
type walk struct {
	Hooks
	*variables // its lock guards the rest too
	branches   *runs.Group
	graph      graph
	finals     map[string]json.RawMessage // the outputs of the nodes where a path ended
	trace      func() *untrusted.Trace
	// computing admits a few transforms at a time. A wide workflow would otherwise hold
	// all their values before the first is measured.
	computing chan struct{}
}

func (h Hooks) workflow(r *runs.Run) (any, error) {
	definition := &r.Flow().Definition
	vars, err := newVariables(r.Input())
	if err != nil {
		return nil, err
	}
	w := &walk{Hooks: h, variables: vars, branches: r.Group(0), graph: newGraph(definition), finals: map[string]json.RawMessage{}, computing: make(chan struct{}, 8)}
	w.trace = sync.OnceValue(func() *untrusted.Trace { return untrusted.NewTrace(r.Snapshot(), definition, r.Input(), r.Marked()) })
	w.branch(w.graph[definition.Entry])
	if err := w.branches.Wait(); err != nil {
		return nil, err
	}
	if definition.Outputs != nil {
		return w.value("outputs", definition.Outputs)
	}
	if len(w.finals) == 1 {
		for _, output := range w.finals {
			return output, nil
		}
	}
	return w.finals, nil
}

// branch follows one path from a node, and starts a branch for each other that opens.
func (w *walk) branch(at *vertex) {
	w.branches.Go(func(r *runs.Run) error {
		for {
			ready, err := w.visit(r, at)
			if err != nil || len(ready) == 0 {
				return err
			}
			for _, other := range ready[1:] {
				w.branch(other)
			}
			at = ready[0]
		}
	})
}

// visit runs a node, and returns those that can run now that it has ended.
func (w *walk) visit(r *runs.Run, at *vertex) ([]*vertex, error) {
	node := at.node
	if node.Type == flows.NodeTransform && node.Retry == nil { // it never waits
		w.computing <- struct{}{}
		defer func() { <-w.computing }()
	}
	policy := runs.Policy{Retry: node.Retry, Timeout: node.Timeout.Or(0)}
	in, release, badInput := runs.Carry(r, node.ID, func() (input, error) { return w.input(r, node) })
	output, err := runs.Try(r, stepOf(node, in), policy, func(r *runs.Run) (json.RawMessage, error) {
		if badInput != nil {
			return nil, badInput
		}
		return w.perform(r, node, in)
	})
	release()
	if runs.Interrupted(err) {
		return nil, err
	}
	var failure *runs.Failure
	if err != nil {
		failure = r.Failure(err)
	}
	if err := w.record(node.ID, output, failure); err != nil {
		return nil, err
	}
	fired, err := w.fire(at.edges, failure != nil)
	if err != nil {
		return nil, err
	}
	leads := slices.Contains(fired, true)
	if failure != nil && !leads {
		return nil, failure
	}
	w.Lock()
	defer w.Unlock()
	if !leads {
		w.finals[node.ID] = output
	}
	return w.graph.decide(at, fired, failure != nil && failure.Refusal()), nil
}

// fire says which edges are followed.
func (w *walk) fire(edges []*flows.Edge, failed bool) ([]bool, error) {
	w.RLock()
	defer w.RUnlock()
	fired := make([]bool, len(edges))
	for i, edge := range edges {
		if failed != (edge.On == flows.OnFailure) {
			continue
		}
		var err error
		if fired[i], err = expr.Bool(edge.When, w.vars); err != nil {
			return nil, expressionFailed("the edge from "+edge.From+" to "+edge.To, err)
		}
	}
	return fired, nil
}
