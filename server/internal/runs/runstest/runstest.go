// Package runstest runs a real engine on a real database for tests.
package runstest

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/server/internal/store/storetest"
)

// patience is how long a test waits for something that should happen.
const patience = 30 * time.Second

// Harness is an engine with its database. Its methods fail the test on any error.
type Harness struct {
	Engine *runs.Engine
	DB     *store.Store
	Bus    bus.Bus
	// Ctx has the system principal.
	Ctx context.Context
	// Options apply from the next Restart.
	Options runs.Options

	t        testing.TB
	register func(*runs.Engine)
}

// New opens an engine whose kinds register sets, and closes it when the test ends.
func New(t testing.TB, register func(*runs.Engine)) *Harness {
	t.Helper()
	return Open(t, storetest.New(t), runs.Options{}, register)
}

// Open is New on a database and with options of the caller's choice.
func Open(t testing.TB, db *store.Store, options runs.Options, register func(*runs.Engine)) *Harness {
	t.Helper()
	options.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	h := &Harness{DB: db, Bus: &bus.Local{}, Ctx: auth.With(t.Context(), auth.System), Options: options, t: t, register: register}
	h.open()
	t.Cleanup(h.Stop)
	return h
}

func (h *Harness) open() {
	h.Engine = runs.New(h.DB, h.Bus, h.Options)
	h.register(h.Engine)
	h.must(h.Engine.Open(h.Ctx))
}

// Stop closes the engine at once, cutting short the steps under way.
func (h *Harness) Stop() {
	now, cancel := context.WithCancel(context.Background())
	cancel()
	h.Engine.Close(now)
}

// Restart replaces the engine with one that knows only what is on disk.
func (h *Harness) Restart() {
	h.t.Helper()
	h.Stop()
	h.open()
}

// Start starts a run and returns its id.
func (h *Harness) Start(snapshot *flows.Snapshot, input string) string {
	h.t.Helper()
	run, err := h.Engine.Start(h.Ctx, runs.Request{Snapshot: snapshot, Input: json.RawMessage(input)})
	h.must(err)
	return run.ID
}

// Get returns the whole run as it stands.
func (h *Harness) Get(id string) runs.Record {
	h.t.Helper()
	run, err := h.Engine.Get(h.Ctx, id)
	h.must(err)
	return run
}

// Settle returns the whole run once it has ended or waits for input.
func (h *Harness) Settle(id string) runs.Record {
	h.t.Helper()
	run, err := h.Engine.Await(h.Ctx, id, patience)
	h.must(err)
	if !run.Status.Ended() && run.Status != runs.WaitingForInput {
		h.t.Fatalf("run %s is still %s", id, run.Status)
	}
	run, err = h.Engine.Detail(h.Ctx, run)
	h.must(err)
	return run
}

// Reach returns the whole run once it has the status.
func (h *Harness) Reach(id string, status runs.Status) (run runs.Record) {
	h.t.Helper()
	h.Eventually("the run is "+string(status), func() bool {
		run = h.Get(id)
		if run.Status.Ended() && run.Status != status {
			h.t.Fatalf("the run ended as %s (%v), want %s", run.Status, run.Error, status)
		}
		return run.Status == status
	})
	return run
}

// Eventually waits until the condition holds.
func (h *Harness) Eventually(what string, holds func() bool) {
	h.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Inputs returns the open questions of a run and its descendants, oldest first.
func (h *Harness) Inputs(id string) []runs.InputRequest {
	h.t.Helper()
	inputs, err := h.Engine.Inputs(h.Ctx, runs.InputFilter{RunID: id, Status: runs.InputStatusOpen, Limit: 100_000})
	h.must(err)
	return inputs
}

// Answer answers a question with a JSON value.
func (h *Harness) Answer(id, inputID, value string) {
	h.t.Helper()
	_, err := h.Engine.Answer(h.Ctx, id, inputID, json.RawMessage(value))
	h.must(err)
}

// Events returns a run's history, after checking that its ids have no gap.
func (h *Harness) Events(id string) []runs.Event {
	h.t.Helper()
	events, err := h.Engine.History(h.Ctx, id, 0, 2*runs.MaxEvents)
	h.must(err)
	for i, event := range events {
		if event.ID != int64(i+1) {
			h.t.Fatalf("event %d of run %s has id %d", i+1, id, event.ID)
		}
	}
	return events
}

func (h *Harness) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// Err returns the code and message of a run's failure, and nil if it has none.
func Err(run runs.Record) error {
	if run.Error == nil {
		return nil
	}
	return errors.New(run.Error.Code + " " + run.Error.Message)
}
