package console

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/templates"
)

// A timeline takes in the steps of child runs until either of these is used up, and then only links to them.
const (
	maxChildrenShown = 25
	maxChildEvents   = 5000
)

// story turns the history of a run, and those of its children, into one timeline.
type story struct {
	engine *runs.Engine
	ctx    context.Context

	moments                  []*templates.Moment
	childrenLeft, eventsLeft int
	leftOut                  int
}

// tell adds a run's moments, each followed by those that lie inside it.
func (s *story) tell(run runs.Record, history []runs.Event, depth int) error {
	c := chapter{run: run, steps: map[string]*templates.Moment{}, open: map[string]*templates.Moment{}, inside: map[*templates.Moment][]*templates.Moment{}}
	for _, step := range run.Steps {
		c.steps[step.Key] = &templates.Moment{
			RunID: run.ID, Key: step.Key, Kind: step.Kind, Name: step.Name, Status: string(step.Status), Attempts: step.Attempts,
			Start: step.StartedAt, End: step.EndedAt, Input: step.Input, Output: step.Output, Error: (*templates.RunError)(step.Error),
		}
	}
	for _, event := range history {
		c.read(event)
	}
	return s.add(&c, nil, depth)
}

func (s *story) add(c *chapter, outer *templates.Moment, depth int) error {
	for _, m := range c.inside[outer] {
		m.Depth = depth
		s.moments = append(s.moments, m)
		if m.End.IsZero() && (!c.run.EndedAt.IsZero() || outer != nil && !outer.End.IsZero()) {
			m.Status, m.End = string(runs.StepStatusStopped), c.run.EndedAt
			if outer != nil {
				m.End = outer.End
			}
		}
		if err := cmp.Or(s.add(c, m, depth+1), s.addChild(m, depth+1)); err != nil {
			return err
		}
	}
	return nil
}

func (s *story) addChild(m *templates.Moment, depth int) error {
	if m.ChildID == "" {
		return nil
	} else if s.childrenLeft == 0 || s.eventsLeft <= 0 {
		s.leftOut++
		return nil
	}
	child, history, err := s.engine.Inspect(s.ctx, m.ChildID)
	if err != nil {
		return err
	}
	s.childrenLeft, s.eventsLeft = s.childrenLeft-1, s.eventsLeft-len(history)
	return s.tell(child, history, depth)
}

// chapter is the part of a story that one run's history holds.
type chapter struct {
	run runs.Record
	// steps holds what the engine announces, and open the questions and waits that have not ended, by key.
	steps, open map[string]*templates.Moment
	inside      map[*templates.Moment][]*templates.Moment
}

// remarks are the events that are moments by themselves.
var remarks = []string{runs.RunRetried, runs.StepRetrying, "handoff", "speaker.selected", "ledger.task", "ledger.progress"}

func (c *chapter) read(e runs.Event) {
	step, open := c.steps[e.Step], c.open[e.Step]
	switch e.Type {
	case runs.StepStarted:
		if step.Event == 0 {
			c.place(step, c.around(e.Step), e)
		}
	case runs.StepLinked:
		c.link(e)
	case runs.StepCompleted, runs.StepRecorded, runs.StepFailed:
		if step != nil {
			c.finish(step, e)
		}
	case runs.InputRequested:
		if gjson.GetBytes(e.Data, "runId").Str == c.run.ID {
			c.open[e.Step] = c.note(e, "question", string(runs.StepStatusWaiting))
		}
	case runs.InputAnswered, runs.InputExpired, runs.InputCancelled:
		if open != nil && open.Kind == "question" {
			open.Status, open.End, open.Output = strings.TrimPrefix(e.Type, "input."), e.At, e.Value
		}
	case runs.StepWaiting:
		status := runs.Status(gjson.GetBytes(e.Data, "status").Str)
		if step == nil && status != runs.WaitingForInput {
			c.open[e.Step] = c.note(e, string(status), string(runs.StepStatusWaiting))
		}
	case runs.StepWoken, runs.StepAbandoned:
		if open != nil && open.Kind != "question" {
			open.Status, open.End = "over", e.At
		}
	default:
		if slices.Contains(remarks, e.Type) {
			c.note(e, e.Type, "").End = e.At
		}
	}
}

// finish ends a step. The engine's record has done so already, unless the step is only a child run.
func (c *chapter) finish(step *templates.Moment, e runs.Event) {
	if step.Event = e.ID; step.Kind != "item" {
		return
	}
	step.Status, step.End, step.Output, step.Error = string(runs.StepStatusSucceeded), e.At, e.Value, nil
	if e.Type == runs.StepFailed {
		step.Status = string(runs.StepStatusFailed)
		_ = json.Unmarshal(e.Data, &step.Error) // the engine wrote it
	}
}

// link ties a child run to its step. Each item of a forEach gets a moment of its own.
func (c *chapter) link(e runs.Event) {
	step := cmp.Or(c.steps[e.Step], c.around(e.Step))
	if step == nil {
		return
	} else if step.Kind == "forEach" {
		index, _ := strconv.Atoi(strings.TrimPrefix(e.Step, step.Key+"/"))
		step = c.note(e, "item", string(runs.StepStatusRunning))
		step.Name, c.steps[e.Step] = strconv.Itoa(index+1), step
	}
	step.ChildID = gjson.ParseBytes(e.Value).Str
}

func (c *chapter) note(e runs.Event, kind, status string) *templates.Moment {
	m := &templates.Moment{RunID: c.run.ID, Key: e.Step, Kind: kind, Status: status, Start: e.At, Data: e.Data}
	c.place(m, cmp.Or(c.steps[e.Step], c.around(e.Step)), e)
	return m
}

func (c *chapter) place(m, outer *templates.Moment, e runs.Event) {
	m.ID, m.Event = "at-"+c.run.ID+"-"+strconv.FormatInt(e.ID, 10), e.ID
	c.inside[outer] = append(c.inside[outer], m)
}

// around returns the nearest step that the key lies inside, or nil.
func (c *chapter) around(key string) *templates.Moment {
	for end := strings.LastIndexByte(key, '/'); end > 0; end = strings.LastIndexByte(key[:end], '/') {
		if outer := c.steps[key[:end]]; outer != nil && outer.Event > 0 {
			return outer
		}
	}
	return nil
}
