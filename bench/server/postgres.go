package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/stepwell-run/stepwell/internal/pgtest"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

func init() {
	rows["postgres"] = fiveStepRunsOnPostgres
	rows["takeover"] = takeover
}

// withPostgres gives work two empty databases in a new instance with the default settings.
func withPostgres(ctx context.Context, work func(first, second string) ([]line, error)) ([]line, error) {
	pg, err := pgtest.Start()
	if err != nil {
		return nil, err
	}
	defer pg.Close()
	first, err1 := pg.NewDatabase(ctx, "")
	second, err2 := pg.NewDatabase(ctx, "")
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	return work(first, second)
}

// fiveStepRunsOnPostgres is fiveStepRuns with both on one PostgreSQL. Like DBOS's, a run
// starts on the node that took it, so a further line measures runs that River carries.
func fiveStepRunsOnPostgres(ctx context.Context, _ string) ([]line, error) {
	return withPostgres(ctx, func(first, second string) ([]line, error) {
		ours, err := startStepwellAt(ctx, "", first)
		if err != nil {
			return nil, err
		}
		defer ours.Close()
		theirs, err := startDBOSOnPostgres(ctx, second)
		if err != nil {
			return nil, err
		}
		defer theirs.Close()
		lines, err := compareFiveSteps(ctx, ours, theirs, goal{"on PostgreSQL ", 3, false})
		if err != nil {
			return nil, err
		}
		woken, err := wokenRuns(ctx, ours)
		return append(lines, woken), err
	})
}

func wokenRuns(ctx context.Context, s *stepwell) (line, error) {
	const count = 2000
	err := s.publish("ask", `{"flowKind": "workflow", "entry": "a", "nodes": [{"id": "a", "type": "human", "inputType": "text", "prompt": "Name?"}]}`)
	if err == nil {
		err = repeat(64, count, func(int) error { _, err := s.start(ctx, "ask", `{}`); return err })
	}
	if err != nil {
		return line{}, err
	}
	ctx = asSystem(ctx)
	open, err := s.Runs.Inputs(ctx, runs.InputFilter{Status: runs.InputStatusOpen, Limit: count})
	if err != nil || len(open) != count {
		return line{}, errors.Join(err, fmt.Errorf("%d of %d runs ask", len(open), count))
	}
	began := time.Now()
	err = repeat(64, count, func(n int) error {
		input := open[n-1]
		if _, err := s.Runs.Answer(ctx, input.RunID, input.ID, json.RawMessage(`"Ada"`)); err != nil {
			return err
		}
		run, err := s.Runs.Await(ctx, input.RunID, time.Minute)
		if err == nil && run.Status != runs.Succeeded {
			err = fmt.Errorf("run %s is %s after its answer", run.ID, run.Status)
		}
		return err
	})
	return line{Work: "Parked runs answered, resumed by River and finished, 64 clients", Ours: fmt.Sprintf("%.0f runs/s", count/time.Since(began).Seconds())}, err
}

// takeover kills a node as soon as it has begun 100 runs, when their leases have longest
// to go, and waits until another node has finished them all.
func takeover(ctx context.Context, _ string) ([]line, error) {
	const count = 100
	var calls atomic.Int64
	begun := make(chan struct{})
	tool := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewDecoder(r.Body).Decode(new(any)) // or the end of the connection goes unnoticed
		n := calls.Add(1)
		if n == count {
			close(begun)
		}
		if n <= count {
			<-r.Context().Done()
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, "1")
	}))
	defer tool.Close()
	return withPostgres(ctx, func(database, _ string) ([]line, error) {
		heir, err := startStepwellAt(ctx, "", database)
		if err != nil {
			return nil, err
		}
		defer heir.Close()
		victim, err := startProcess(database)
		if err != nil {
			return nil, err
		}
		defer victim.kill()
		err = errors.Join(
			heir.call(http.MethodPut, "/api/tools/slow", fmt.Sprintf(`{"type": "http", "url": %q, "idempotent": true}`, tool.URL), nil),
			heir.publish("slow", `{"flowKind": "workflow", "entry": "a", "nodes": [{"id": "a", "type": "tool", "tool": "slow"}]}`))
		started := make([]runs.Record, count)
		if err == nil {
			err = repeat(32, count, func(n int) error { return victim.call(http.MethodPost, "/api/flows/slow/runs", `{}`, &started[n-1]) })
		}
		if err != nil {
			return nil, err
		}
		select {
		case <-begun:
		case <-time.After(time.Minute):
			return nil, fmt.Errorf("only %d of %d calls were made", calls.Load(), count)
		}
		killed := time.Now()
		victim.kill()
		for _, each := range started {
			if run, err := heir.Runs.Await(ctx, each.ID, time.Minute); err != nil || run.Status != runs.Succeeded {
				return nil, errors.Join(err, fmt.Errorf("run %s is %s", each.ID, run.Status))
			}
		}
		took := time.Since(killed)
		return []line{{Work: "Takeover of a killed node's 100 runs", Ours: fmt.Sprintf("%.1f s", took.Seconds()), Peer: "Agentstration's stated lease, 15 min", Target: "10 s", Met: took <= 10*time.Second}}, nil
	})
}
