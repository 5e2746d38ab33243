package runs

import (
	"context"
	"encoding/json"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Inspect returns what Get does, with the events that it was made from. They too lack the values past [MaxDetailBytes].
func (e *Engine) Inspect(ctx context.Context, id string) (Record, []Event, error) {
	run, err := e.Summary(ctx, id)
	if err != nil {
		return run, nil, err
	}
	return e.inspect(ctx, run)
}

// Watch calls stored when the run's history may have grown, and live with each
// live event of the run or a descendant. It replays nothing, and outlasts the run's
// end. Neither function may block.
func (e *Engine) Watch(id string, stored func(), live func(Event)) (cancel func()) {
	return bus.Watch(e.bus, topicEvents(id), func(message []byte) {
		var event Event
		if isLive(message) && json.Unmarshal(message, &event) == nil {
			live(event)
		} else {
			stored()
		}
	})
}

// Count returns how many runs have a status, and stops counting at most.
func (e *Engine) Count(ctx context.Context, status Status, most int) (int, error) {
	return count(e.db.Read(ctx), "runs", string(status), most)
}

// CountOpenInputs returns how many questions wait for an answer, and stops counting at most.
func (e *Engine) CountOpenInputs(ctx context.Context, most int) (int, error) {
	return count(e.db.Read(ctx), "input_requests", string(InputStatusOpen), most)
}

func count(db store.Reader, table, status string, most int) (n int, err error) {
	err = db.QueryRow(`SELECT COUNT(*) FROM (SELECT 1 FROM `+table+` WHERE status = $1 LIMIT $2) AS found`, status, most).Scan(&n)
	return n, err
}

// Pinned returns the flow that a run runs, as it was when the run's tree started.
func (e *Engine) Pinned(ctx context.Context, run Record) (*flows.Pinned, error) {
	snapshot, err := e.Snapshot(ctx, run)
	if err != nil {
		return nil, err
	}
	for _, flow := range snapshot.Flows {
		if flow.ID == run.FlowID && flow.Version == run.FlowVersion {
			return flow, nil
		}
	}
	return snapshot.Root, nil
}
