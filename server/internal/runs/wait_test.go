package runs_test

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

func TestBranchesAreAnsweredWhileAnotherWorks(t *testing.T) {
	var work tally
	gate := make(chan struct{})
	h, id := program{"main": func(r *runs.Run) (any, error) {
		answers := make([]json.RawMessage, 2)
		return answers, r.Parallel(3, 0, func(r *runs.Run, i int) error {
			if i == 2 {
				_, err := runs.Do(r, step("slow"), func(context.Context) (int, error) { <-gate; return work.add("slow"), nil })
				return err
			}
			answer, err := r.Ask(strconv.Itoa(i), text(strconv.Itoa(i)))
			if answers[i] = answer.Value; err != nil {
				return err
			}
			return work.do(r, "after "+strconv.Itoa(i), 0)
		})
	}}.start(t)
	h.Eventually("both ask", func() bool { return len(h.Inputs(id)) == 2 })
	second := h.Inputs(id)[1]
	h.Answer(id, second.ID, strconv.Quote("for "+second.Prompt))
	h.Eventually("the answered branch goes on", func() bool { return work.of("after "+second.Prompt) == 1 })
	if status := h.Get(id).Status; status != runs.Running {
		t.Errorf("with a branch at work the run is %s", status)
	}
	close(gate)
	h.Reach(id, runs.WaitingForInput)
	first := h.Inputs(id)[0]
	h.Answer(id, first.ID, strconv.Quote("for "+first.Prompt))
	wantEnd(t, h.Settle(id), runs.Succeeded, `["for 0","for 1"]`)
	work.want(t, map[string]int{"slow": 1, "after 0": 1, "after 1": 1})
}

func TestOnlyOneOfManyAnswersCounts(t *testing.T) {
	h, id := program{"main": func(r *runs.Run) (any, error) {
		answer, err := r.Ask("q", text("?"))
		return answer.Value, err
	}}.start(t)
	h.Settle(id)
	input := h.Inputs(id)[0].ID
	var outcomes tally
	var winner atomic.Value
	var racers sync.WaitGroup
	for i := range 20 {
		racers.Go(func() {
			value := fmt.Sprintf(`"%d"`, i)
			if _, err := h.Engine.Answer(h.Ctx, id, input, json.RawMessage(value)); err == nil {
				winner.Store(value)
				outcomes.add("accepted")
			} else if fault.Is(err, fault.Conflict) {
				outcomes.add("conflict")
			}
		})
	}
	racers.Wait()
	outcomes.want(t, map[string]int{"accepted": 1, "conflict": 19})
	wantEnd(t, h.Settle(id), runs.Succeeded, winner.Load().(string))
	_, err := h.Engine.Answer(h.Ctx, id, input, json.RawMessage(`"late"`))
	wantFault(t, err, fault.Conflict)
}

func TestWhoMayAnswer(t *testing.T) {
	ann := auth.Subject{App: "desk", Tenant: "t", User: "ann"}
	as := func(kind auth.Kind, tenant, user string) auth.Principal {
		return auth.Principal{Kind: kind, Subject: auth.Subject{App: "desk", Tenant: tenant, User: user}}
	}
	token := func(name string, role auth.Role) auth.Principal {
		return auth.Principal{Kind: auth.KindAPI, Name: name, Role: role}
	}
	confirm := runs.Question{Type: flows.InputConfirmation}
	forBob := runs.Question{Type: flows.InputConfirmation, Assignees: []string{"bob"}}
	p := program{"main": func(r *runs.Run) (any, error) {
		var q runs.Question
		must(t, json.Unmarshal(r.Input(), &q))
		return r.Ask("q", q)
	}}
	h := p.open(t, runs.Options{})
	for name, c := range map[string]struct {
		question runs.Question
		who      auth.Principal
		refusal  fault.Code
	}{
		"the subject":                    {confirm, as(auth.KindPage, "t", "ann"), ""},
		"another user":                   {confirm, as(auth.KindPage, "t", "bob"), fault.NotFound},
		"the subject's agent":            {confirm, as(auth.KindAgent, "t", "ann"), fault.Forbidden},
		"the subject's agent, with text": {text("?"), as(auth.KindAgent, "t", "ann"), ""},
		"any operator":                   {confirm, token("ops", auth.Operator), ""},
		"a viewer":                       {confirm, token("eyes", auth.Viewer), fault.Forbidden},
		"the assignee":                   {forBob, as(auth.KindPage, "t", "bob"), ""},
		"a namesake in another tenant":   {forBob, as(auth.KindPage, "u", "bob"), fault.NotFound},
		"the subject, not assigned":      {forBob, as(auth.KindPage, "t", "ann"), fault.NotFound},
		"an operator, not assigned":      {forBob, token("ops", auth.Operator), fault.Forbidden},
		"an assigned operator":           {forBob, token("bob", auth.Operator), ""},
		"an admin":                       {forBob, token("root", auth.Admin), ""},
	} {
		input, _ := json.Marshal(c.question)
		run, err := h.Engine.Start(h.Ctx, runs.Request{Snapshot: p.snapshot(0), Input: input, Subject: ann})
		must(t, err)
		h.Settle(run.ID)
		ctx := auth.With(h.Ctx, c.who)
		seen, err := h.Engine.Inputs(ctx, runs.InputFilter{RunID: run.ID})
		if must(t, err); (len(seen) == 0) != (c.refusal == fault.NotFound) {
			t.Errorf("%s sees %d questions", name, len(seen))
		}
		value := map[flows.InputType]string{flows.InputText: `"x"`, flows.InputConfirmation: `true`}[c.question.Type]
		answered, err := h.Engine.Answer(ctx, run.ID, h.Inputs(run.ID)[0].ID, json.RawMessage(value))
		if c.refusal == "" && (err != nil || answered.Answer.By != c.who.String()) || c.refusal != "" && !fault.Is(err, c.refusal) {
			t.Errorf("%s: got %v, want %q", name, err, c.refusal)
		}
	}
}

