package runs

import (
	"context"
	"slices"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/bus"
)

// Await returns a run's summary once it has ended or waits for input, or as it
// stands when the time is up or the engine closes.
func (e *Engine) Await(ctx context.Context, id string, limit time.Duration) (Record, error) {
	deadline := time.Now().Add(limit)
	var opening []Event
	if a := e.activation(id); a != nil && limit > 0 {
		// A run that works here has not settled, so there is no need to look yet.
		if err := e.pause(ctx, a.ctx.Done(), deadline); err != nil {
			return Record{}, err
		}
		a.mu.Lock()
		run := a.summary
		opening = slices.Clip(a.journal.opening)
		a.mu.Unlock()
		if run.Status.Ended() && run.visible(ctx) {
			run.opening = opening
			return run, nil
		}
	}
	changed, cancel := bus.Signal(e.bus, topicStatus(id))
	defer cancel()
	for {
		run, err := e.Summary(ctx, id)
		if err != nil || run.Status.Ended() || run.Status == WaitingForInput || !time.Now().Before(deadline) || e.draining.Err() != nil {
			run.opening = opening
			return run, err
		}
		if err := e.pause(ctx, changed, deadline); err != nil {
			return Record{}, err
		}
	}
}

func (e *Engine) pause(ctx context.Context, wake <-chan struct{}, deadline time.Time) error {
	select {
	case <-wake:
	case <-time.After(min(time.Until(deadline), recheck)):
	case <-e.draining.Done():
	case <-ctx.Done():
	}
	return ctx.Err()
}
