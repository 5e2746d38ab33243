package orchestration

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/expr"
	"github.com/stepwell-run/stepwell/server/internal/agents"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// CodeNoRoute is the failure of a routing flow that has nowhere to send its input.
const CodeNoRoute = "NO_ROUTE"

// Choice records where an input went and why. It is the output of the step "route".
type Choice struct {
	// By is the method that decided: a hybrid flow says rules or llm.
	By flows.RoutingStrategy `json:"by"`
	// Target is nil until a destination or the fallback is chosen.
	Target   *flows.Target `json:"target"`
	Fallback bool          `json:"fallback,omitempty"`
	Reason   string        `json:"reason"`
	Usage    *models.Usage `json:"usage,omitempty"`
}

type router struct {
	runner     *agents.Runner
	embeddings embeddingCache
}

// route sends a run's input to one destination, and returns that one's output.
func (o *router) route(r *runs.Run) (any, error) {
	def := r.Definition()
	choice, err := runs.Nest(r, runs.Step{Key: "route", Kind: "route", Name: string(def.Strategy)}, func(r *runs.Run) (Choice, error) {
		choice, err := o.choose(r, def.Strategy)
		if err != nil || choice.Target != nil {
			return choice, err
		}
		if def.Fallback == nil {
			return choice, runs.Fail(CodeNoRoute, "no destination matches, and the flow has no fallback: %s", choice.Reason)
		}
		choice.Target, choice.Fallback = def.Fallback, true
		return choice, nil
	})
	if err != nil {
		return nil, err
	}
	step := runs.Step{Key: "target", Kind: string(choice.Target.Kind), Name: choice.Target.ID, Marked: r.Marked()}
	if choice.Target.Kind == flows.TargetFlow {
		return r.Child(step, choice.Target.FlowRef(), r.Input())
	}
	return runs.Nest(r, step, func(r *runs.Run) (json.RawMessage, error) { return o.runner.Agent(r, *choice.Target, r.ModelInput()) })
}

func (o *router) choose(r *runs.Run, strategy flows.RoutingStrategy) (Choice, error) {
	switch strategy {
	case flows.RouteByCapabilities:
		return byCapabilities(r.Definition().Destinations, r.Input()), nil
	case flows.RouteSemantic:
		return runs.Do(r, runs.Step{Key: "embed"}, func(ctx context.Context) (Choice, error) { return o.byMeaning(ctx, r) })
	case flows.RouteByModel:
		return o.byModel(r)
	}
	choice, err := byRules(r.Definition(), r.Input())
	if err == nil && choice.Target == nil && strategy == flows.RouteHybrid {
		return o.byModel(r)
	}
	return choice, err
}

// byRules takes the first destination whose condition holds. One without a
// condition always matches, except in a hybrid flow, which leaves it to the model.
func byRules(def flows.Definition, input json.RawMessage) (Choice, error) {
	choice := Choice{By: flows.RouteByRules, Reason: "no rule holds"}
	value, err := expr.Decode(input)
	if err != nil {
		return choice, err
	}
	for i, d := range def.Destinations {
		holds, reason := def.Strategy == flows.RouteByRules, "it has no condition"
		if d.When != "" {
			if holds, err = expr.Bool(d.When, expr.Vars{"input": value}); err != nil {
				return choice, runs.Fail(expr.FailureCode, "destinations[%d].when: %v", i, err)
			}
			reason = "the rule holds: " + d.When
		}
		if holds {
			choice.Target, choice.Reason = &d.Target, reason
			break
		}
	}
	return choice, nil
}

// byCapabilities takes, of the destinations that have every capability in
// input.capabilities, the one with the fewest others.
func byCapabilities(destinations []flows.Destination, input json.RawMessage) Choice {
	var needs []string
	for _, need := range gjson.GetBytes(input, "capabilities").Array() {
		needs = append(needs, strings.TrimSpace(need.String()))
	}
	choice := Choice{By: flows.RouteByCapabilities, Reason: "input.capabilities names nothing"}
	if len(needs) == 0 {
		return choice
	}
	choice.Reason = fmt.Sprintf("none has all of: %.500s", strings.Join(needs, ", "))
	fewest := 0
	for _, d := range destinations {
		lacks := func(need string) bool {
			return !slices.ContainsFunc(d.Capabilities, func(has string) bool { return strings.EqualFold(has, need) })
		}
		if !slices.ContainsFunc(needs, lacks) && (choice.Target == nil || len(d.Capabilities) < fewest) {
			choice.Target, fewest = &d.Target, len(d.Capabilities)
			choice.Reason = fmt.Sprintf("it is the most specific one with: %.500s", strings.Join(needs, ", "))
		}
	}
	return choice
}

// describe says what belongs at a destination.
func describe(r *runs.Run, d flows.Destination) string {
	if d.Target.Kind == flows.TargetFlow {
		return cmp.Or(d.Description, r.Snapshot().Flow(d.Target.FlowRef()).Description, d.Target.ID)
	}
	return cmp.Or(d.Description, r.Snapshot().Agent(d.Target).Description, d.Target.ID)
}

func setting(r *runs.Run, name string) gjson.Result {
	return gjson.GetBytes(r.Definition().Settings, name)
}
