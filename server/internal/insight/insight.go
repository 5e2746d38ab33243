// Package insight keeps what can be learned from watching runs and pages: counts
// over time, and the actions that an app has stopped declaring.
//
// Observing costs a run or a tab no write. What was observed is stored about once
// a second and before each read, so a crash loses the last second's counts.
package insight

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/receipts"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

const storeEvery = time.Second

// Config holds what an Observer reads.
type Config struct {
	DB       *store.Store
	Catalog  *catalog.Catalog
	Receipts *receipts.Ledger
	Log      *slog.Logger
}

// Observer takes in observations, and answers from them. Observing never blocks.
type Observer struct {
	config Config

	storing sync.Mutex // held from taking the unstored until they are on disk

	mu        sync.Mutex
	minutes   map[int64]*Tally // by Unix minute
	sightings []*sighting
	timer     *time.Timer // set while something is unstored
	closed    bool
}

// New returns an Observer that has observed nothing yet.
func New(config Config) *Observer {
	return &Observer{config: config, minutes: map[int64]*Tally{}}
}

// Close stores what is left.
func (o *Observer) Close() error {
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
	o.store()
	return nil
}

// observe changes what is unstored, and sees that it will be stored.
func (o *Observer) observe(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.closed {
		return
	}
	change()
	if o.timer == nil {
		o.timer = time.AfterFunc(storeEvery, o.store)
	}
}

func (o *Observer) store() {
	o.storing.Lock()
	defer o.storing.Unlock()
	o.mu.Lock()
	minutes, sightings, timer := o.minutes, o.sightings, o.timer
	o.minutes, o.sightings, o.timer = map[int64]*Tally{}, nil, nil
	o.mu.Unlock()
	if timer == nil {
		return
	}
	timer.Stop()
	err := o.config.DB.Write(context.Background(), func(tx *store.Tx) error {
		return errors.Join(addTallies(tx, minutes), addSightings(tx, sightings))
	})
	if err != nil {
		o.config.Log.Error("cannot store the overview's latest counts and the apps' latest actions", "error", err)
	}
}
