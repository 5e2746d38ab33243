package node

import (
	"context"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/server/internal/triggers"
	"github.com/stepwell-run/stepwell/server/internal/webhooks"
)

// pollPeriod is how often a node looks for triggers and messages that are due.
const pollPeriod = 500 * time.Millisecond

// observeRuns adds what must see every run from the first. It comes before the engine opens.
func (n *Node) observeRuns(ctx context.Context) (err error) {
	n.Webhooks, err = webhooks.New(ctx, n.DB, n.Box, n.Bus, n.Runs, n.Address.String(), n.Log)
	n.onClose(n.Webhooks.Close)
	return err
}

// startOperations starts the work that a node does unasked.
func (n *Node) startOperations() {
	n.Triggers = triggers.New(triggers.Config{
		DB: n.DB, Box: n.Box, Bus: n.Bus, Auth: n.Auth, Catalog: n.Catalog, Runs: n.Runs, Log: n.Log, PublicURL: n.Address.String(),
	})
	n.onClose(n.Triggers.Close)
	n.API.Triggers(n.Triggers)
	n.API.Webhooks(n.Webhooks)

	n.repeat("start triggers", pollPeriod, nil, func(ctx context.Context) error { return n.Triggers.StartDue(ctx, store.Now()) })
	due, cancel := bus.Signal(n.Bus, webhooks.TopicDue)
	context.AfterFunc(n.stopping, cancel)
	n.repeat("send webhooks", pollPeriod, due, n.Webhooks.SendDue)
}

// repeat does a job now, then each period and when woken, until the node stops.
// It logs the first failure of a series.
func (n *Node) repeat(what string, period time.Duration, wake <-chan struct{}, job func(context.Context) error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		for failing := false; n.stopping.Err() == nil; {
			err := job(n.stopping)
			if err != nil && !failing && n.stopping.Err() == nil {
				n.Log.Warn("could not "+what+", and will keep trying", "error", err)
			}
			failing = err != nil
			select {
			case <-time.After(period):
			case <-wake:
			case <-n.stopping.Done():
			}
		}
	}()
	n.onClose(func() error {
		<-done
		return nil
	})
}
