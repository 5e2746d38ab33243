package assistant

import (
	"context"
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/server/internal/agents"
	"github.com/stepwell-run/stepwell/server/internal/pagestep"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// EventMessage is the event whose value is the whole Message.
const EventMessage = "message"

// topicRecap asks the node that is working on a run to send the text of its turn from the start.
func topicRecap(runID string) string { return "assistant.recap." + runID }

// Follow sends a message that the user owns, and again whenever it changes, until it
// has ended. In between come the text of the turn being written, always from its
// start, and the progress of page flows.
func (s *Service) Follow(ctx context.Context, id string, send func([]runs.Event) error) error {
	run, err := s.Runs.Summary(ctx, id)
	if err != nil {
		return err
	}
	f := follower{Service: s, ctx: ctx, run: run, written: map[string]int{}}
	return s.Runs.Follow(ctx, id, run.LastEventID-1, func(events []runs.Event) error {
		var shown []runs.Event
		for _, event := range events {
			if ok, err := f.translate(&event); err != nil {
				return err
			} else if ok {
				shown = append(shown, event)
			}
		}
		return send(shown)
	})
}

type follower struct {
	*Service
	ctx      context.Context
	run      runs.Record
	revision int64
	written  map[string]int // bytes sent of each turn
}

// translate makes a run's event into one for the person, or reports that it is not for them.
func (f *follower) translate(event *runs.Event) (bool, error) {
	switch {
	case event.Type == agents.EventToken:
		return f.run.FlowID == FlowID && event.RunID == f.run.ID && f.continues(*event), nil
	case event.ID <= f.revision:
		return event.Type == pagestep.EventProgress, nil
	case f.revision == 0: // the subscription stands by now, so the recap cannot be missed
		f.Bus.Publish(topicRecap(f.run.ID), nil)
	}
	message, err := f.message(f.ctx, f.run.ID)
	if err != nil {
		return false, err
	}
	f.revision = message.Revision
	*event = runs.Event{RunID: f.run.ID, Type: EventMessage, At: event.At}
	event.Value, err = json.Marshal(message)
	return true, err
}

// continues reports whether a piece of text starts its turn over, or follows on from what was sent.
func (f *follower) continues(token runs.Event) bool {
	offset := int(gjson.GetBytes(token.Data, "offset").Int())
	if offset != 0 && offset != f.written[token.Step] {
		return false
	}
	f.written[token.Step] = offset + len(gjson.GetBytes(token.Data, "text").Str)
	return true
}
