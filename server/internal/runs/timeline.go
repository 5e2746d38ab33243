package runs

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// StepStatus is where a step stands.
type StepStatus string

// The statuses of a step.
const (
	StepStatusRunning   StepStatus = "Running"
	StepStatusWaiting   StepStatus = "Waiting"
	StepStatusSucceeded StepStatus = "Succeeded"
	StepStatusFailed    StepStatus = "Failed"
	StepStatusStopped   StepStatus = "Stopped" // what held it ended first
)

// StepRecord is one step of a run's timeline.
type StepRecord struct {
	Key        string          `json:"key" doc:"A step lies inside those whose key, with a slash, starts its own."`
	Kind       string          `json:"kind"`
	Name       string          `json:"name,omitempty"`
	Status     StepStatus      `json:"status" enum:"Running,Waiting,Succeeded,Failed,Stopped"`
	Attempts   int             `json:"attempts"`
	StartedAt  time.Time       `json:"startedAt"`
	EndedAt    time.Time       `json:"endedAt,omitzero" required:"false"`
	Input      json.RawMessage `json:"input,omitempty"`
	Output     json.RawMessage `json:"output,omitempty"`
	Error      *Failure        `json:"error,omitempty"`
	Omitted    bool            `json:"omitted,omitempty" doc:"Its input or output is left out, as those before it take 16 MiB. The run's events have both."`
	ChildRunID string          `json:"childRunId,omitempty"`
}

// timeline returns the steps that a history announces, in the order that they began.
func timeline(history []Event) ([]StepRecord, error) {
	t := timelineBuilder{steps: make([]StepRecord, 0, len(history)/2), byKey: map[string]int{}, waits: map[string]bool{}}
	for _, event := range history {
		if err := t.apply(event); err != nil {
			return nil, err
		}
	}
	t.markUnfinished(history[len(history)-1])
	return t.steps, nil
}

type timelineBuilder struct {
	steps []StepRecord
	byKey map[string]int
	waits map[string]bool // the open ones
}

func (t *timelineBuilder) apply(event Event) error {
	i, known := t.byKey[event.Step]
	switch {
	case event.Type == StepWaiting:
		t.waits[event.Step] = true
	case event.Type == StepWoken || event.Type == StepAbandoned:
		delete(t.waits, event.Step)
	case event.Type == RunRetried:
		clear(t.waits)
	case event.Type == StepStarted:
		if !known {
			i, t.byKey[event.Step] = len(t.steps), len(t.steps)
			t.steps = append(t.steps, StepRecord{StartedAt: event.At})
		}
		before := t.steps[i]
		t.steps[i] = StepRecord{
			Key: event.Step, Kind: gjson.GetBytes(event.Data, "kind").Str, Name: gjson.GetBytes(event.Data, "name").Str, Status: StepStatusRunning,
			Attempts: before.Attempts + 1, StartedAt: before.StartedAt, Input: event.Value,
		}
	case known:
		return t.steps[i].apply(event)
	case event.Type == StepLinked: // a step that is nothing but a child run
		if outer := t.enclosing(event.Step); len(outer) > 0 {
			return outer[0].apply(event)
		}
	}
	return nil
}

func (s *StepRecord) apply(event Event) error {
	switch event.Type {
	case StepLinked:
		return json.Unmarshal(event.Value, &s.ChildRunID)
	case StepRetrying:
		s.Attempts++
	case StepCompleted:
		s.Status, s.EndedAt, s.Output = StepStatusSucceeded, event.At, event.Value
	case StepFailed:
		s.Status, s.EndedAt = StepStatusFailed, event.At
		return json.Unmarshal(event.Data, &s.Error)
	}
	return nil
}

// markUnfinished tells apart the steps that have no end: some wait, and some never will.
func (t *timelineBuilder) markUnfinished(last Event) {
	for key := range t.waits {
		for _, step := range t.enclosing(key) {
			if step.Status == StepStatusRunning {
				step.Status = StepStatusWaiting
			}
		}
	}
	for i := range t.steps {
		step := &t.steps[i]
		if !step.EndedAt.IsZero() {
			continue
		}
		if last.Ends() {
			step.Status = StepStatusStopped
		}
		for _, outer := range t.enclosing(step.Key) {
			if !outer.EndedAt.IsZero() {
				step.Status = StepStatusStopped
			}
		}
	}
}

// enclosing returns the step with the key, and those that it lies inside.
func (t *timelineBuilder) enclosing(key string) (steps []*StepRecord) {
	for end := len(key); end > 0; end = strings.LastIndexByte(key[:end], '/') {
		if i, ok := t.byKey[key[:end]]; ok {
			steps = append(steps, &t.steps[i])
		}
	}
	return steps
}

// Ends reports whether the event ended its run.
func (e Event) Ends() bool {
	return e.Type == RunSucceeded || e.Type == RunFailed || e.Type == RunCancelled || e.Type == RunTimedOut
}
