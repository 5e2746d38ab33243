// Package pagestep runs the actions and flows of a user's own tab as steps of a run.
package pagestep

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/pages"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// DefaultPatience is how long a run waits for its own tab to come back.
const DefaultPatience = 45 * time.Second

// Driver sends steps to tabs, and wakes the runs that wait for one.
type Driver struct {
	// Patience is how long a run waits for its own tab, before it turns to another
	// or, if that tab had a call, asks a person. Set it before the first run.
	Patience time.Duration

	hub    *pages.Hub
	engine *runs.Engine
	log    *slog.Logger

	stop    func()
	stopped chan struct{}
	alarm   chan struct{}
	mu      sync.Mutex
	changed map[auth.Subject]bool // whose tabs have news
}

// New returns a driver that listens to the hub until Close.
func New(hub *pages.Hub, engine *runs.Engine, log *slog.Logger) *Driver {
	d := &Driver{
		Patience: DefaultPatience, hub: hub, engine: engine, log: log,
		stopped: make(chan struct{}), alarm: make(chan struct{}, 1), changed: map[auth.Subject]bool{},
	}
	ctx, cancel := context.WithCancel(context.Background())
	unsubscribe := hub.OnOffer(d.notice)
	d.stop = func() { unsubscribe(); cancel() }
	go d.wakeRuns(ctx)
	return d
}

// Close stops the driver's listening.
func (d *Driver) Close() error {
	d.stop()
	<-d.stopped
	return nil
}

// Tab returns the run's tab if that is connected, else its subject's last-focused one.
// The answer is not journalled.
func (d *Driver) Tab(r *runs.Run) (pages.Tab, bool) {
	if r.Subject().App == "" {
		return pages.Tab{}, false
	}
	return d.hub.Pick(r.Context(), r.Subject(), r.Tab(), "")
}

// Describe asks that tab what it offers right now, or returns nil if there is none.
// The answer is not journalled.
func (d *Driver) Describe(r *runs.Run, query page.Query) (*page.Description, error) {
	tab, ok := d.Tab(r)
	if !ok {
		return nil, nil
	}
	description, err := d.hub.Describe(r.Context(), tab, query)
	if errors.Is(err, pages.ErrNotSent) || errors.Is(err, pages.ErrTabGone) {
		return nil, nil
	}
	return &description, err
}
