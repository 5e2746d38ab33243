package engine

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

const (
	// maxQueued bounds the calls that wait for their turn.
	maxQueued = 1000
	viaServer = "server"
)

// A call is a wish to run something, with everyone who waits for its receipt.
type call struct {
	wire.Request
	callID, via string
	// account is the one that was open when the call was made.
	account *account
	// fingerprint tells a repeat from another call under the same callID.
	fingerprint string
	// refusal is set for a call that is wrong before anything is looked up.
	refusal *failure
	// revive names a run that an earlier document left unfinished.
	revive string

	tickets   []string
	forServer bool
	progress  bool
	cancelled bool
	answered  bool
}

func (c *call) hasTicket(ticket string) bool { return slices.Contains(c.tickets, ticket) }

// execute takes a call from the page.
func (e *Engine) execute(ticket string, from *bridge.Call) {
	if from == nil {
		from = &bridge.Call{}
	}
	c := &call{callID: from.CallID, via: from.Via, tickets: []string{ticket}, progress: from.Progress}
	c.Action = from.Action
	switch {
	case from.Unreadable != "":
		c.refusal = fail(page.InvalidParams, "the arguments must be JSON values: %s", from.Unreadable)
	case len(from.Args) > page.MaxArgsBytes:
		c.refusal = argsTooLarge(len(from.Args))
	case from.Args != nil && json.Unmarshal(from.Args, &c.Args) != nil:
		c.refusal = fail(page.InvalidParams, "the arguments must be an object, such as { orderId: … }")
	}
	e.submit(c)
}

func argsTooLarge(size int) *failure {
	return fail(page.LimitExceeded, "the arguments take %d bytes, and the limit is %d", size, page.MaxArgsBytes)
}

// submit queues a call, or joins it to the same one in the queue.
func (e *Engine) submit(c *call) {
	c.account = e.account
	if c.callID != "" || c.Action == page.ResumeAction {
		c.fingerprint = digest(encode([]any{c.Action, e.withoutSecrets(c)}))
	}
	switch twin := e.twinOf(c); {
	case c.refusal != nil:
	case len(c.callID) > page.MaxIDLength:
		c.refusal = fail(page.LimitExceeded, "callId is longer than %d bytes", page.MaxIDLength)
	case twin != nil && twin.fingerprint != c.fingerprint:
		c.refusal = callIDReused()
	case twin != nil:
		twin.tickets = append(twin.tickets, c.tickets...)
		twin.forServer = twin.forServer || c.forServer
		twin.progress = twin.progress || c.progress
		return
	case len(e.queue) >= maxQueued:
		c.refusal = fail(page.LimitExceeded, "%d calls are already waiting for this page; try again when they have finished", maxQueued)
	default:
		e.queue = append(e.queue, c)
		return
	}
	e.refuse(c)
}

// twinOf returns the waiting call with the same callId. Two resumes of one handle
// are twins too.
func (e *Engine) twinOf(c *call) *call {
	if c.fingerprint == "" {
		return nil
	}
	for _, other := range e.queue {
		if !other.answered && other.account == c.account && other.callID == c.callID && (c.callID != "" || other.fingerprint == c.fingerprint) {
			return other
		}
	}
	return nil
}

func callIDReused() *failure {
	return fail(page.InvalidParams, "this callId was already used for another action or other arguments; give each call its own")
}

// withoutSecrets returns the arguments that may be hashed and stored.
func (e *Engine) withoutSecrets(c *call) map[string]any {
	args := map[string]any{}
	maps.Copy(args, c.Args)
	for _, name := range secretNames(e.called(c)) {
		delete(args, name)
	}
	return args
}

// cancel stops the chosen calls. One that is still queued is answered at once.
func (e *Engine) cancel(chosen func(*call) bool) {
	for i := len(e.queue) - 1; i >= 0; i-- {
		c := e.queue[i]
		if !chosen(c) {
			continue
		}
		if c.cancelled = true; i > 0 && c.revive == "" {
			e.queue = slices.Delete(e.queue, i, i+1)
			c.refusal = fail(page.Cancelled, "it was cancelled before it started")
			e.refuse(c)
		}
	}
}

// refuse answers a call that never gets its turn.
func (e *Engine) refuse(c *call) {
	e.spawn(func(t *task) {
		o := t.newOperation(c)
		o.finish(c.refusal)
	})
}

// work runs the calls one at a time, in order.
func (t *task) work() {
	for {
		t.wait(never, func() bool { return len(t.queue) > 0 })
		t.newOperation(t.queue[0]).carryOut()
		t.queue = slices.Delete(t.queue, 0, 1)
	}
}
