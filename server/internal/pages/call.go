package pages

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/jsonread"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// The ways in which a tab fails to answer.
var (
	// ErrNotSent means that the request never left the server.
	ErrNotSent = fault.New(fault.Unavailable, "the tab is not connected")
	// ErrTabGone means that it was sent and its outcome is unknown. Sending the same
	// call to the same tab again is safe.
	ErrTabGone = fault.New(fault.Unavailable, "the tab went away before it answered")
)

const (
	describeTimeout = 30 * time.Second
	// storedCopyGrace is how long a call that has its result waits for the copy to
	// store, which a tab with a long backlog sends late.
	storedCopyGrace = 2 * time.Second
)

// Call asks a tab to run an action or flow.
type Call struct {
	// ID is the callId. The tab runs each once, however often it is sent.
	ID string
	// RunID, unless it is empty, is the run that the stored receipt will link to.
	RunID string
	wire.Request
}

// Call sends a call and returns its receipt, which is the stored one if the call
// has been answered before. OnStep, unless it is nil, runs on the caller's
// goroutine. Ending ctx only stops the waiting; [Hub.Cancel] stops the page.
func (h *Hub) Call(ctx context.Context, tab Tab, call Call, onStep func(page.Progress)) (page.Receipt, error) {
	if receipt, found, err := h.ReceiptOf(ctx, tab.Subject, call.ID); found || err != nil {
		return receipt, err
	}
	if call.RunID != "" {
		if err := h.config.Receipts.Expect(ctx, tab.Subject, call.ID, call.RunID); err != nil {
			return page.Receipt{}, err
		}
	}
	x, err := h.ask(tab, wire.Message{Type: wire.Call, ID: call.ID, Call: &call.Request})
	if err != nil {
		return page.Receipt{}, err
	}
	defer x.end()
	result, err := x.await(ctx, onStep)
	if err != nil {
		if receipt, found, _ := h.ReceiptOf(ctx, tab.Subject, call.ID); found {
			return receipt, nil
		}
		return page.Receipt{}, err
	}
	var receipt page.Receipt
	if err := jsonread.Decode(result.Receipt, &receipt); err != nil {
		return page.Receipt{}, fault.New(fault.Malformed, "the tab answered with a receipt that cannot be read: %v", err)
	}
	select {
	case <-x.stored:
	case <-x.gone:
	case <-ctx.Done():
	case <-time.After(storedCopyGrace):
	}
	return receipt, nil
}

// Cancel asks a tab to stop a call, which still ends with a receipt.
func (h *Hub) Cancel(tab Tab, callID string) {
	if tab, ok := h.directory.get(tab.Subject, tab.ID); ok {
		h.config.Bus.Publish(toTab(tab.Connection), encode(wire.Message{Type: wire.Cancel, ID: callID}))
	}
}

// ReceiptOf returns the stored receipt of one of a user's calls, if it has arrived.
func (h *Hub) ReceiptOf(ctx context.Context, user auth.Subject, callID string) (_ page.Receipt, found bool, _ error) {
	return h.config.Receipts.OfCall(ctx, user, callID)
}

// Describe asks a tab what it shows and offers at this moment.
func (h *Hub) Describe(ctx context.Context, tab Tab, query page.Query) (page.Description, error) {
	x, err := h.ask(tab, wire.Message{Type: wire.Describe, ID: store.NewID(), Query: &query})
	if err != nil {
		return page.Description{}, err
	}
	defer x.end()
	ctx, cancel := context.WithTimeoutCause(ctx, describeTimeout, ErrTabGone)
	defer cancel()
	result, err := x.await(ctx, nil)
	if err != nil {
		return page.Description{}, err
	} else if result.Description == nil {
		return page.Description{}, fault.New(fault.Malformed, "the tab answered without a description")
	}
	return *result.Description, nil
}

// exchange collects a tab's answers to one request.
type exchange struct {
	id           string
	steps        chan page.Progress
	result       chan wire.Message
	stored, gone chan struct{}
	markStored   func()
	markGone     func()
	end          func()
}

func (h *Hub) ask(tab Tab, request wire.Message) (*exchange, error) {
	frame, err := json.Marshal(request)
	if err != nil {
		return nil, err
	} else if len(frame) > wire.MaxFrameBytes {
		return nil, fault.New(fault.TooLarge, "the call is %d bytes, and a tab takes at most %d", len(frame), wire.MaxFrameBytes)
	}
	tab, connected := h.directory.get(tab.Subject, tab.ID)
	if !connected {
		return nil, ErrNotSent
	}
	x := &exchange{id: request.ID, steps: make(chan page.Progress, 64), result: make(chan wire.Message, 1), stored: make(chan struct{}), gone: make(chan struct{})}
	x.markStored, x.markGone = sync.OnceFunc(func() { close(x.stored) }), sync.OnceFunc(func() { close(x.gone) })
	unsubscribe, unwatch := h.config.Bus.Subscribe(fromTab(tab.Connection), x.hear), h.watchNode(tab.node, x.markGone)
	x.end = func() { unsubscribe(); unwatch() }
	// A socket that ended before the subscription would never say so.
	if now, _ := h.directory.get(tab.Subject, tab.ID); now.Connection != tab.Connection {
		x.end()
		return nil, ErrNotSent
	}
	h.config.Bus.Publish(toTab(tab.Connection), frame)
	return x, nil
}

// hear never blocks. Progress that a slow caller has no room for is dropped, as
// the receipt lists every step.
func (x *exchange) hear(frame []byte) {
	var m wire.Message
	switch {
	case len(frame) == 0:
		x.markGone()
	case json.Unmarshal(frame, &m) != nil || m.ID != x.id:
	case m.Type == wire.Ack:
		x.markStored()
	case m.Type == wire.Result:
		offer(x.result, m)
	case m.Step != nil:
		offer(x.steps, *m.Step)
	}
}

func offer[T any](c chan T, v T) {
	select {
	case c <- v:
	default:
	}
}

func (x *exchange) await(ctx context.Context, onStep func(page.Progress)) (wire.Message, error) {
	if onStep == nil {
		onStep = func(page.Progress) {}
	}
	for {
		select {
		case step := <-x.steps:
			onStep(step)
		case result := <-x.result:
			for len(x.steps) > 0 {
				onStep(<-x.steps)
			}
			return result, nil
		case <-x.gone:
			if len(x.result) == 0 {
				return wire.Message{}, ErrTabGone
			}
		case <-ctx.Done():
			return wire.Message{}, context.Cause(ctx)
		}
	}
}
