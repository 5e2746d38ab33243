// Package kinds holds the direct, workflow, composite and page kinds of flow, each
// a function over a run's journal.
package kinds

import (
	"encoding/json"
	"strconv"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/pagestep"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/untrusted"
)

// Hooks do the work that flows hand to agents, tools and pages. Each is called in
// a scope of its own, and again on every replay until it has returned.
type Hooks struct {
	Agent func(r *runs.Run, target flows.Target, input json.RawMessage) (json.RawMessage, error)
	Tool  func(r *runs.Run, name string, args json.RawMessage) (json.RawMessage, error)
	Pages *pagestep.Driver
}

// Register teaches the engine this package's kinds.
func Register(engine *runs.Engine, hooks Hooks) {
	engine.Register(flows.KindDirect, hooks.direct)
	engine.Register(flows.KindWorkflow, hooks.workflow)
	engine.Register(flows.KindComposite, composite)
	engine.Register(flows.KindPage, hooks.page)
}

func (h Hooks) direct(r *runs.Run) (any, error) {
	target := *r.Definition().Target
	return runs.Nest(r, runs.Step{Key: "agent", Kind: "agent", Name: target.ID}, func(r *runs.Run) (json.RawMessage, error) {
		return h.Agent(r, target, r.ModelInput())
	})
}

// page sends the tab the version that the run pinned, whichever is active there.
func (h Hooks) page(r *runs.Run) (any, error) {
	pinned := r.Flow()
	flow := pinned.Definition.PageFlow(pinned.ID, pinned.Description)
	call := pagestep.Call{Action: pinned.ID, Args: r.Input(), Flow: &flow, App: pinned.Definition.App, ExpiresIn: pinned.Definition.ExpiresIn.Or(0)}
	return runs.Nest(r, runs.Step{Key: "page", Kind: "page", Name: pinned.ID}, func(r *runs.Run) (page.Receipt, error) {
		return h.Pages.Complete(r, call)
	})
}

// composite pipes each child's output into the next, or gives all the same input
// and lists their outputs in the order declared.
func composite(r *runs.Run) (any, error) {
	definition := r.Definition()
	if definition.Mode == flows.ModeConcurrent {
		outputs := make([]json.RawMessage, len(definition.Flows))
		return outputs, r.Parallel(len(outputs), 0, func(r *runs.Run, i int) (err error) {
			outputs[i], err = numberedChild(r, i, definition.Flows[i], inputOf(r).itself)
			return err
		})
	}
	in := inputOf(r)
	for i, flow := range definition.Flows {
		output, err := numberedChild(r, i, flow, in.itself)
		if err != nil {
			return nil, err
		}
		in = whole(output, in.marked != nil || untrusted.Reaches(r.Snapshot(), flows.Use{Target: flow.Target()}))
	}
	return in.plain, nil
}

func numberedChild(r *runs.Run, i int, flow flows.FlowRef, fill func() (input, error)) (json.RawMessage, error) {
	step := runs.Step{Key: strconv.Itoa(i), Kind: "flow", Name: flow.FlowID}
	in, release, err := runs.Carry(r, step.Key, fill)
	if err != nil {
		return nil, err
	}
	defer release()
	return in.child(r, step, flow)
}
