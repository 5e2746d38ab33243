package runs_test

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/runs/runstest"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
)

// outcome runs a flow until it ends or asks, and returns its failure with the code.
func outcome(t *testing.T, main runs.Kind) error {
	h, id := program{"main": main}.start(t)
	return runstest.Err(h.Settle(id))
}

// onSQLite is for the limits that take many writes to reach, and that no database has a part in.
func onSQLite(t *testing.T, p program, options runs.Options) *runstest.Harness {
	return runstest.Open(t, storetest.Open(t, t.TempDir()), options, p.register)
}

// markup is n bytes of JSON, which would be six times as many if it were escaped for HTML.
func markup(n int) json.RawMessage { return json.RawMessage(`"` + strings.Repeat("<", n-2) + `"`) }

func TestLimitsOfValues(t *testing.T) {
	echo := program{"main": func(r *runs.Run) (any, error) { return r.Input(), nil }}
	h := echo.open(t, runs.Options{})
	limittest.Refuses(t, "Runs: An input", "over the limit of 4 MiB", func(n int) error {
		run, err := h.Engine.Start(h.Ctx, runs.Request{Snapshot: echo.snapshot(0), Input: markup(n)})
		if err != nil {
			return err
		}
		return limittest.ErrorIf(!bytes.Equal(h.Settle(run.ID).Output, markup(n)), "it did not come out whole")
	})
	limittest.Refuses(t, "Runs: A step's result, or an output", "over the limit of 4 MiB", func(n int) error {
		return outcome(t, func(r *runs.Run) (any, error) {
			_, err := runs.Do(r, step("a"), func(context.Context) (json.RawMessage, error) { return markup(n), nil })
			return nil, err
		})
	})
	limittest.Keeps(t, "Runs: An error's message", func(n int) int {
		return strings.Count(outcome(t, func(*runs.Run) (any, error) { return nil, runs.Fail("LONG", "%s", limittest.Letters(n)) }).Error(), "é")
	})
}

func TestLimitsOfAQuestion(t *testing.T) {
	names := func(n int) []string { return strings.Split(limittest.List(n, "name#"), ",") }
	for limit, question := range map[string]func(n int) runs.Question{
		"Runs: A question's prompt":    func(n int) runs.Question { return text(limittest.Pad(n, "…")) },
		"Runs: A question's options":   func(n int) runs.Question { return runs.Question{Type: flows.InputChoice, Options: names(n)} },
		"Runs: A question's assignees": func(n int) runs.Question { return runs.Question{Type: flows.InputText, Assignees: names(n)} },
	} {
		limittest.Refuses(t, limit, "a question has at most", func(n int) error {
			return outcome(t, func(r *runs.Run) (any, error) { return r.Ask("q", question(n)) })
		})
	}
}

func TestLimitOfATreesQuestionsTogether(t *testing.T) {
	limittest.RefusesNear(t, "Runs: Questions of one run", "32 MiB", func(n int) error {
		const children = 10
		asks := func(r *runs.Run) (any, error) {
			return r.Ask("q", runs.Question{Type: flows.InputChoice, Options: []string{"a", strings.Repeat("x", n/(children+1))}})
		}
		p := program{"asks": asks, "main": func(r *runs.Run) (any, error) {
			if _, err := asks(r); err != nil { // the run parks here, so this one is counted from its history
				return nil, err
			}
			return nil, r.Parallel(children, 0, func(r *runs.Run, i int) error {
				_, err := child(r, strconv.Itoa(i), "asks")
				return err
			})
		}}
		h := onSQLite(t, p, runs.Options{})
		id := h.Settle(h.Start(p.snapshot(0), `{}`)).ID
		h.Answer(id, h.Inputs(id)[0].ID, `"a"`)
		return runstest.Err(h.Settle(id))
	})
}

func TestAQuestionStaysOpenOnlySoLong(t *testing.T) {
	limittest.Waits(t, "Runs: Time to answer a question", "nobody answered in time", func(t *testing.T, d time.Duration) error {
		p := program{"main": func(r *runs.Run) (any, error) { return r.Ask("q", text("Still there?")) }}
		h := onSQLite(t, p, runs.Options{})
		id := h.Settle(h.Start(p.snapshot(0), `{}`)).ID
		question := h.Inputs(id)[0]
		h.Stop() // or it would look for due runs in each second of the week
		time.Sleep(d)
		h.Restart()
		synctest.Wait()
		if _, err := h.Engine.Answer(h.Ctx, id, question.ID, json.RawMessage(`"yes"`)); err != nil {
			wantFault(t, err, fault.Conflict)
			return runstest.Err(h.Reach(id, runs.TimedOut))
		}
		return runstest.Err(h.Reach(id, runs.Succeeded))
	})
}

func TestRunsNestOnlySoDeep(t *testing.T) {
	limittest.Refuses(t, "Runs: Nesting of runs", "8 deep", func(n int) error {
		return outcome(t, func(r *runs.Run) (any, error) {
			if n--; n == 0 {
				return nil, nil
			}
			return child(r, "c", "main")
		})
	})
}

