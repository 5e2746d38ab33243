package runs

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

// leave commits the outcome. It declines to park a run that has been woken since
// it decided to, for nobody would wake it again.
func (a *activation) leave(result outcome) (left bool, err error) {
	var last Event
	err = a.commit(func(tx *store.Tx) error {
		if result.status.Ended() && !a.journal.tangled { // then nothing has come since the events of this very write
			left, last = true, result.event()
			ending := Ending{RunID: a.id, FlowID: a.flow.ID, Child: a.parent != nil, Worked: a.worked + time.Since(a.began)}
			return a.engine.endAfter(tx, a.written, last, result, ending)
		}
		if result.status.Parked() {
			if woken, err := a.wokenSinceParking(tx); woken || err != nil {
				left = false
				return err
			}
		}
		left = true
		return a.writeOutcome(tx, result)
	})
	if err == nil && last.Ends() {
		err = a.rememberEnd(result, last)
	}
	return left, err
}

// rememberEnd spares whoever awaits the run from reading back what has just been written.
func (a *activation) rememberEnd(result outcome, last Event) error {
	a.flushing.Lock()
	defer a.flushing.Unlock()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.summary.ID == "" || a.journal.cursor != a.written {
		return nil
	}
	a.summary.Status, a.summary.EndedAt, a.summary.LastEventID, a.summary.Error = result.status, last.At, a.written+1, result.brief()
	return a.journal.apply(last)
}

func (a *activation) wokenSinceParking(tx *store.Tx) (woken bool, err error) {
	err = tx.QueryRow(`SELECT EXISTS (SELECT 1 FROM run_events WHERE run_id = $1 AND id > $2 AND type = $3)`,
		a.id, a.journal.cursor, StepWoken).Scan(&woken)
	return woken || a.journal.wakes != a.parked.wakes, err
}

func (a *activation) writeOutcome(tx *store.Tx, result outcome) error {
	e, worked := a.engine, a.worked+time.Since(a.began)
	if result.status.Ended() {
		if err := e.clearUp(tx, a.id, "", Fail(CodeCancelled, "its parent ended")); err != nil {
			return err
		}
		return e.end(tx, a.id, result, worked)
	}
	event, due := newEvent(RunWaiting, "", waiting{result.status, result.until}, nil), result.until
	if result.status == Pending {
		event, due = newEvent(RunReleased, "", nil, nil), store.Now()
	}
	if err := tx.Send(`UPDATE runs SET status = $2, worked = $3 WHERE id = $1`, a.id, result.status, worked.Microseconds()); err != nil {
		return err
	}
	tx.AfterCommit(func() { e.bus.Publish(topicStatus(a.id), nil) })
	if _, err := e.appendEvents(tx, a.id, event); err != nil {
		return err
	}
	if a.parent == nil {
		return e.schedule(tx, a.id, due)
	}
	if result.status == Pending {
		return nil
	}
	_, err := e.appendEvents(tx, a.parent.id, newEvent(StepWaiting, a.parentStep, waiting{result.status, result.until}, nil))
	return err
}

// Ending is how a run ended.
type Ending struct {
	RunID  string
	FlowID string
	Child  bool
	Status Status
	At     time.Time
	// Worked leaves out the time that it waited.
	Worked time.Duration
}

// end gives a live run its last status and its last event.
func (e *Engine) end(tx *store.Tx, runID string, result outcome, worked time.Duration) error {
	var last int64
	ending := Ending{RunID: runID, Worked: worked}
	if err := tx.QueryRow(`SELECT last_event, flow_id, parent_id <> '' FROM runs WHERE id = $1`, runID).Scan(&last, &ending.FlowID, &ending.Child); err != nil {
		return err
	}
	return e.endAfter(tx, last, result.event(), result, ending)
}

var endRun = store.NewBulk(`UPDATE runs SET status = $2, error = $3, ended_at = $4, worked = $5, due_at = NULL, last_event = last_event + 1
	WHERE id = $1 AND ended_at IS NULL AND last_event = $6`)

// endAfter is end for a caller that knows the run's newest event, which saves a round trip.
func (e *Engine) endAfter(tx *store.Tx, last int64, event Event, result outcome, ending Ending) error {
	var brief json.RawMessage
	if result.failure != nil {
		brief = mustEncode(result.brief())
	}
	changed, err := endRun.Likely(tx, ending.RunID, string(result.status), brief, event.At, ending.Worked.Microseconds(), last)
	if changed == 0 || err != nil {
		return cmp.Or[error](err, errLost)
	}
	ending.Status, ending.At = result.status, event.At
	tx.AfterCommit(func() {
		e.observeEnd(ending)
		e.bus.Publish(topicStatus(ending.RunID), nil)
	})
	return e.insertEvents(tx, ending.RunID, last, []Event{event})
}

// event returns the last event of a run that ends so.
func (o outcome) event() Event {
	event := newEvent(o.status.endEvent(), "", nil, o.output)
	if o.failure != nil {
		event.Data = mustEncode(o.failure)
	}
	return event
}

// brief is the failure as the run's row has it. Lists read that, so it leaves the details to the event.
func (o outcome) brief() *Failure {
	if o.failure == nil {
		return nil
	}
	return &Failure{Code: o.failure.Code, Message: o.failure.Message}
}
