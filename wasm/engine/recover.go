package engine

import (
	"encoding/json"
	"strings"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

const (
	// arrivalTimeout is how long after a step navigated its flow still goes on by itself.
	arrivalTimeout = minute
	// callLife is how long a callId is remembered.
	callLife = 7 * day
)

// findUnfinished lists the account's handles, and queues each run that has no
// receipt yet. A run whose tab is still alive holds its lock, and is left alone.
func (t *task) findUnfinished(a *account) {
	prefix := a.key("run/")
	byRun := map[string][]bridge.Entry{}
	for _, stored := range t.stored(bridge.Range{Prefix: prefix}) {
		runID, _, _ := strings.Cut(strings.TrimPrefix(stored.Key, prefix), "/")
		byRun[runID] = append(byRun[runID], stored)
	}
	for _, runID := range page.SortedKeys(byRun) {
		switch h := replay(runID, byRun[runID], t.now); {
		case h == nil:
		case h.last.Parked:
			t.addHandle(a, handle{runID: runID, flow: h.Action, risk: h.root.Kind, expires: h.last.At + handleLife})
		case !t.isArriving(h) || h.Tab == t.setup.Session.Tab:
			c := &call{revive: runID, account: a, callID: h.CallID, fingerprint: h.Fingerprint, progress: true}
			next := min(1, len(t.queue)) // after the call that is running
			t.queue = append(append(t.queue[:next:next], c), t.queue[next:]...)
			if !t.continues(h) {
				a.recovering++
			}
		}
	}
}

// isArriving reports whether the run has just navigated, and expects a new document.
func (e *Engine) isArriving(h *history) bool {
	return h.last.Departing != nil && e.now < h.last.At+arrivalTimeout
}

// continues reports whether this document is the one that the run navigated to.
func (e *Engine) continues(h *history) bool {
	return e.isArriving(h) && e.setup.Navigated && h.Tab == e.setup.Session.Tab
}

// recover takes over a run whose document has gone. It goes on if it navigated
// here on purpose. Otherwise nothing runs, and it gets its receipt.
func (o *operation) recover(runID string) {
	h := o.load(runID)
	counted := h == nil || !o.continues(h)
	deadline := o.now
	if h != nil && h.Tab == o.setup.Session.Tab {
		deadline += second // the last document's lock may outlive it by a moment
	}
	if h != nil && o.lock(runID, deadline) {
		o.takeOver(o.load(runID))
	}
	if counted && o.owner.recovering > 0 {
		o.owner.recovering--
	}
	if !o.answered && (len(o.tickets) > 0 || o.forServer) && !o.recall() {
		o.finish(fail(page.Interrupted, "its record is gone from the browser's storage"))
	}
}

func (o *operation) takeOver(h *history) {
	if h == nil || h.last.Parked {
		return
	}
	o.run, o.id, o.started, o.approvals = h.run, h.Receipt, h.Started, h.last.Approvals
	o.via, o.resumed, o.claimed, o.touched = h.Via, h.Resumed, h.CallID != "", true
	o.tickets, o.startRoute = append(o.tickets, h.Tickets...), h.Route
	if o.continues(h) {
		o.root.current().Ms = o.since(h.last.At)
		f := o.observe(func() *failure { return o.perform(o.root) })
		o.changes.Page.Route = &page.Change{Old: h.Route, New: o.vault.route(o.world.place.Route)}
		o.finish(f)
		return
	}
	f := fail(page.Interrupted, "the page was closed, reloaded or restarted while it ran")
	f.step = o.root.current()
	for s := f.step; s != nil; s = s.parent {
		s.Status = page.Failed
	}
	o.ended = h.last.At
	o.finish(f)
}

// A storedCall remembers a callId: first the run that took it, then its receipt.
type storedCall struct {
	Fingerprint string          `json:"fingerprint"`
	Run         string          `json:"run,omitempty"`
	Receipt     json.RawMessage `json:"receipt,omitempty"`
}

func (o *operation) callEntry(stored storedCall) bridge.Entry {
	stored.Fingerprint = o.fingerprint
	return bridge.Entry{Key: o.owner.key("call/" + o.callID), Value: encode(stored), Expires: o.now + callLife}
}

// recall answers a call whose callId has been used, in any tab or document, and
// reports whether it did. Otherwise the callId is now this operation's.
func (o *operation) recall() bool {
	o.awaitAccount()
	key := o.owner.key("call/" + o.callID)
	if !o.lock(key, never) {
		o.finish(cancelled())
		return true
	}
	var stored storedCall
	var unreadable error
	read := func() bool {
		var entries []bridge.Entry
		unreadable = o.ask(bridge.Load, bridge.Range{Keys: []string{key}}, &entries)
		return len(entries) == 1 && json.Unmarshal(entries[0].Value, &stored) == nil
	}
	if found := read(); unreadable != nil {
		o.finish(fail(page.RuntimeUnavailable, "the browser's storage could not say whether this callId was used before (%v)", unreadable))
		return true
	} else if !found {
		o.claimed = true
		return false
	}
	if stored.Fingerprint == o.fingerprint && stored.Receipt == nil && o.lock(stored.Run, never) {
		if h := o.load(stored.Run); h != nil && (!o.isArriving(h) || h.Tab == o.setup.Session.Tab) {
			o.takeOver(h)
		}
		read()
	}
	switch {
	case o.answered:
	case stored.Fingerprint != o.fingerprint:
		o.finish(callIDReused())
	case stored.Receipt != nil:
		o.deliver(stored.Receipt, true)
	default:
		o.root.Effect = page.Unknown
		o.finish(fail(page.Interrupted, "a call with this callId began earlier, and its outcome is not known here"))
	}
	return true
}
