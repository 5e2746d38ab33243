package pagestep

import (
	"context"
	"encoding/json"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/pages"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// need is what a parked step waits for. It is stored with the wait.
type need struct {
	// Tab is the one tab that will do. Without it, any will that offers Action.
	Tab    string `json:"tab,omitempty"`
	Action string `json:"action,omitempty"`
	// CallID is a call whose receipt will do as well. Without Tab, only that will.
	CallID string `json:"callId,omitempty"`
}

func topic(subject auth.Subject) string { return "tabs " + subject.String() }

func (d *Driver) find(ctx context.Context, subject auth.Subject, n need) (pages.Tab, bool) {
	if n.Tab != "" {
		return d.hub.Tab(ctx, subject, n.Tab)
	}
	return d.hub.Pick(ctx, subject, "", n.Action)
}

// signal is true once the need is met, and otherwise nil.
func (d *Driver) signal(ctx context.Context, subject auth.Subject, n need) any {
	_, met := d.find(ctx, subject, n)
	if n.CallID != "" && (!met || n.Tab == "") {
		_, met, _ = d.hub.ReceiptOf(ctx, subject, n.CallID) // it is looked for again when the wait ends
	}
	if !met {
		return nil
	}
	return true
}

// await parks the step until the need is met, and reports false if time ran out.
func (d *Driver) await(r *runs.Run, key string, n need, limit time.Duration) (met bool, err error) {
	signal, err := r.Wait(key, runs.Wait{
		Status: runs.WaitingForPage, For: limit, Topic: topic(r.Subject()), Wanted: n,
		Check: func() any { return d.signal(r.Context(), r.Subject(), n) },
	})
	return signal != nil, err
}

func (d *Driver) notice(subject auth.Subject) {
	d.mu.Lock()
	d.changed[subject] = true
	d.mu.Unlock()
	bus.Nudge(d.alarm)
}

func (d *Driver) wakeRuns(ctx context.Context) {
	defer close(d.stopped)
	var again <-chan time.Time
	for {
		select {
		case <-d.alarm:
		case <-again:
		case <-ctx.Done():
			return
		}
		d.mu.Lock()
		changed := d.changed
		d.changed = map[auth.Subject]bool{}
		d.mu.Unlock()
		for subject := range changed {
			if err := d.wake(ctx, subject); err != nil && ctx.Err() == nil {
				d.log.Warn("runs that wait for a tab could not be woken yet", "subject", subject, "error", err)
				d.mu.Lock()
				d.changed[subject], again = true, time.After(time.Second)
				d.mu.Unlock()
			}
		}
	}
}

func (d *Driver) wake(ctx context.Context, subject auth.Subject) error {
	return d.engine.SignalTopic(ctx, topic(subject), func(wanted json.RawMessage) any {
		var n need
		if json.Unmarshal(wanted, &n) != nil {
			return nil
		}
		return d.signal(ctx, subject, n)
	})
}
