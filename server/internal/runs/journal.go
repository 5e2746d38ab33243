package runs

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A journal is what a run's committed events add up to. Nothing else changes it,
// so a run that never stopped and one that was replayed hold the same.
type journal struct {
	cursor  int64 // the id of the last event applied
	input   json.RawMessage
	entries map[string]*entry
	emitted map[emission]bool
	wakes   int     // how many waits have ended
	opening []Event // the first keptEvents of the history
	tangled bool    // it has had waits or children, which its end must clear up

	// bytes is the size of its values. promised also counts the results on their way to it.
	bytes, promised int
	// asked is the size of its questions, and its descendants'.
	asked int
}

// keptEvents of a history stay in memory, so that whoever waits for a short run need not read it back.
const keptEvents = 64

type emission struct{ step, eventType string }

// An entry is the state of one key.
type entry struct {
	started bool
	done    bool
	value   json.RawMessage
	failure *Failure
	worked  int64 // microseconds, in the present attempt and before the run last stopped

	wait   *waiting
	woken  bool
	signal json.RawMessage // nil if the wait ran out of time

	// The rest outlives a retry.
	attempt    int  // how often the key was reopened
	retries    int  // how often by its own policy, since anything else did
	dispatches int  // intents of a call that is not idempotent
	inDoubt    bool // the last of them has no known outcome
	child      string
	reopened   bool // the child has not been told of the retry yet
}

// waiting is the data of StepWaiting and RunWaiting.
type waiting struct {
	Status Status    `json:"status"`
	Until  time.Time `json:"until,omitzero"`
}

// retrying is the data of StepRetrying and RunRetried.
type retrying struct {
	Error *Failure `json:"error,omitempty"`
	By    string   `json:"by,omitempty"`
}

func newJournal() journal {
	return journal{entries: map[string]*entry{}, opening: make([]Event, 0, keptEvents/2)}
}

func (e entry) finished() bool { return e.done || e.failure != nil }

func (e entry) result() (json.RawMessage, error) {
	if e.failure != nil {
		return nil, e.failure
	}
	return e.value, nil
}

func (j *journal) at(key string) *entry {
	if j.entries[key] == nil {
		j.entries[key] = &entry{}
	}
	return j.entries[key]
}

func (j *journal) apply(event Event) (err error) {
	j.bytes += len(event.Value)
	if j.cursor++; j.cursor <= keptEvents {
		j.opening = append(j.opening, event)
	}
	switch {
	case event.Type == RunCreated:
		j.input = event.Value
	case event.Type == InputRequested:
		j.asked += len(event.Data)
	case event.Type == RunRetried:
		err = j.reopen("", event.Data)
	case strings.HasPrefix(event.Type, "step."):
		err = j.applyToStep(j.at(event.Step), event)
	case !strings.HasPrefix(event.Type, "run."):
		j.markEmitted(event.Step, event.Type)
	}
	if err != nil {
		return fmt.Errorf("event %d (%s): %w", j.cursor, event.Type, err)
	}
	return nil
}

func (j *journal) applyToStep(e *entry, event Event) (err error) {
	switch event.Type {
	case StepStarted:
		e.started = true
	case StepDispatched:
		e.dispatches++
		e.inDoubt = true
	case StepLinked:
		j.tangled, e.reopened = true, false
		err = json.Unmarshal(event.Value, &e.child)
	case StepWaiting:
		j.tangled, e.woken, e.wait = true, false, &waiting{}
		err = json.Unmarshal(event.Data, e.wait)
	case StepWoken:
		j.wakes++
		e.wait, e.woken, e.signal = nil, true, event.Value
	case StepAbandoned:
		e.wait = nil
	case StepPaused:
		err = json.Unmarshal(event.Value, &e.worked)
	case StepRetrying:
		err = j.reopen(event.Step+"/", event.Data)
		e.attempt++
		e.retries++
		e.worked = 0
	case StepCompleted, StepRecorded:
		e.done, e.value, e.inDoubt = true, event.Value, false
	case StepFailed:
		err = json.Unmarshal(event.Data, &e.failure)
		// Only a failure of the call itself settles it, not one of the question about it.
		e.inDoubt = e.inDoubt && err == nil && !slices.Contains(e.failure.Steps, event.Step)
	}
	return err
}

// reopen clears, below prefix, the steps where a failure began, those that it
// passed through, and those that it cut short. All else stands, handled failures too.
func (j *journal) reopen(prefix string, data json.RawMessage) error {
	cause := retrying{Error: &Failure{}}
	if err := json.Unmarshal(data, &cause); err != nil {
		return err
	}
	blamed := map[string]bool{}
	for _, key := range cause.Error.Steps {
		for i := len(key); i > 0; i = strings.LastIndexByte(key[:i], '/') {
			blamed[key[:i]] = true
		}
	}
	for key, e := range j.entries {
		switch {
		case !strings.HasPrefix(key, prefix):
		case blamed[key] || e.failure != nil && slices.ContainsFunc(e.failure.Steps, func(s string) bool { return slices.Contains(cause.Error.Steps, s) }):
			*e = entry{attempt: e.attempt + 1, dispatches: e.dispatches, inDoubt: e.inDoubt, child: e.child, reopened: true}
		case !e.finished():
			e.wait, e.reopened, e.worked = nil, true, 0
		}
	}
	return nil
}

// markEmitted reports whether this is the first such event.
func (j *journal) markEmitted(step, eventType string) bool {
	if j.emitted == nil {
		j.emitted = map[emission]bool{}
	}
	first := !j.emitted[emission{step, eventType}]
	j.emitted[emission{step, eventType}] = true
	return first
}
