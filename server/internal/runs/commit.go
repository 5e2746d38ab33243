package runs

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

const (
	// lingering is how long an event that needs no commit of its own waits to ride with one.
	lingering = 25 * time.Millisecond
	// outagePause is the time between attempts to write while the database takes nothing.
	outagePause = 250 * time.Millisecond
)

// A batch is what a run's branches have queued for its next commit.
type batch struct {
	events  []Event
	changes []func(*store.Tx) error
}

// note queues events that a replay would give again, and so need not be waited for.
func (a *activation) note(events ...Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.queued++
	a.unwritten.events = append(a.unwritten.events, events...)
	if a.flushTimer == nil {
		// A failure is kept in broken, where the run's next write finds it.
		a.flushTimer = time.AfterFunc(lingering, func() { _ = a.commit(nil) })
	}
}

// commit returns once the events, the change and all that was queued before them
// are on disk, and the events are in the journal. Change may be nil, and may be
// called more than once. An error means that the run is no longer ours.
func (a *activation) commit(change func(*store.Tx) error, events ...Event) error {
	a.mu.Lock()
	if change != nil {
		a.unwritten.changes = append(a.unwritten.changes, change)
	}
	if change != nil || len(events) > 0 {
		a.queued++
	}
	a.unwritten.events = append(a.unwritten.events, events...)
	ticket := a.queued
	a.mu.Unlock()

	a.flushing.Lock()
	defer a.flushing.Unlock()
	if a.flushed >= ticket {
		return nil // another branch's commit carried it
	}
	if a.broken == nil {
		a.giveUpOn(a.flush())
	}
	return a.broken
}

func (a *activation) flush() error {
	a.mu.Lock()
	next, queued := a.unwritten, a.queued
	a.unwritten = batch{}
	if a.flushTimer != nil {
		a.flushTimer.Stop()
		a.flushTimer = nil
	}
	a.mu.Unlock()

	var missed []Event
	err := a.writeThroughOutage(func(tx *store.Tx) (err error) {
		if missed, err = a.appendFenced(tx, next.events); err != nil {
			return err
		}
		for _, change := range next.changes {
			if err := change(tx); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	a.flushed = queued
	return errors.Join(a.apply(missed), a.apply(next.events))
}

// writeThroughOutage keeps trying while the disk is full or the database is away,
// since giving up would throw away results that have been paid for.
func (a *activation) writeThroughOutage(change func(*store.Tx) error) error {
	for {
		err := a.engine.db.WriteRepeatable(context.Background(), change)
		if !fault.Is(err, fault.Unavailable) || errors.Is(err, store.ErrClosed) {
			return err
		}
		select {
		case <-time.After(outagePause):
		case <-a.ctx.Done():
			return err
		}
	}
}

// stillOurs is the fence, for a run's id in $1 and an epoch in $2. The appended text keeps it off the index of statuses.
const stillOurs = ` WHERE id = $1 AND epoch = $2 AND status || '' = 'Running'`

const reserveEvents = `UPDATE runs SET last_event = last_event + $3` + stillOurs

var reserveNextEvents = store.NewBulk(reserveEvents + ` AND last_event = $4`)

// appendFenced stores events if the run is still ours, and returns those that
// others added since the journal's cursor.
func (a *activation) appendFenced(tx *store.Tx, events []Event) (missed []Event, err error) {
	after := a.journal.cursor
	// Most often nobody else has written, and RETURNING is slow enough to avoid.
	changed, err := reserveNextEvents.Likely(tx, a.id, a.epoch, len(events), after)
	if err == nil && changed == 0 {
		err = tx.QueryRow(reserveEvents+` RETURNING last_event - $3`, a.id, a.epoch, len(events)).Scan(&after)
		if errors.Is(err, store.ErrNoRows) {
			return nil, errLost
		} else if err == nil {
			missed, err = readEvents(tx, a.id, a.journal.cursor, after)
		}
	}
	if a.written = after + int64(len(events)); err != nil || len(events) == 0 {
		return missed, err
	}
	return missed, a.engine.insertEvents(tx, a.id, after, events)
}

// begin fills the journal: of a new run with what was just written, and otherwise from the tables.
func (a *activation) begin() error {
	if a.created == nil {
		return a.catchUp()
	}
	a.flushing.Lock()
	defer a.flushing.Unlock()
	a.giveUpOn(a.apply(a.created))
	return a.broken
}

// catchUp brings the journal up to date with the stored history.
func (a *activation) catchUp() error {
	a.flushing.Lock()
	defer a.flushing.Unlock()
	if a.broken == nil {
		events, err := readEvents(a.engine.db.Read(context.Background()), a.id, a.journal.cursor, math.MaxInt64)
		if err == nil {
			err = a.apply(events)
		}
		a.giveUpOn(err)
	}
	return a.broken
}

// apply adds committed events to the journal, and lets go the branches that they wake.
func (a *activation) apply(events []Event) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, event := range events {
		if err := a.journal.apply(event); err != nil {
			return err
		}
	}
	for _, event := range events {
		if w := a.waiters[event.Step]; w != nil && event.Type == StepWoken && a.journal.at(event.Step).wait == nil {
			a.release(event.Step, w)
		}
	}
	return nil
}

// giveUpOn stops the activation after an error. If the run is still in our name,
// its lease runs out and it is resumed.
func (a *activation) giveUpOn(err error) {
	if err == nil {
		return
	}
	if !errors.Is(err, errLost) {
		a.engine.options.Log.Error("a run could not use its journal, and will be resumed", "run", a.id, "error", err)
		a.root().abort(errLost)
	}
	a.broken = errLost
	a.abort(errLost)
}
