package runs

import (
	"encoding/json"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Wait says what a branch waits for.
type Wait struct {
	// Status is that of the run while it is parked for this.
	Status Status
	// For is how long to wait at most. It counts from when the wait first began.
	For time.Duration
	// Topic and Wanted let [Engine.SignalTopic] find the wait.
	Topic  string
	Wanted any
	// Check, unless nil, is asked once the wait is stored, and ends it by returning
	// a value. It catches what happened just too early to be signalled.
	Check func() any

	open func(tx *store.Tx, until time.Time) error // more to store with the wait
}

// Wait blocks the branch until the key is signalled, and returns the signal, or
// nil if time ran out. Either is stored. The run parks if nothing else is working.
func (r *Run) Wait(name string, w Wait) (json.RawMessage, error) {
	key := r.Key(name)
	for {
		known := r.entry(key)
		if known.woken {
			return known.signal, nil
		}
		var err error
		if known.wait == nil {
			err = r.openWait(key, w)
		} else {
			err = r.sitOut(key, w)
		}
		if abandons(err) {
			_ = r.a.commit(func(tx *store.Tx) error { return r.a.engine.withdraw(tx, r.a.id, key) }) // the next write finds a loss
			_ = r.a.catchUp()
		}
		if err != nil {
			return nil, err
		}
	}
}

// Sleep waits for d, counted from when the key first began to.
func (r *Run) Sleep(key string, d time.Duration) error {
	_, err := r.Wait(key, Wait{Status: Sleeping, For: d})
	return err
}

func (r *Run) openWait(key string, w Wait) error {
	if err := r.begin(Step{}, entry{}); err != nil {
		return err
	}
	until := store.Now().Add(w.For).Truncate(time.Microsecond)
	return r.a.commit(func(tx *store.Tx) error {
		err := tx.Send(`INSERT INTO run_waits (run_id, step, topic, wanted) VALUES ($1, $2, $3, $4)`, r.a.id, key, w.Topic, store.JSON(w.Wanted))
		if err != nil || w.open == nil {
			return err
		}
		return w.open(tx, until)
	}, newEvent(StepWaiting, key, waiting{w.Status, until}, nil))
}

// sitOut blocks on an open wait, and ends it if its check holds or its time is up.
func (r *Run) sitOut(key string, w Wait) error {
	var signal json.RawMessage
	if w.Check != nil {
		if value := w.Check(); value != nil {
			signal = mustEncode(value)
		}
	}
	if signal == nil {
		if err := r.block(key); err != nil || r.entry(key).woken {
			return err
		}
	}
	err := r.a.commit(func(tx *store.Tx) error { return r.a.engine.signal(tx, r.a.id, key, signal) })
	if err != nil {
		return err
	}
	return r.a.catchUp()
}

// A waiter is a blocked branch.
type waiter struct {
	waiting
	run      *Run
	released chan struct{}
}

// block returns once the key's wait is over in the journal, or its time is up.
func (r *Run) block(key string) error {
	a := r.a
	a.mu.Lock()
	wait := a.journal.at(key).wait
	if wait == nil || !wait.Until.After(time.Now()) {
		a.mu.Unlock()
		return r.interrupted()
	}
	w := &waiter{waiting: *wait, run: r, released: make(chan struct{})}
	if a.waiters == nil {
		a.waiters = map[string]*waiter{}
	}
	a.waiters[key] = w
	r.strand.leave()
	a.mu.Unlock()

	w.await()

	a.mu.Lock()
	a.release(key, w)
	a.mu.Unlock()
	if err := r.interrupted(); err != nil {
		return err
	}
	r.strand.claimSlots()
	return nil
}

func (w *waiter) await() {
	timer := time.NewTimer(time.Until(w.Until))
	defer timer.Stop()
	for {
		select {
		case <-w.run.a.nudged:
			if w.run.a.catchUp() == nil { // for all of the run's waiters
				continue
			}
		case <-w.released:
		case <-timer.C:
		case <-w.run.stop.Done():
		case <-w.run.ctx.Done():
		}
		return
	}
}

// release counts a waiter as working again, unless it already is. It needs mu.
func (a *activation) release(key string, w *waiter) {
	if a.waiters[key] == w {
		delete(a.waiters, key)
		w.run.strand.enter()
		close(w.released)
	}
}