func TestAnExpiredQuestionTimesTheRunOutAndARetryAsksAgain(t *testing.T) {
	var lifetime atomic.Int64
	lifetime.Store(int64(20 * time.Millisecond))
	h, id := program{"main": func(r *runs.Run) (any, error) {
		answer, err := r.Ask("q", runs.Question{Type: flows.InputText, ExpiresIn: time.Duration(lifetime.Load())})
		return answer.Value, err
	}}.start(t)
	wantEnd(t, h.Reach(id, runs.TimedOut), runs.TimedOut, runs.CodeExpired)
	expired, err := h.Engine.Inputs(h.Ctx, runs.InputFilter{Status: runs.InputStatusExpired})
	must(t, err)
	_, err = h.Engine.Answer(h.Ctx, id, expired[0].ID, json.RawMessage(`"late"`))
	wantFault(t, err, fault.Conflict)

	lifetime.Store(int64(time.Hour))
	must(t, h.Engine.Retry(h.Ctx, id, ""))
	h.Settle(id)
	h.Answer(id, h.Inputs(id)[0].ID, `"now"`)
	wantEnd(t, h.Settle(id), runs.Succeeded, `"now"`)
}

func TestASleepOutlastsARestart(t *testing.T) {
	const nap = 300 * time.Millisecond
	h, id := program{"main": func(r *runs.Run) (any, error) { return 1, r.Sleep("nap", nap) }}.start(t)
	h.Eventually("it has slept", func() bool { return h.Get(id).LastEventID >= 4 })
	h.Restart()
	run := h.Settle(id)
	if wantEnd(t, run, runs.Succeeded, "1"); run.EndedAt.Sub(run.CreatedAt) < nap {
		t.Errorf("it woke after %s", run.EndedAt.Sub(run.CreatedAt))
	}
}

func TestTimeoutsLeaveOutWaiting(t *testing.T) {
	const limit = 700 * time.Millisecond
	gate := make(chan struct{})
	// The step waits while its run is awake, and then the run waits parked.
	p := program{"main": func(r *runs.Run) (any, error) {
		return 1, r.Parallel(2, 0, func(r *runs.Run, i int) (err error) {
			if i == 0 {
				_, err = runs.Try(r, step("patient"), runs.Policy{Timeout: limit}, func(r *runs.Run) (runs.Answer, error) { return r.Ask("q", text("?")) })
			} else {
				_, err = runs.Do(r, step("other"), func(context.Context) (int, error) { <-gate; return 1, nil })
			}
			return err
		})
	}}
	h := p.open(t, runs.Options{})
	awake := h.Start(p.snapshot(0), `{}`)
	asks := program{"main": func(r *runs.Run) (any, error) { _, err := r.Ask("q", text("?")); return 1, err }}
	other := asks.open(t, runs.Options{})
	parked := other.Start(asks.snapshot(limit), `{}`)
	time.Sleep(limit + 100*time.Millisecond)
	close(gate)
	h.Settle(awake)
	h.Answer(awake, h.Inputs(awake)[0].ID, `"x"`)
	wantEnd(t, h.Settle(awake), runs.Succeeded, "1")
	other.Answer(parked, other.Inputs(parked)[0].ID, `"x"`)
	wantEnd(t, other.Settle(parked), runs.Succeeded, "1")
}

