package runs

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"sync"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/bus"
)

const (
	// recheck is how often a listener looks at the tables without being told to.
	recheck = 10 * time.Second
	// A follower reads so many stored events at a time, or stops with the one that passes so many bytes.
	replayBatch, replayBytes = 256, 1 << 20
	// maxBacklogBytes bounds the live events that wait for one follower.
	maxBacklogBytes = 1 << 20
)

// ErrTooSlow ends a follower that has fallen behind. It may follow again from the
// last id that it got, and misses only live events.
var ErrTooSlow = errors.New("the reader is too slow")

// History returns up to limit stored events that follow the given id.
func (e *Engine) History(ctx context.Context, id string, after int64, limit int) ([]Event, error) {
	if _, err := e.Summary(ctx, id); err != nil {
		return nil, err
	}
	return readEvents(e.db.Read(ctx), id, after, after+int64(pageSize(limit)))
}

// Follow sends the stored events that follow the given id, and then stored and live
// ones as they come, until the run has ended or the engine closes. In a quiet spell
// it sends none, so that the caller can keep its connection alive. No run ever
// waits for send.
func (e *Engine) Follow(ctx context.Context, id string, after int64, send func([]Event) error) error {
	queue := &backlog{ready: make(chan struct{}, 1)}
	defer e.bus.Subscribe(topicEvents(id), queue.add)()
	missed, cancel := bus.Signal(e.bus, bus.Missed)
	defer cancel()
	f := follower{engine: e, ctx: ctx, id: id, cursor: after, batch: replayBatch, send: send}
	err := f.catchUp()
	for err == nil && !f.ended {
		select {
		case <-queue.ready:
			err = f.deliver(queue)
		case <-missed:
			err = f.catchUp()
		case <-time.After(recheck):
			err = errors.Join(send(nil), f.catchUp())
		case <-e.draining.Done():
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}

type follower struct {
	engine *Engine
	ctx    context.Context
	id     string
	cursor int64
	batch  int64 // how many events to ask for; PostgreSQL sends them all, even if fewer are read
	ended  bool
	send   func([]Event) error
}

// catchUp sends all that is stored, and learns whether more can come.
func (f *follower) catchUp() error {
	run, err := f.engine.Summary(f.ctx, f.id)
	if err != nil {
		return err
	}
	f.cursor = min(f.cursor, run.LastEventID)
	err = f.replay(run.LastEventID)
	f.ended = run.Status.Ended()
	return err
}

func (f *follower) replay(upTo int64) error {
	for f.cursor < upTo {
		events, err := f.read(min(upTo, f.cursor+f.batch))
		if err != nil {
			return err
		}
		f.ended = len(events) > 0 && events[len(events)-1].Ends()
		if err := f.send(events); err != nil {
			return err
		}
	}
	return nil
}

var errBatchFull = errors.New("the batch is full")

// read moves the cursor over one batch.
func (f *follower) read(upTo int64) (events []Event, _ error) {
	size := 0
	err := eachEvent(f.engine.db.Read(f.ctx), f.id, f.cursor, upTo, func(event Event) error {
		if events, size = append(events, event), size+len(event.Data)+len(event.Value); size > replayBytes {
			return errBatchFull
		}
		return nil
	})
	if errors.Is(err, errBatchFull) {
		f.cursor, f.batch = events[len(events)-1].ID, int64(len(events))
		return events, nil
	}
	f.cursor, f.batch = upTo, min(2*f.batch, replayBatch)
	return events, err
}

// deliver sends what has been published, in that order.
func (f *follower) deliver(queue *backlog) error {
	messages, err := queue.take()
	for _, message := range messages {
		if err != nil {
			break
		}
		if isLive(message) {
			var event Event
			if err = json.Unmarshal(message, &event); err == nil {
				err = f.send([]Event{event})
			}
		} else if newest, notID := strconv.ParseInt(string(message), 10, 64); notID == nil {
			err = f.replay(newest)
		}
	}
	return err
}

func isLive(message []byte) bool { return len(message) > 0 && message[0] == '{' }

// A backlog holds a follower's messages. Stored events take no room in it, since
// the id of the newest stands for them all.
type backlog struct {
	ready chan struct{}

	mu       sync.Mutex
	messages [][]byte
	bytes    int
}

func (b *backlog) add(message []byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if last := len(b.messages) - 1; last >= 0 && !isLive(message) && !isLive(b.messages[last]) {
		b.messages[last] = message
	} else if b.bytes += len(message); b.bytes <= maxBacklogBytes {
		b.messages = append(b.messages, message)
	}
	bus.Nudge(b.ready)
}

func (b *backlog) take() ([][]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.bytes > maxBacklogBytes {
		return nil, ErrTooSlow
	}
	messages := b.messages
	b.messages, b.bytes = nil, 0
	return messages, nil
}
