package runs_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/runs/runstest"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
)

// program is a set of flows written in Go, by id. The one named main is the root.
type program map[string]runs.Kind

func (p program) register(e *runs.Engine) {
	e.Register(flows.KindWorkflow, func(r *runs.Run) (any, error) { return p[r.Flow().ID](r) })
}

func (p program) snapshot(timeout time.Duration) *flows.Snapshot {
	pinned := map[string]*flows.Pinned{}
	for id := range p {
		pinned[id] = &flows.Pinned{ID: id, Version: "1.0.0", Definition: flows.Definition{Kind: flows.KindWorkflow}}
	}
	pinned["main"].Definition.Timeout = flows.Duration(timeout)
	return flows.NewSnapshot(pinned["main"], pinned, nil)
}

func (p program) open(t testing.TB, options runs.Options) *runstest.Harness {
	return runstest.Open(t, storetest.New(t), options, p.register)
}

func (p program) start(t testing.TB) (*runstest.Harness, string) {
	h := p.open(t, runs.Options{})
	return h, h.Start(p.snapshot(0), `{}`)
}

// tally counts how often each piece of work really ran.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (c *tally) add(name string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	c.counts[name]++
	return c.counts[name]
}

func (c *tally) of(name string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.counts[name]
}

func (c *tally) want(t *testing.T, counts map[string]int) {
	t.Helper()
	c.mu.Lock()
	defer c.mu.Unlock()
	if diff := cmp.Diff(counts, c.counts); diff != "" {
		t.Errorf("work done (-want +got):\n%s", diff)
	}
}

// do is a counted step that fails its first few times.
func (c *tally) do(r *runs.Run, key string, failures int) error {
	_, err := runs.Do(r, step(key), func(context.Context) (int, error) {
		if n := c.add(key); n <= failures {
			return 0, runs.Fail("BROKEN", "%s broke", key)
		}
		return 1, nil
	})
	return err
}

func step(key string) runs.Step { return runs.Step{Key: key, Kind: "test"} }

func text(prompt string) runs.Question { return runs.Question{Type: flows.InputText, Prompt: prompt} }

func child(r *runs.Run, key, flow string) (json.RawMessage, error) {
	return r.Child(step(key), flows.FlowRef{FlowID: flow}, json.RawMessage(`{}`))
}

// hang is a step that lasts until its context ends.
func hang(r *runs.Run, key string, started chan<- struct{}) error {
	_, err := runs.Do(r, step(key), func(ctx context.Context) (int, error) {
		if started != nil {
			started <- struct{}{}
		}
		<-ctx.Done()
		return 0, ctx.Err()
	})
	return err
}

func wantEnd(t *testing.T, run runs.Record, status runs.Status, result string) {
	t.Helper()
	got := string(run.Output)
	if run.Error != nil {
		got = run.Error.Code
	}
	if run.Status != status || got != result {
		t.Fatalf("the run is %s with %s (%v), want %s with %s", run.Status, got, run.Error, status, result)
	}
}

func wantFault(t *testing.T, err error, code fault.Code) {
	t.Helper()
	if !fault.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func types(events []runs.Event) (names []string) {
	for _, event := range events {
		names = append(names, strings.TrimSpace(event.Type+" "+event.Step))
	}
	return names
}

func TestHistoryOfARunThatParks(t *testing.T) {
	var work tally
	h, id := program{"main": func(r *runs.Run) (any, error) {
		return runs.Nest(r, step("outer"), func(r *runs.Run) (any, error) {
			if err := work.do(r, "first", 0); err != nil {
				return nil, err
			}
			r.Emit("first", "noted", "once")
			answer, err := r.Ask("name", text("Who?"))
			return answer.Value, err
		})
	}}.start(t)
	parked := h.Settle(id)
	if got := []runs.StepStatus{parked.Steps[0].Status, parked.Steps[1].Status}; !slices.Equal(got, []runs.StepStatus{"Waiting", "Succeeded"}) {
		t.Errorf("while parked the steps are %v", got)
	}
	h.Restart()
	h.Answer(id, h.Inputs(id)[0].ID, `"Ada"`)
	wantEnd(t, h.Settle(id), runs.Succeeded, `"Ada"`)
	work.want(t, map[string]int{"first": 1})
	want := []string{
		"run.created", "run.started", "step.started outer", "step.started outer/first", "step.completed outer/first", "noted outer/first",
		"step.waiting outer/name", "input.requested outer/name", "run.waiting",
		"input.answered outer/name", "step.woken outer/name", "run.started", "step.completed outer", "run.succeeded",
	}
	if diff := cmp.Diff(want, types(h.Events(id))); diff != "" {
		t.Error(diff)
	}
}

func TestPanicsAndUnknownErrorsStayInTheLog(t *testing.T) {
	for name, fn := range map[string]func(context.Context) (int, error){
		"panic": func(context.Context) (int, error) { panic("the secret") },
		"error": func(context.Context) (int, error) { return 0, errors.New("the secret") },
	} {
		t.Run(name, func(t *testing.T) {
			h, id := program{"main": func(r *runs.Run) (any, error) { return runs.Do(r, step("a"), fn) }}.start(t)
			wantEnd(t, h.Settle(id), runs.Failed, "INTERNAL")
			if history := string(h.Events(id)[3].Data); strings.Contains(history, "secret") || !strings.Contains(history, "INTERNAL") {
				t.Errorf("the failure is stored as %s", history)
			}
		})
	}
}

func TestAStepIsAnnouncedWhileItWorks(t *testing.T) {
	h, id := program{"main": func(r *runs.Run) (any, error) { return nil, hang(r, "slow", nil) }}.start(t)
	h.Eventually("the step shows", func() bool { return len(h.Get(id).Steps) == 1 })
	must(t, h.Engine.Cancel(h.Ctx, id))
	if got := h.Get(id).Steps[0].Status; got != runs.StepStatusStopped {
		t.Errorf("the step of a cancelled run is %s", got)
	}
}

func TestIdempotencyKey(t *testing.T) {
	p := program{"main": func(*runs.Run) (any, error) { return 1, nil }}
	h := p.open(t, runs.Options{})
	start := func(input string) (runs.Record, error) {
		return h.Engine.Start(h.Ctx, runs.Request{Snapshot: p.snapshot(0), Input: json.RawMessage(input), IdempotencyKey: "k"})
	}
	var ids tally
	var racers sync.WaitGroup
	for i := range 20 {
		racers.Go(func() {
			run, err := start([]string{`{"a":1,"b":2}`, `{ "b": 2, "a": 1 }`}[i%2])
			if ids.add(run.ID); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	all, err := h.Engine.List(h.Ctx, runs.Filter{})
	must(t, err)
	if len(all) != 1 {
		t.Fatalf("%d runs were started", len(all))
	}
	ids.want(t, map[string]int{all[0].ID: 20})
	_, err = start(`{"a":2}`)
	wantFault(t, err, fault.Invalid)
}
