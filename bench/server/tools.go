package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
)

func init() { rows["http-tools"] = fiveCallRuns }

// fiveCallRuns is the five-step row with real HTTP tools, which echo from this process.
// The calls cost both sides the same, so it has no target.
func fiveCallRuns(ctx context.Context, dir string) ([]line, error) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a short body fails the check of the result
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(body)
	}))
	defer echo.Close()
	ours, err := startStepwell(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	if err := ours.call(http.MethodPut, "/api/tools/echo", fmt.Sprintf(`{"type": "http", "url": %q, "idempotent": true}`, echo.URL), nil); err != nil {
		return nil, err
	}
	if err := ours.publish("five", fiveNodes()); err != nil {
		return nil, err
	}
	theirs, err := startDBOS(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	s, err := interleave(3, 64, time.Second, func(n int) error { return ours.runFiveSteps(ctx, n) }, func(n int) error { return theirs.runFiveCalls(echo.URL, n) })
	if err != nil {
		return nil, err
	}
	return []line{{
		Work: "Five HTTP tool calls, 64 clients", Ours: fmt.Sprintf("%.0f runs/s", s[0].perSecond), Peer: fmt.Sprintf("DBOS %.0f runs/s", s[1].perSecond),
		Ratio: fmt.Sprintf("%.1fx", s[0].perSecond/s[1].perSecond),
	}}, nil
}

type callsInput struct {
	URL   string
	Value counter
}

func fiveCalls(ctx dbos.Context, input callsInput) (value counter, err error) {
	value = input.Value
	for i := 0; i < 5 && err == nil; i++ {
		value, err = dbos.RunAsStep(ctx, func(context.Context) (next counter, err error) {
			err = client{url: input.URL}.call(http.MethodPost, "", counted(value.N+1), &next)
			return next, err
		})
	}
	return value, err
}

func (p *peer) runFiveCalls(url string, n int) error {
	handle, err := dbos.RunWorkflow(p.ctx, fiveCalls, callsInput{url, counter{n}})
	if err != nil {
		return err
	}
	output, err := handle.GetResult()
	if err == nil && output.N != n+5 {
		err = fmt.Errorf("DBOS gave %d for %d", output.N, n)
	}
	return err
}