func TestALongHistoryStartsNoMoreSteps(t *testing.T) {
	const limit = "Runs: Events of one run"
	before := limittest.Number(t, limit) - 4 // the run's start takes two, and each step one
	p := program{"main": func(r *runs.Run) (any, error) {
		for i := range before {
			r.Emit(strconv.Itoa(i), "noted", nil)
		}
		var err error
		for _, key := range []string{"all but the last", "the last", "one more"} {
			_, err = runs.Do(r, runs.Step{Key: key}, func(context.Context) (int, error) { return 1, nil })
		}
		return nil, err
	}}
	h := onSQLite(t, p, runs.Options{})
	run, err := h.Engine.Await(h.Ctx, h.Start(p.snapshot(0), `{}`), 5*time.Minute)
	must(t, err)
	limittest.Refuses(t, limit, "250000 events", func(n int) error {
		events, err := h.Engine.History(h.Ctx, run.ID, int64(n-1), 1)
		must(t, err)
		if len(events) == 1 && events[0].Type == runs.StepRecorded {
			return nil
		}
		return runstest.Err(run)
	})
}

// results is a flow whose steps give n bytes in all.
func results(n int) program {
	return program{"main": func(r *runs.Run) (_ any, err error) {
		for left := n; left > 0 && err == nil; left -= runs.MaxValueBytes {
			_, err = runs.Do(r, step(strconv.Itoa(left)), func(context.Context) (json.RawMessage, error) { return markup(min(left, runs.MaxValueBytes)), nil })
		}
		return nil, err
	}}
}

func TestLimitsOfARunsValuesTogether(t *testing.T) {
	run := func(n int) runs.Record {
		h := onSQLite(t, results(n), runs.Options{})
		return h.Settle(h.Start(results(n).snapshot(0), `{}`))
	}
	limittest.RefusesNear(t, "Runs: Inputs and results of one run", "64 MiB", func(n int) error { return runstest.Err(run(n)) })
	limittest.RefusesNear(t, "Runs: Those in its detail or console page", "omitted", func(n int) error {
		return limittest.ErrorIf(slices.ContainsFunc(run(n).Steps, func(s runs.StepRecord) bool { return s.Omitted }), "a step is omitted")
	})
}

func TestAFullEngineQueuesAndThenRefuses(t *testing.T) {
	working, queued := limittest.Number(t, "Runs: Top-level runs working at once"), limittest.Number(t, "Runs: Queued runs")
	var options runs.Options
	if !limittest.Soaking {
		queued, options.MaxPending = 100, 100
	}
	gate := make(chan struct{})
	p := program{"main": func(*runs.Run) (any, error) { <-gate; return 1, nil }}
	h := onSQLite(t, p, options)
	var started tally
	var starts sync.WaitGroup
	ids := make([]string, working+queued)
	for i := range ids {
		starts.Go(func() {
			run, _ := h.Engine.Start(h.Ctx, runs.Request{Snapshot: p.snapshot(0)})
			ids[i] = run.ID
			started.add(string(run.Status))
		})
	}
	starts.Wait()
	_, err := h.Engine.Start(h.Ctx, runs.Request{Snapshot: p.snapshot(0)})
	close(gate)
	started.want(t, map[string]int{"Running": working, "Pending": queued})
	wantFault(t, err, fault.Overloaded)
	for _, id := range ids {
		wantEnd(t, h.Settle(id), runs.Succeeded, "1")
	}
}

func TestAFollowerMayFallOnlySoFarBehind(t *testing.T) {
	limittest.RefusesNear(t, "API: Live events that a stream has not read", "too slow", func(n int) error {
		gate := make(chan struct{})
		h, id := streamer(gate, 8, strings.Repeat("x", n/8)).start(t)
		fallBehind := sync.OnceFunc(func() { close(gate); h.Reach(id, runs.Succeeded) })
		return h.Engine.Follow(h.Ctx, id, 0, func([]runs.Event) error { fallBehind(); return nil })
	})
}

func TestASilentNodeKeepsItsRunsForALease(t *testing.T) {
	limittest.Waits(t, "Cluster: A run's lease, from its last renewal", "taken over", func(t *testing.T, d time.Duration) error {
		dir := t.TempDir()
		heir := runstest.Open(t, storetest.Open(t, dir), runs.Options{}, program{"main": func(*runs.Run) (any, error) { return 1, nil }}.register)
		stuck := program{"main": func(r *runs.Run) (any, error) { return nil, hang(r, "a", nil) }}
		silent := runstest.Open(t, storetest.Open(t, dir), runs.Options{}, stuck.register)
		id := silent.Start(stuck.snapshot(0), `{}`)
		must(t, silent.DB.Close())
		time.Sleep(d)
		return limittest.ErrorIf(heir.Get(id).Status == runs.Succeeded, "the run was taken over")
	})
}
