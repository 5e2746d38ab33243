package runs_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// streamer sends tokens from inside a step, once it is let go.
func streamer(gate <-chan struct{}, tokens int, token string) program {
	return program{"main": func(r *runs.Run) (any, error) {
		<-gate
		return runs.Do(r, step("turn"), func(context.Context) (int, error) {
			for range tokens {
				r.Live("turn", "token", token)
			}
			return 1, nil
		})
	}}
}

func TestLiveEventsArriveInOrderAndAreNotStored(t *testing.T) {
	gate := make(chan struct{})
	h, id := streamer(gate, 2, "hi").start(t)
	var got []runs.Event
	must(t, h.Engine.Follow(h.Ctx, id, 1, func(events []runs.Event) error {
		if got == nil {
			close(gate)
		}
		got = append(got, events...)
		return nil
	}))
	want := []string{"run.started", "step.started turn", "token turn", "token turn", "step.completed turn", "run.succeeded"}
	if diff := cmp.Diff(want, types(got)); diff != "" {
		t.Error(diff)
	}
	if stored := h.Events(id); len(stored) != 5 {
		t.Errorf("stored: %v", types(stored))
	}
}

func TestASlowFollowerIsDroppedAndHoldsUpNobody(t *testing.T) {
	gate := make(chan struct{})
	h, id := streamer(gate, 3000, strings.Repeat("x", 1000)).start(t)
	var cursor int64
	err := h.Engine.Follow(h.Ctx, id, 0, func(events []runs.Event) error {
		cursor = events[len(events)-1].ID
		close(gate)
		h.Reach(id, runs.Succeeded)
		return nil
	})
	if !errors.Is(err, runs.ErrTooSlow) {
		t.Fatalf("got %v", err)
	}
	var rest []runs.Event
	must(t, h.Engine.Follow(h.Ctx, id, cursor, func(events []runs.Event) error { rest = append(rest, events...); return nil }))
	if diff := cmp.Diff(h.Events(id)[cursor:], rest); diff != "" {
		t.Error(diff)
	}
}
