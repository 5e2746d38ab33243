package runs_test

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

var family = program{
	"main":   func(r *runs.Run) (any, error) { return child(r, "c", "middle") },
	"middle": func(r *runs.Run) (any, error) { return child(r, "c", "leaf") },
	"leaf": func(r *runs.Run) (any, error) {
		answer, err := r.Ask("q", text("?"))
		return answer.Value, err
	},
}

func TestAQuestionPassesThroughTheTree(t *testing.T) {
	h, id := family.start(t)
	middle := h.Settle(id).Steps[0].ChildRunID
	input := h.Inputs(id)[0]
	if input.RunID != h.Get(middle).Steps[0].ChildRunID || !slices.Contains(types(h.Events(id)), "input.requested c") {
		t.Errorf("asked by %s, and the root heard %v", input.RunID, types(h.Events(id)))
	}
	stranger := h.Start(family.snapshot(0), `{}`)
	_, err := h.Engine.Answer(h.Ctx, stranger, input.ID, []byte(`"x"`))
	wantFault(t, err, fault.NotFound)
	h.Restart()
	h.Answer(middle, input.ID, `"deep"`)
	wantEnd(t, h.Settle(id), runs.Succeeded, `"deep"`)
}

func TestCancellationPassesThroughTheTree(t *testing.T) {
	for cancelled, rootStatus := range []runs.Status{runs.Cancelled, runs.Failed, runs.Failed} {
		h, id := family.start(t)
		middle := h.Settle(id).Steps[0].ChildRunID
		tree := []string{id, middle, h.Get(middle).Steps[0].ChildRunID}
		must(t, h.Engine.Cancel(h.Ctx, tree[cancelled]))
		wantEnd(t, h.Settle(id), rootStatus, runs.CodeCancelled)
		for _, below := range tree[cancelled:] {
			wantEnd(t, h.Get(below), runs.Cancelled, runs.CodeCancelled)
		}
		if open := h.Inputs(id); len(open) != 0 {
			t.Errorf("still open: %v", open)
		}
		must(t, h.Engine.Retry(h.Ctx, id, ""))
		h.Settle(id)
		h.Answer(id, h.Inputs(id)[0].ID, `"again"`)
		wantEnd(t, h.Settle(id), runs.Succeeded, `"again"`)
	}
}

func TestCancellingAWorkingChildInterruptsItAndFailsTheStep(t *testing.T) {
	started := make(chan struct{}, 1)
	h, id := program{
		"main":  func(r *runs.Run) (any, error) { return child(r, "c", "hangs") },
		"hangs": func(r *runs.Run) (any, error) { return nil, hang(r, "a", started) },
	}.start(t)
	<-started
	must(t, h.Engine.Cancel(h.Ctx, h.Get(id).Steps[0].ChildRunID))
	wantEnd(t, h.Settle(id), runs.Failed, runs.CodeCancelled)
}

func TestALimitCountsOnlyBranchesThatWork(t *testing.T) {
	var working, most atomic.Int64
	h, id := program{"main": func(r *runs.Run) (any, error) {
		return 1, r.Parallel(12, 2, func(r *runs.Run, i int) error { _, err := child(r, strconv.Itoa(i), "item"); return err })
	}, "item": func(r *runs.Run) (any, error) {
		if _, err := r.Ask("q", text("?")); err != nil {
			return nil, err
		}
		return runs.Do(r, step("work"), func(context.Context) (int, error) {
			if now := working.Add(1); now > 2 {
				most.Store(now)
			}
			time.Sleep(5 * time.Millisecond)
			working.Add(-1)
			return 1, nil
		})
	}}.start(t)
	h.Settle(id)
	inputs := h.Inputs(id)
	if len(inputs) != 12 {
		t.Fatalf("%d of 12 items asked", len(inputs))
	}
	var answers sync.WaitGroup
	for _, input := range inputs[1:] {
		answers.Go(func() { h.Answer(id, input.ID, `"x"`) })
	}
	answers.Wait()
	for _, input := range inputs[1:] {
		h.Reach(input.RunID, runs.Succeeded)
	}
	h.Answer(id, inputs[0].ID, `"x"`)
	if h.Reach(id, runs.Succeeded); most.Load() > 0 {
		t.Errorf("%d items worked at once", most.Load())
	}
}
