package kinds

import (
	"encoding/json"
	"sync"

	"github.com/stepwell-run/stepwell/flows/expr"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// variables are what a workflow's expressions read. Parallel branches share them.
type variables struct {
	sync.RWMutex
	vars  expr.Vars
	nodes map[string]any
}

func newVariables(input json.RawMessage) (*variables, error) {
	decoded, err := expr.Decode(input)
	nodes := map[string]any{}
	return &variables{vars: expr.Vars{"input": decoded, "nodes": nodes}, nodes: nodes}, err
}

// record makes a node's output, or its failure, readable.
func (v *variables) record(id string, output json.RawMessage, failure *runs.Failure) (err error) {
	result := map[string]any{}
	if failure == nil {
		result["output"], err = expr.Decode(output)
	} else {
		problem := map[string]any{"code": failure.Code, "message": failure.Message}
		problem["details"], err = expr.Decode(failure.Details)
		result["error"] = problem
	}
	v.Lock()
	defer v.Unlock()
	v.nodes[id] = result
	return err
}

// value fills a JSON template. Field says where it stands, for the error.
func (v *variables) value(field string, template json.RawMessage) (json.RawMessage, error) {
	v.RLock()
	defer v.RUnlock()
	value, err := expr.Value(template, v.vars)
	return value, expressionFailed(field, err)
}

func (v *variables) text(field, template string) (string, error) {
	v.RLock()
	defer v.RUnlock()
	text, err := expr.Text(template, v.vars)
	return text, expressionFailed(field, err)
}

// strings fills a template that must give a list of them, or nothing if it is absent.
func (v *variables) strings(field string, template json.RawMessage) ([]string, error) {
	value, err := v.value(field, template)
	if err != nil || value == nil {
		return nil, err
	}
	return list[string](field, "strings", value)
}

func list[T any](field, of string, value json.RawMessage) (items []T, _ error) {
	if json.Unmarshal(value, &items) != nil || items == nil {
		return nil, runs.Fail(expr.FailureCode, "%s: must be a list of %s, and is %.200s", field, of, value)
	}
	return items, nil
}

func expressionFailed(where string, err error) error {
	if err == nil {
		return nil
	}
	return runs.Fail(expr.FailureCode, "%s: %v", where, err)
}
