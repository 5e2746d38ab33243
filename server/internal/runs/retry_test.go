package runs_test

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

func attempts(n int) runs.Policy {
	return runs.Policy{Retry: &flows.Retry{MaximumAttempts: n, Delay: flows.Duration(time.Millisecond)}}
}

func TestRetryRedoesOnlyTheFailureThatEndedTheRun(t *testing.T) {
	var work tally
	h, id := program{"main": func(r *runs.Run) (any, error) {
		if err := work.do(r, "handled", 1); runs.Interrupted(err) {
			return nil, err
		}
		return child(r, "c", "inner")
	}, "inner": func(r *runs.Run) (any, error) {
		return runs.Try(r, step("node"), attempts(2), func(r *runs.Run) (int, error) {
			if err := work.do(r, "good", 0); err != nil {
				return 0, err
			}
			return 1, work.do(r, "flaky", 3)
		})
	}}.start(t)
	failed := h.Settle(id)
	wantEnd(t, failed, runs.Failed, "BROKEN")
	work.want(t, map[string]int{"handled": 1, "good": 1, "flaky": 2})
	wantFault(t, h.Engine.Retry(h.Ctx, failed.Steps[1].ChildRunID, ""), fault.Conflict)

	must(t, h.Engine.Retry(h.Ctx, id, ""))
	wantEnd(t, h.Settle(id), runs.Succeeded, "1")
	work.want(t, map[string]int{"handled": 1, "good": 1, "flaky": 4})
	if got := h.Get(failed.Steps[1].ChildRunID).Steps[0].Attempts; got != 4 {
		t.Errorf("the node shows %d attempts", got)
	}
	wantFault(t, h.Engine.Retry(h.Ctx, id, ""), fault.Conflict)
}

func TestOneRetryMendsEveryBranchThatFailed(t *testing.T) {
	var work tally
	var together sync.WaitGroup
	together.Add(2)
	h, id := program{"main": func(r *runs.Run) (any, error) {
		return 1, r.Parallel(2, 0, func(r *runs.Run, i int) error {
			_, err := runs.Do(r, step(strconv.Itoa(i)), func(context.Context) (int, error) {
				if work.add(strconv.Itoa(i)) > 1 {
					return 1, nil
				}
				together.Done()
				together.Wait()
				return 0, runs.Fail("BROKEN", "broke")
			})
			return err
		})
	}}.start(t)
	wantEnd(t, h.Settle(id), runs.Failed, "BROKEN")
	must(t, h.Engine.Retry(h.Ctx, id, ""))
	wantEnd(t, h.Settle(id), runs.Succeeded, "1")
}

func TestAFailedBranchWithdrawsTheQuestionsOfTheOthers(t *testing.T) {
	var work tally
	gate := make(chan struct{})
	h, id := program{"main": func(r *runs.Run) (any, error) {
		return 1, r.Parallel(3, 0, func(r *runs.Run, i int) (err error) {
			switch i {
			case 0:
				_, err = r.Ask("q", text("own"))
			case 1:
				_, err = child(r, "c", "asks")
			default:
				<-gate
				err = work.do(r, "flaky", 1)
			}
			return err
		})
	}, "asks": func(r *runs.Run) (any, error) { return r.Ask("q", text("child's")) }}.start(t)
	h.Eventually("both ask", func() bool { return len(h.Inputs(id)) == 2 })
	close(gate)
	wantEnd(t, h.Settle(id), runs.Failed, "BROKEN")
	if open := h.Inputs(id); len(open) != 0 {
		t.Fatalf("still open: %v", open)
	}
	must(t, h.Engine.Retry(h.Ctx, id, ""))
	h.Settle(id)
	for _, input := range h.Inputs(id) {
		h.Answer(id, input.ID, `"x"`)
	}
	wantEnd(t, h.Reach(id, runs.Succeeded), runs.Succeeded, "1")
}

func TestAPolicyNeverAsksAgainAfterNo(t *testing.T) {
	h, id := program{"main": func(r *runs.Run) (any, error) {
		return runs.Try(r, step("node"), attempts(5), func(r *runs.Run) (int, error) {
			_, err := r.Confirm("q", runs.Question{Prompt: "Sure?"})
			return 1, err
		})
	}}.start(t)
	h.Settle(id)
	h.Answer(id, h.Inputs(id)[0].ID, `false`)
	wantEnd(t, h.Settle(id), runs.Failed, runs.CodeDeclined)
	must(t, h.Engine.Retry(h.Ctx, id, ""))
	h.Settle(id)
	h.Answer(id, h.Inputs(id)[0].ID, `true`)
	wantEnd(t, h.Settle(id), runs.Succeeded, "1")
}

// payments is a call whose first attempt goes as first says.
type payments struct {
	mu  sync.Mutex
	ids []string
}

func (p *payments) seen() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.ids)
}