func TestAStepsTimeoutAddsUpItsWorkAcrossWaits(t *testing.T) {
	const limit, rounds = 300 * time.Millisecond, 5
	h, id := program{"main": func(r *runs.Run) (any, error) {
		return runs.Try(r, step("slow"), runs.Policy{Timeout: limit}, func(r *runs.Run) (_ int, err error) {
			for i := 0; i < rounds && err == nil; i++ {
				round := r.Scope(strconv.Itoa(i))
				if _, err = runs.Do(round, step("work"), func(context.Context) (int, error) { time.Sleep(limit / 3); return i, nil }); err == nil {
					_, err = round.Ask("q", text("?"))
				}
			}
			return rounds, err
		})
	}}.start(t)
	run := h.Settle(id)
	for ; run.Status == runs.WaitingForInput; run = h.Settle(id) {
		h.Answer(id, h.Inputs(id)[0].ID, `"x"`)
	}
	if run.Error == nil || run.Error.Code != runs.CodeTimeout {
		t.Errorf("the run is %s, with %v", run.Status, run.Error)
	}
}

func TestAWaitedForRunReadsTheSameAsAStoredOne(t *testing.T) {
	for _, steps := range []int{3, 100} {
		h, id := program{"main": func(r *runs.Run) (_ any, err error) {
			for i := 0; i < steps && err == nil; i++ {
				_, err = runs.Do(r, step(strconv.Itoa(i)), func(context.Context) (string, error) { time.Sleep(time.Millisecond); return "<é>", nil })
			}
			return steps, err
		}}.start(t)
		waited, _ := json.Marshal(h.Settle(id))
		run, err := h.Engine.Get(h.Ctx, id)
		if stored, _ := json.Marshal(run); err != nil || len(run.Steps) != steps || string(stored) != string(waited) {
			t.Errorf("%v\nwaited for: %s\nstored: %s", err, waited, stored)
		}
	}
}

func TestARunThatWorksTooLongTimesOutWithItsTree(t *testing.T) {
	p := program{
		"main":  func(r *runs.Run) (any, error) { return child(r, "c", "hangs") },
		"hangs": func(r *runs.Run) (any, error) { return nil, hang(r, "a", nil) },
	}
	h := p.open(t, runs.Options{})
	run := h.Settle(h.Start(p.snapshot(300*time.Millisecond), `{}`))
	wantEnd(t, run, runs.TimedOut, runs.CodeRunTimeout)
	wantEnd(t, h.Get(run.Steps[0].ChildRunID), runs.Cancelled, runs.CodeCancelled)
}

func TestParkedRunsHoldNoGoroutines(t *testing.T) {
	p := program{
		"main": func(r *runs.Run) (any, error) {
			return nil, r.Parallel(2, 0, func(r *runs.Run, i int) error { _, err := child(r, strconv.Itoa(i), "asks"); return err })
		},
		"asks": func(r *runs.Run) (any, error) { return r.Ask("q", text("?")) },
	}
	h := p.open(t, runs.Options{})
	before := runtime.NumGoroutine()
	for range 50 {
		h.Settle(h.Start(p.snapshot(0), `{}`))
	}
	// The margin is for River, which starts more of its own once it has been elected.
	h.Eventually("the goroutines are gone", func() bool { return runtime.NumGoroutine() < before+40 })
}

func TestATopicEndsOnlyTheWaitsThatMatch(t *testing.T) {
	p := program{"main": func(r *runs.Run) (any, error) {
		return r.Wait("w", runs.Wait{Status: runs.WaitingForPage, For: time.Hour, Topic: "tabs", Wanted: r.Input()})
	}}
	h := p.open(t, runs.Options{})
	a, b := h.Start(p.snapshot(0), `"a"`), h.Start(p.snapshot(0), `"b"`)
	h.Reach(a, runs.WaitingForPage)
	parked := h.Reach(b, runs.WaitingForPage)
	must(t, h.Engine.SignalTopic(h.Ctx, "tabs", func(wanted json.RawMessage) any {
		return map[string]any{`"a"`: "for a"}[string(wanted)]
	}))
	wantEnd(t, h.Settle(a), runs.Succeeded, `"for a"`)
	if h.Get(b).LastEventID != parked.LastEventID {
		t.Error("the other run was disturbed")
	}
}
