package main

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

func init() { rows["parked"] = parkedRuns }

// parkedRuns measures what runs cost while they wait for an answer. DBOS is given
// fewer, since each of its own keeps polling the database.
func parkedRuns(ctx context.Context, dir string) ([]line, error) {
	const count, peerCount = 100_000, 1000
	ours, err := parkOurs(auth.With(ctx, auth.System), dir, count)
	if err != nil {
		return nil, err
	}
	theirs, err := parkTheirs(ctx, dir, peerCount)
	return []line{
		{"100,000 parked runs, goroutines", fmt.Sprintf("%+d", ours.goroutines), fmt.Sprintf("DBOS %+d for 1,000", theirs.goroutines), "", "none", ours.goroutines <= 0},
		{"  resident memory", fmt.Sprintf("%+.0f MB", ours.megabytes), fmt.Sprintf("DBOS %+.0f MB for 1,000", theirs.megabytes), "", "under 50 MB", ours.megabytes < 50},
	}, err
}

func parkOurs(ctx context.Context, dir string, count int) (footprint, error) {
	s, err := startStepwell(ctx, dir)
	if err != nil {
		return footprint{}, err
	}
	defer s.Close()
	const asks = `{"flowKind": "workflow", "entry": "ask", "outputs": "${nodes.ask.output.value}",
		"nodes": [{"id": "ask", "type": "human", "inputType": "text", "prompt": "What about ${input.n}?"}]}`
	if err := s.publish("asks", asks); err != nil {
		return footprint{}, err
	}
	httpClient.CloseIdleConnections()
	held, err := growth(func() error {
		return repeat(64, count, func(n int) error {
			run, err := s.start(ctx, "asks", counted(n))
			if err == nil && run.Status != runs.WaitingForInput {
				err = fmt.Errorf("run %s is %s, not parked", run.ID, run.Status)
			}
			return err
		})
	})
	if err != nil {
		return held, err
	}
	return held, s.finishOldest(ctx)
}

// finishOldest checks that a parked run can still go on.
func (s *stepwell) finishOldest(ctx context.Context) error {
	inputs, err := s.Runs.Inputs(ctx, runs.InputFilter{Status: runs.InputStatusOpen, Limit: 1})
	if err != nil {
		return err
	}
	if _, err := s.Runs.Answer(ctx, inputs[0].RunID, inputs[0].ID, json.RawMessage(`"yes"`)); err != nil {
		return err
	}
	run, err := s.Runs.Await(ctx, inputs[0].RunID, time.Minute)
	if err == nil && run.Status != runs.Succeeded {
		err = fmt.Errorf("the answered run is %s", run.Status)
	}
	return err
}

func parkTheirs(ctx context.Context, dir string, count int) (footprint, error) {
	p, err := startDBOS(ctx, dir)
	if err != nil {
		return footprint{}, err
	}
	defer p.Close()
	return growth(func() error {
		defer time.Sleep(time.Second) // for the last ones to reach their wait
		return repeat(64, count, func(n int) error {
			_, err := dbos.RunWorkflow(p.ctx, awaitAnswer, n)
			return err
		})
	})
}
