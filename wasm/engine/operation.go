package engine

import (
	"cmp"
	"slices"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// An operation takes one call from its turn in the queue to its receipt.
type operation struct {
	*task
	*call
	*run
	// owner is the call's account, which outlives a change of user.
	owner *account

	id      string
	started float64
	// ended is set for an operation that stopped before this document began.
	ended     float64
	approvals []page.Approval
	notes     []string
	data      []byte
	changes   page.Changes
	// startRoute is where the page was when it began, perhaps some documents ago.
	startRoute string
	// resumed is set when it continues a handle.
	resumed bool
	// settled is whether the page has been idle since it was last touched.
	settled bool
	// pageLeaving is set when the browser began to load another document during the last step.
	pageLeaving bool
	// reachedIn is the turn in which the step's target was last seen within reach.
	reachedIn int
	// lastValue is what the last step left in a control, if it set one.
	lastValue *setValue
	// given holds the secrets that the person typed in for this operation.
	given []string
	// claimed is set once the callId is this operation's to answer.
	claimed bool
	locks   []string
	// pending are the writes that were asked for and not yet awaited.
	pending []*request
}

func (t *task) newOperation(c *call) *operation {
	o := &operation{task: t, call: c, owner: c.account, id: page.NewReceiptID(int64(t.now)), started: t.now}
	o.run = newRun(newID("run"), c.Action, c.Args)
	o.changes.State = map[string]page.Change{}
	o.conceal(t.called(c), c.Args)
	return o
}

func (o *operation) carryOut() {
	defer o.unlock()
	switch {
	case o.revive != "":
		o.recover(o.revive)
	case o.callID != "" && o.recall():
	case o.Action == page.ResumeAction:
		o.finish(o.observe(o.resume))
	default:
		o.finish(o.observe(func() *failure { return o.perform(o.root) }))
	}
}

// observe runs work on the page, and notes what is different afterwards.
func (o *operation) observe(work func() *failure) *failure {
	o.see(bridge.Begin)
	o.startRoute = cmp.Or(o.startRoute, o.vault.route(o.world.place.Route))
	o.world.watch()
	o.registry.watch()
	o.running = o
	f := work()
	o.running = nil
	sight := o.see(bridge.Look)
	if f != nil && o.touched {
		o.markFailure(sight)
	}
	o.changes = o.summarize(sight)
	o.tell(bridge.End, nil)
	return f
}

// see brings the world and the vault up to date.
func (t *task) see(op bridge.Op) (sight bridge.Sight) {
	if err := t.ask(op, nil, &sight); err != nil {
		t.warn("the page could not be read: " + err.Error())
	}
	for _, secret := range sight.Secrets {
		t.vault.keep(secret)
	}
	return sight
}

// await makes a request that ends at the deadline, or when the call is cancelled.
func (o *operation) await(op bridge.Op, with any, deadline float64, reply any) error {
	if o.cancelled {
		return errCancelled
	}
	r := o.request(op, with)
	over := func() bool { return r.answered || o.cancelled }
	if o.journal.ahead != nil && !o.wait(min(deadline, o.journal.aheadUntil), over) {
		o.checkpoint()
	}
	return o.collect(r, deadline, &o.cancelled, reply)
}

// consult calls a function of the app's, which should answer promptly.
func (o *operation) consult(op bridge.Op, with, reply any) error {
	return o.await(op, with, o.now+hostTimeout, reply)
}

// lock takes a lock for the rest of the operation, waiting for it until the deadline.
func (o *operation) lock(name string, deadline float64) bool {
	if slices.Contains(o.locks, name) {
		return true
	}
	var held bool
	claim := bridge.Claim{Name: name, Wait: deadline > o.now}
	if o.await(bridge.Lock, claim, max(deadline, o.now+second), &held) == nil && held {
		o.locks = append(o.locks, name)
	}
	return held
}

func (o *operation) unlock() {
	for _, name := range o.locks {
		o.tell(bridge.Unlock, name)
	}
}

func (o *operation) note(text string) {
	if len(o.notes) == 0 || o.notes[len(o.notes)-1] != text {
		o.notes = append(o.notes, text)
	}
}
