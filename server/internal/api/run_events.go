package api

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// eventWriteTimeout is how long a stream's reader may leave it blocked before being dropped.
const eventWriteTimeout = 30 * time.Second

func (h runRoutes) eventRoutes() {
	Route(h.API, Op{
		ID: "followRun", Method: http.MethodGet, Path: "/api/flowRuns/{runId}/events", Tag: runsTag, Summary: "Follow a run's events", Role: auth.Viewer, Stream: true,
		Description: "Server-sent events, each with one event as JSON in its data. The stream closes when the run has ended. " +
			"If it closes earlier, connect again with Last-Event-ID. Once nothing is left to send the answer is 204.",
		Adjust: func(op *huma.Operation) {
			h.eventStreamResponse(op)
			op.Responses["204"] = &huma.Response{Description: "The run has ended, and the reader has every event"}
		},
	}, h.follow)
	Route(h.API, Op{ID: "listRunEvents", Method: http.MethodGet, Path: "/api/flowRuns/{runId}/eventHistory", Tag: runsTag, Summary: "List a run's stored events, oldest first", Role: auth.Viewer}, h.history)
}

// EventCursor is embedded in the input of a route that gives events.
type EventCursor struct {
	AfterID int64 `query:"after" minimum:"0" maximum:"1000000000" doc:"Start after the event with this id."`
}

func (h runRoutes) follow(ctx context.Context, in *struct {
	RunPath
	EventCursor
	LastEventID int64 `header:"Last-Event-ID" minimum:"0" maximum:"1000000000"`
}) (*huma.StreamResponse, error) {
	run, err := h.engine.Summary(ctx, in.RunID)
	after := max(in.AfterID, in.LastEventID)
	return &huma.StreamResponse{Body: func(stream huma.Context) {
		if run.Status.Ended() && after >= run.LastEventID {
			stream.SetStatus(http.StatusNoContent) // which tells an EventSource not to connect again
			return
		}
		h.streamEvents(stream, in.RunID, func(send func([]runs.Event) error) error { return h.engine.Follow(ctx, in.RunID, after, send) })
	}}, err
}

// eventStreamResponse documents the answer of a route that calls streamEvents.
func (a *API) eventStreamResponse(op *huma.Operation) {
	schema := a.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[runs.Event](), true, "")
	op.Responses["200"] = &huma.Response{Description: "The stream", Content: map[string]*huma.MediaType{"text/event-stream": {Schema: schema}}}
}

// streamEvents answers with what follow sends, as server-sent events.
func (a *API) streamEvents(stream huma.Context, runID string, follow func(send func([]runs.Event) error) error) {
	stream.SetHeader("Content-Type", "text/event-stream")
	stream.SetHeader("X-Accel-Buffering", "no")
	stream.SetStatus(http.StatusOK)
	_, w := humago.Unwrap(stream)
	send := func(events []runs.Event) error { return writeEvents(w, events) }
	if send(nil) == nil {
		// Whatever ends the stream, the reader's remedy is to connect again.
		a.Log.Debug("an event stream ended", "run", runID, "error", follow(send))
	}
}

// eventJSON gives what encoding/json would, and passes a large value on several times faster.
var eventJSON = jsonv1.DefaultOptionsV1()

// writeEvents sends events, or a comment that keeps the connection open if there are none.
func writeEvents(w http.ResponseWriter, events []runs.Event) error {
	var frames bytes.Buffer
	for _, event := range events {
		if event.ID > 0 {
			fmt.Fprintf(&frames, "id: %d\n", event.ID)
		}
		frames.WriteString("data: ")
		if err := json.MarshalWrite(&frames, event, eventJSON); err != nil {
			return err
		}
		frames.WriteString("\n\n")
	}
	if len(events) == 0 {
		frames.WriteString(":\n\n")
	}
	control := http.NewResponseController(w)
	if err := control.SetWriteDeadline(time.Now().Add(eventWriteTimeout)); err != nil {
		return err
	}
	if _, err := frames.WriteTo(w); err != nil {
		return err
	}
	return control.Flush()
}

func (h runRoutes) history(ctx context.Context, in *struct {
	RunPath
	EventCursor
	Paging
}) (*JSON[List[runs.Event]], error) {
	return sizedList(in.Paging, func(event runs.Event) string { return strconv.FormatInt(event.ID, 10) }, func(after string, limit int) ([]runs.Event, error) {
		id, err := Paging{after: after}.AfterInt()
		if err != nil {
			return nil, err
		}
		return h.engine.History(ctx, in.RunID, max(id, in.AfterID), limit)
	})
}
