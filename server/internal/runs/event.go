package runs

import (
	"encoding/json"
	"strconv"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

// The types of event that the engine writes. Kinds add their own with [Run.Emit].
const (
	RunCreated   = "run.created" // value: the input
	RunStarted   = "run.started" // also each time that it resumes
	RunWaiting   = "run.waiting"
	RunReleased  = "run.released" // handed back by a server that is stopping
	RunRetried   = "run.retried"
	RunSucceeded = "run.succeeded" // value: the output
	RunFailed    = "run.failed"
	RunCancelled = "run.cancelled"
	RunTimedOut  = "run.timedOut"

	StepStarted    = "step.started"    // value: the step's input
	StepDispatched = "step.dispatched" // the intent of a call that is not idempotent
	StepLinked     = "step.linked"     // value: the id of a child run
	StepWaiting    = "step.waiting"
	StepWoken      = "step.woken" // value: what it waited for, absent if time ran out
	StepAbandoned  = "step.abandoned"
	StepPaused     = "step.paused" // value: the microseconds that a step with a timeout has worked
	StepRetrying   = "step.retrying"
	StepCompleted  = "step.completed" // value: the step's result
	StepRecorded   = "step.recorded"  // the same, for a step that is only bookkeeping
	StepFailed     = "step.failed"

	InputRequested = "input.requested"
	InputAnswered  = "input.answered"
	InputExpired   = "input.expired"
	InputCancelled = "input.cancelled"
)

// Event is one thing that happened in a run.
type Event struct {
	ID    int64           `json:"id,omitempty" doc:"Counts from 1 with no gaps. A live event is not stored, and has none."`
	RunID string          `json:"runId" doc:"For a live event, this may be a descendant of the run that is followed."`
	Type  string          `json:"type"`
	Step  string          `json:"step,omitempty" doc:"The key of the step that it concerns."`
	At    time.Time       `json:"at"`
	Data  json.RawMessage `json:"data,omitempty"`
	Value json.RawMessage `json:"value,omitempty" doc:"An input, a result or an answer."`
}

func newEvent(eventType, step string, data any, value json.RawMessage) Event {
	event := Event{Type: eventType, Step: step, At: store.Now(), Value: value}
	if data != nil {
		event.Data = mustEncode(data)
	}
	return event
}

// The bus's topics. None is needed for correctness: each receiver also catches
// up from the tables now and then.
const (
	topicWoken     = "runs.woken"     // payload: a working run that has a new signal
	topicCancelled = "runs.cancelled" // payload: a working run that must stop
)

// topicEvents carries the id of a run's newest stored event, or a live event as JSON.
func topicEvents(runID string) string { return "runs.events." + runID }

// topicStatus is told when a run parks or ends.
func topicStatus(runID string) string { return "runs.status." + runID }

// insertEvents stores events under the ids that follow after, which the caller
// has reserved by moving runs.last_event in the same transaction.
func (e *Engine) insertEvents(tx *store.Tx, runID string, after int64, events []Event) error {
	for _, event := range events {
		after++
		if err := insertEvent.Send(tx, runID, after, event.Type, event.Step, event.At, event.Data, event.Value); err != nil {
			return err
		}
	}
	tx.AfterCommit(func() { e.bus.Publish(topicEvents(runID), strconv.AppendInt(nil, after, 10)) })
	return e.observeEvents(tx, runID, events)
}

var insertEvent = store.NewBulk(`INSERT INTO run_events (run_id, id, type, step, at, data, value) VALUES ($1, $2, $3, $4, $5, $6, $7)`)

// place is where a run stands, and in which tree.
type place struct {
	status             Status
	parent, parentStep string
}

// appendEvents adds to the history of a run, whether or not it is working.
func (e *Engine) appendEvents(tx *store.Tx, runID string, events ...Event) (place, error) {
	var at place
	var last int64
	err := tx.QueryRow(`UPDATE runs SET last_event = last_event + $2 WHERE id = $1
		RETURNING last_event, status, parent_id, parent_step`, runID, len(events)).Scan(&last, &at.status, &at.parent, &at.parentStep)
	if err != nil {
		return at, err
	}
	return at, e.insertEvents(tx, runID, last-int64(len(events)), events)
}

// appendThroughTree adds an event to a run and to each of its ancestors, there
// under the step that leads down to it.
func (e *Engine) appendThroughTree(tx *store.Tx, runID string, event Event) error {
	for runID != "" {
		at, err := e.appendEvents(tx, runID, event)
		if err != nil {
			return err
		}
		runID, event.Step = at.parent, at.parentStep
	}
	return nil
}

// readEvents returns the stored events whose ids lie above after, as far as upTo.
func readEvents(db store.Reader, runID string, after, upTo int64) (events []Event, _ error) {
	err := eachEvent(db, runID, after, upTo, func(event Event) error {
		events = append(events, event)
		return nil
	})
	return events, err
}

func eachEvent(db store.Reader, runID string, after, upTo int64, each func(Event) error) error {
	if after >= upTo {
		return nil
	}
	const query = `SELECT id, type, step, at, data, value FROM run_events WHERE run_id = $1 AND id > $2 AND id <= $3 ORDER BY id`
	event := Event{RunID: runID}
	into := []any{&event.ID, &event.Type, &event.Step, &event.At, &event.Data, &event.Value}
	return db.Query(query, []any{runID, after, upTo}, func(row store.Row) error {
		if err := row.Scan(into...); err != nil {
			return err
		}
		return each(event)
	})
}
