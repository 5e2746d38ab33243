package runs_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

func TestLargeStepsAreLeftOutOfTheDetailAndStreamedFewAtATime(t *testing.T) {
	const size, fitting = 2 << 20, runs.MaxDetailBytes / (2 << 20)
	h, id := program{"main": func(r *runs.Run) (_ any, err error) {
		for i := 0; i <= fitting && err == nil; i++ {
			_, err = runs.Do(r, step(strconv.Itoa(i)), func(context.Context) (string, error) { return strings.Repeat("x", size-2), nil })
		}
		return "done", err
	}}.start(t)
	run := h.Settle(id)
	if string(run.Output) != `"done"` || len(run.Steps) != fitting+1 {
		t.Fatalf("the run gave %s in %d steps", run.Output, len(run.Steps))
	}
	for i, s := range run.Steps {
		if s.Omitted != (i == fitting) || s.Omitted == (len(s.Output) == size) {
			t.Errorf("step %d has %d bytes, and omitted is %t", i, len(s.Output), s.Omitted)
		}
	}
	var events, whole int64
	must(t, h.Engine.Follow(h.Ctx, id, 0, func(batch []runs.Event) error {
		before := whole
		for _, event := range batch {
			if events++; event.ID != events {
				t.Errorf("event %d has id %d", events, event.ID)
			}
			whole += int64(len(event.Value) / size)
		}
		if whole > before+1 {
			t.Errorf("one batch held %d large values", whole-before)
		}
		return nil
	}))
	if events != run.LastEventID || whole != fitting+1 {
		t.Errorf("the stream had %d of %d events, with %d large values", events, run.LastEventID, whole)
	}
}

func TestAnAwaitedRunIsTheStoredOneAndOnlyForThoseWhoMaySeeIt(t *testing.T) {
	for _, failure := range []error{nil, runs.Fail("NO", "it failed")} {
		for _, stranger := range []bool{false, true} {
			gate := make(chan struct{})
			h, id := program{"main": func(r *runs.Run) (any, error) {
				<-gate
				return runs.Do(r, step("only"), func(context.Context) (int, error) { return 7, failure })
			}}.start(t)
			time.AfterFunc(20*time.Millisecond, func() { close(gate) })
			if stranger {
				ctx := auth.With(h.Ctx, auth.Principal{Kind: auth.KindPage, Subject: auth.Subject{App: "shop", User: "eve"}})
				if run, err := h.Engine.Await(ctx, id, time.Minute); !fault.Is(err, fault.NotFound) {
					t.Errorf("a stranger got %+v, %v", run, err)
				}
			} else if diff := cmp.Diff(h.Settle(id), h.Get(id), cmpopts.IgnoreUnexported(runs.Record{})); diff != "" {
				t.Error(diff)
			}
		}
	}
}