func (p *payments) program(idempotent bool, policy runs.Policy, first func(context.Context) error) program {
	return program{"main": func(r *runs.Run) (any, error) {
		return runs.Try(r, step("node"), policy, func(r *runs.Run) (string, error) {
			return runs.Call(r, step("pay"), idempotent, func(ctx context.Context, operationID string) (string, error) {
				p.mu.Lock()
				p.ids = append(p.ids, operationID)
				p.mu.Unlock()
				if len(p.seen()) == 1 {
					return "", first(ctx)
				}
				return "paid", nil
			})
		})
	}}
}

func (p *payments) want(t *testing.T, n int) {
	t.Helper()
	if ids := p.seen(); len(ids) != n || len(slices.Compact(ids)) != 1 {
		t.Fatalf("the calls had the ids %v, want %d the same", p.seen(), n)
	}
}

func untilDone(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }

func TestACallInDoubtIsAskedAboutAndNeverRepeatedByItself(t *testing.T) {
	timed := attempts(3)
	timed.Timeout = 500 * time.Millisecond
	lost := func(context.Context) error { return runs.Unknown(runs.Fail("LOST", "the connection was lost")) }
	for name, c := range map[string]struct {
		policy  runs.Policy
		first   func(context.Context) error
		restart bool
	}{
		"lost connection": {attempts(3), lost, false},
		"step timeout":    {timed, untilDone, false},
		"server stopped":  {attempts(3), untilDone, true},
	} {
		t.Run(name, func(t *testing.T) {
			var bank payments
			h, id := bank.program(false, c.policy, c.first).start(t)
			if c.restart {
				h.Eventually("the call is made", func() bool { return len(bank.seen()) == 1 })
				h.Restart()
			}
			wantEnd(t, h.Settle(id), runs.WaitingForInput, "")
			h.Answer(id, h.Inputs(id)[0].ID, `"fail"`)
			wantEnd(t, h.Settle(id), runs.Failed, runs.CodeOutcomeUnknown)

			must(t, h.Engine.Retry(h.Ctx, id, ""))
			wantEnd(t, h.Settle(id), runs.WaitingForInput, "")
			bank.want(t, 1)
			h.Answer(id, h.Inputs(id)[0].ID, `"retry"`)
			wantEnd(t, h.Settle(id), runs.Succeeded, `"paid"`)
			bank.want(t, 2)
		})
	}
}

func TestRetryingACancelledRunAsksAboutTheCallThatItCutShort(t *testing.T) {
	var bank payments
	h, id := bank.program(false, runs.Policy{}, untilDone).start(t)
	h.Eventually("the call is made", func() bool { return len(bank.seen()) == 1 })
	must(t, h.Engine.Cancel(h.Ctx, id))
	must(t, h.Engine.Retry(h.Ctx, id, ""))
	wantEnd(t, h.Settle(id), runs.WaitingForInput, "")
	bank.want(t, 1)
}

func TestACallThatIsSafeToRepeatKeepsItsOperationID(t *testing.T) {
	timed := attempts(2)
	timed.Timeout = 500 * time.Millisecond
	for name, c := range map[string]struct {
		idempotent bool
		policy     runs.Policy
		first      func(context.Context) error
	}{
		"idempotent, timed out":   {true, timed, untilDone},
		"not idempotent, refused": {false, attempts(2), func(context.Context) error { return runs.Fail("REFUSED", "no") }},
	} {
		t.Run(name, func(t *testing.T) {
			var bank payments
			h, id := bank.program(c.idempotent, c.policy, c.first).start(t)
			wantEnd(t, h.Settle(id), runs.Succeeded, `"paid"`)
			bank.want(t, 2)
		})
	}
}

func TestAFailedAttemptWithdrawsAQuestionThatItsReplayDidNotReach(t *testing.T) {
	var work tally
	h, id := program{"main": func(r *runs.Run) (any, error) {
		return runs.Try(r, step("node"), attempts(2), func(r *runs.Run) (int, error) {
			if work.add("pass") == 2 {
				return 0, runs.Fail("BROKEN", "broke")
			}
			return 1, r.Parallel(2, 0, func(r *runs.Run, i int) error { _, err := r.Ask(strconv.Itoa(i), text("?")); return err })
		})
	}}.start(t)
	h.Settle(id)
	before := h.Inputs(id)
	h.Answer(id, before[0].ID, `"x"`)
	h.Settle(id)
	after := h.Inputs(id)
	if len(after) != 1 || after[0].ID == before[1].ID {
		t.Fatalf("open before: %v, and after: %v", before, after)
	}
	h.Answer(id, after[0].ID, `"x"`)
	wantEnd(t, h.Settle(id), runs.Succeeded, "1")
}

func TestACallWhoseResultCannotBeStoredIsNotRepeatedByARetry(t *testing.T) {
	var work tally
	h, id := program{"main": func(r *runs.Run) (any, error) {
		return runs.Call(r, step("pay"), false, func(context.Context, string) ([]byte, error) {
			work.add("pay")
			return make([]byte, runs.MaxValueBytes), nil
		})
	}}.start(t)
	wantEnd(t, h.Settle(id), runs.Failed, runs.CodeLimitExceeded)
	must(t, h.Engine.Retry(h.Ctx, id, ""))
	wantEnd(t, h.Settle(id), runs.WaitingForInput, "")
	work.want(t, map[string]int{"pay": 1})
}
