package kinds

import (
	"cmp"
	"encoding/json"
	"errors"
	"sync/atomic"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/exact"
	"github.com/stepwell-run/stepwell/flows/expr"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// MaxItems is the longest list that a forEach takes.
const MaxItems = 10_000

// itemResult is one element of the output of a forEach that continues on failure.
type itemResult struct {
	Output json.RawMessage `json:"output,omitempty"`
	Error  *runs.Failure   `json:"error,omitempty"`
}

// forEach runs a child for each item, and lists the results in the items' order.
func (w *walk) forEach(r *runs.Run, node *flows.Node, filled json.RawMessage) (json.RawMessage, error) {
	items, err := list[json.RawMessage]("items", "values", filled)
	if err != nil {
		return nil, err
	}
	if len(items) > MaxItems {
		return nil, runs.Fail(runs.CodeLimitExceeded, "items: %d is over the limit of %d; nest one forEach in another", len(items), MaxItems)
	}
	results, fromPage := make([]any, len(items)), w.trace() != nil && w.trace().TaintsItems(node)
	var size atomic.Int64 // no more items start once their results cannot be stored
	err = r.Parallel(len(items), cmp.Or(node.Concurrency, flows.DefaultConcurrency), func(r *runs.Run, i int) error {
		output, err := numberedChild(r, i, *node.Flow, func() (input, error) { return w.item(node, whole(items[i], fromPage), i) })
		if size.Add(int64(len(output))) > runs.MaxValueBytes {
			return runs.Fail(runs.CodeLimitExceeded, "the items' results are over the limit of %d MiB together; have the flow give less", runs.MaxValueBytes>>20)
		}
		switch {
		case node.OnFailure != flows.ContinueOnFailure || runs.Interrupted(err) || errors.Is(err, runs.ErrCarriesTooMuch):
			results[i] = output
			return err
		case err != nil:
			failure := r.Failure(err)
			results[i] = itemResult{Error: &runs.Failure{Code: failure.Code, Message: failure.Message}}
		default:
			results[i] = itemResult{Output: output}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return exact.Encode(results)
}

// item makes the input of one item's child.
func (w *walk) item(node *flows.Node, item input, i int) (input, error) {
	if node.Input == nil {
		return item, nil
	}
	decoded, err := expr.Decode(item.plain)
	if err != nil {
		return input{}, err
	}
	return w.fill(node, expr.Vars{"item": decoded, "index": int64(i)})
}
