package node

import (
	"context"
	"encoding/hex"
	"strings"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/doctor"
	"github.com/stepwell-run/stepwell/server/internal/retention"
	"github.com/stepwell-run/stepwell/server/internal/sso"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/server/internal/triggers"
	"github.com/stepwell-run/stepwell/server/internal/webhooks"
)

const (
	// DefaultStepGrace is how long the steps under way may take to finish once Close is called.
	DefaultStepGrace = 10 * time.Second
	// pollPeriod is how often a node looks for triggers and messages that are due.
	pollPeriod  = 500 * time.Millisecond
	sweepPeriod = time.Hour
)

// Operations are the settings of a deployment. The zero value deletes nothing and reports to nobody.
type Operations struct {
	Keep                  retention.Policy
	MaxRunning, MaxQueued uint
	// DrainDelay gives a load balancer the time to notice that a node is no longer ready.
	DrainDelay, StepGrace time.Duration
	Metrics               bool
	OTLPEndpoint          string
	TraceRatio            float64
	OIDC                  sso.Config
}

// observeRuns adds what must see every run from the first. It comes before the engine opens.
func (n *Node) observeRuns(ctx context.Context) (err error) {
	n.Webhooks, err = webhooks.New(ctx, n.DB, n.Box, n.Bus, n.Runs, n.Address.String(), n.Log)
	if n.onClose(n.Webhooks.Close); err != nil {
		return err
	}
	return n.startTelemetry(ctx)
}

// startOperations starts the work that a node does unasked.
func (n *Node) startOperations() (err error) {
	if err := n.Keep.Check(); err != nil {
		return err
	}
	oidc := n.OIDC
	oidc.ClientSecret = strings.TrimSpace(n.Getenv("STEPWELL_OIDC_CLIENT_SECRET"))
	if n.sso, err = sso.New(oidc, n.Address.String(), n.Box, n.Log); err != nil {
		return err
	}
	n.doctor = &doctor.Doctor{
		DB: n.DB, Auth: n.Auth, Models: n.Models, SSO: n.sso, PublicURL: n.Address.String(), Identity: hex.EncodeToString(n.Box.Sign("identity", nil)[:8]),
	}
	n.API.Diagnosis(n.doctor)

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
	n.repeat("delete old records", sweepPeriod, nil, func(ctx context.Context) error { return n.Keep.Sweep(ctx, n.DB, store.Now()) })
	return nil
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
