package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/kinds"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

func init() { rows["sqlite"] = fiveStepRuns }

// fiveStepRuns measures runs of five idempotent steps that do nothing, each committed
// before the next. Ours is a published workflow with an expression in every node;
// DBOS's is a Go function.
func fiveStepRuns(ctx context.Context, dir string) ([]line, error) {
	ours, err := startStepwell(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	theirs, err := startDBOS(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	return compareFiveSteps(ctx, ours, theirs, goal{"", 5, true})
}

// A goal is how many times DBOS's rate is wanted, and whether its p50 is a target too.
type goal struct {
	where string
	times float64
	p50   bool
}

func compareFiveSteps(ctx context.Context, ours *stepwell, theirs *peer, g goal) ([]line, error) {
	kinds.Register(ours.Runs, kinds.Hooks{Tool: echoTool})
	if err := ours.publish("five", fiveNodes()); err != nil {
		return nil, err
	}
	front := theirs.serve()
	defer front.Close()

	inProcess, err := g.compareRuns("in process", func(n int) error { return ours.runFiveSteps(ctx, n) }, func(n int) error {
		_, output, err := theirs.runFiveSteps(counter{n})
		if err == nil && output.N != n+5 {
			err = fmt.Errorf("DBOS gave %d for %d", output.N, n)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	over := func(c client) func(int) error {
		return func(n int) error { return c.runToEnd("five", counted(n), counted(n+5)) }
	}
	overHTTP, err := g.compareRuns("over HTTP", over(ours.client), over(client{url: front.URL}))
	return append(inProcess, overHTTP...), err
}

func (g goal) compareRuns(how string, ours, theirs func(int) error) ([]line, error) {
	busy, err := interleave(5, 64, time.Second, ours, theirs)
	if err != nil {
		return nil, err
	}
	alone, err := interleave(7, 1, 250*time.Millisecond, ours, theirs)
	if err != nil {
		return nil, err
	}
	faster := busy[0].perSecond / busy[1].perSecond
	latency := func(clients string, s []sample) line {
		sooner := float64(s[1].p50) / float64(s[0].p50)
		return line{"  p50, " + clients, millis(s[0].p50), "DBOS " + millis(s[1].p50), fmt.Sprintf("%.2fx", sooner), map[bool]string{true: "1x"}[g.p50], sooner >= 1}
	}
	return []line{
		{"Five steps " + g.where + how + ", 64 clients", fmt.Sprintf("%.0f runs/s", busy[0].perSecond), fmt.Sprintf("DBOS %.0f runs/s", busy[1].perSecond), fmt.Sprintf("%.1fx", faster), fmt.Sprint(g.times, "x"), faster >= g.times},
		latency("64 clients", busy),
		latency("one client", alone),
	}, nil
}

func counted(n int) string { return fmt.Sprintf(`{"n":%d}`, n) }

func fiveNodes() string {
	var nodes, edges []string
	from := "input"
	for i := range 5 {
		nodes = append(nodes, fmt.Sprintf(`{"id": "s%d", "type": "tool", "tool": "echo", "args": {"n": "${%s.n + 1}"}}`, i, from))
		if from = fmt.Sprintf("nodes.s%d.output", i); i > 0 {
			edges = append(edges, fmt.Sprintf(`{"from": "s%d", "to": "s%d"}`, i-1, i))
		}
	}
	return fmt.Sprintf(`{"flowKind": "workflow", "entry": "s0", "nodes": [%s], "edges": [%s]}`, strings.Join(nodes, ","), strings.Join(edges, ","))
}

// echoTool stands where a tool's transport would, and is journalled as any tool call is.
func echoTool(r *runs.Run, name string, args json.RawMessage) (json.RawMessage, error) {
	step := runs.Step{Key: "call", Kind: "tool", Name: name, Input: args}
	return runs.Call(r, step, true, func(context.Context, string) (json.RawMessage, error) { return args, nil })
}

func (s *stepwell) start(ctx context.Context, flow, input string) (runs.Record, error) {
	snapshot, err := s.Catalog.Pin(ctx, flows.FlowRef{FlowID: flow})
	if err != nil {
		return runs.Record{}, err
	}
	run, err := s.Runs.Start(ctx, runs.Request{Snapshot: snapshot, Input: json.RawMessage(input)})
	if err != nil {
		return run, err
	}
	return s.Runs.Await(ctx, run.ID, time.Minute)
}

func (s *stepwell) runFiveSteps(ctx context.Context, n int) error {
	run, err := s.start(ctx, "five", counted(n))
	if err != nil {
		return err
	}
	if run, err = s.Runs.Detail(ctx, run); err == nil && string(run.Output) != counted(n+5) {
		err = fmt.Errorf("run %s is %s with %s for %d", run.ID, run.Status, run.Output, n)
	}
	return err
}
