package runs

import (
	"context"
	"encoding/json"
)

// MaxDetailBytes bounds the inputs and outputs of the steps in one [Record].
const MaxDetailBytes = 16 << 20

// Detail adds to a summary what Get would have had.
func (e *Engine) Detail(ctx context.Context, run Record) (Record, error) {
	run, _, err := e.inspect(ctx, run)
	return run, err
}

// Result is Detail without the steps, at a cost that does not grow with them.
func (e *Engine) Result(ctx context.Context, run Record) (Record, error) {
	db := e.db.Read(context.WithoutCancel(ctx))
	first, err := readEvents(db, run.ID, 0, 1)
	if err != nil {
		return Record{}, err
	}
	last, err := readEvents(db, run.ID, run.LastEventID-1, run.LastEventID)
	if err != nil {
		return Record{}, err
	}
	return run.withResult(append(first, last...))
}

func (e *Engine) inspect(ctx context.Context, run Record) (Record, []Event, error) {
	history, room, omitted := make([]Event, 0, run.LastEventID), MaxDetailBytes, map[string]bool{}
	keep := func(event Event) {
		switch {
		case event.Step == "" || event.Type == StepLinked:
		case len(event.Value) <= room:
			room -= len(event.Value)
		default:
			event.Value, omitted[event.Step] = nil, true
		}
		history = append(history, event)
	}
	for _, event := range run.opening {
		keep(event)
	}
	err := eachEvent(e.db.Read(context.WithoutCancel(ctx)), run.ID, int64(len(history)), run.LastEventID, func(event Event) error { keep(event); return nil })
	if err != nil {
		return Record{}, nil, err
	}
	if run, err = run.withResult(history); err == nil {
		run.Steps, err = timeline(history)
	}
	for i := range run.Steps {
		run.Steps[i].Omitted = omitted[run.Steps[i].Key]
	}
	return run, history, err
}

// withResult takes the input from the first of some events, and the output or error from the last.
func (run Record) withResult(events []Event) (_ Record, err error) {
	if len(events) == 0 { // retention has taken it since its summary was read
		return Record{}, errNoRun(run.ID)
	}
	last := events[len(events)-1]
	run.Input = events[0].Value
	if run.Status == Succeeded {
		run.Output = last.Value
	} else if run.Status.Ended() {
		run.Error = nil // the summary's may be shared
		err = json.Unmarshal(last.Data, &run.Error)
	}
	return run, err
}
