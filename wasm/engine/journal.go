package engine

import (
	"fmt"
	"slices"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

const (
	// journalFormat is written with each run. A later release must read every earlier one.
	journalFormat = 1
	// handleLife is how long a failed flow can be resumed.
	handleLife = day
	// journalLife is how long an interrupted run waits for a document to report it.
	journalLife = 30 * day
	// aheadLife is how long the next steps are announced for, before that is taken back.
	aheadLife = 25.0
)

// The journal of a run is a list of entries under run/ID/. The first is whole,
// and each later one holds only what changed, so a long flow costs no more per step.
type journal struct {
	entries int
	changed []*step
	// described holds the steps whose flow is already stored.
	described map[*step]bool
	// stale asks for the next entry to replace all the others.
	stale bool
	// ahead is the last of the steps that the newest entry says may begin at any moment, until aheadUntil.
	ahead      *step
	aheadUntil float64
}

func (j *journal) touch(s *step) {
	if !slices.Contains(j.changed[max(0, len(j.changed)-1):], s) {
		j.changed = append(j.changed, s)
	}
}

type entry struct {
	Head  *head             `json:"head,omitempty"`
	Steps []storedStep      `json:"steps,omitempty"`
	Marks map[string]string `json:"marks,omitempty"`
	At    float64           `json:"at"`
	// Parked is set when the run has failed, and waits for a resume.
	Parked  bool `json:"parked,omitempty"`
	Private bool `json:"private,omitempty"`
	// SecretAt is when the run was first given a secret.
	SecretAt float64 `json:"secretAt,omitempty"`
	// Approvals are those of the operation so far.
	Approvals []page.Approval `json:"approvals,omitempty"`
	// Ahead is the path of the last step that may have begun without another entry.
	Ahead string `json:"ahead,omitempty"`
	// Departing is the action that is about to navigate.
	Departing *bridge.Declared `json:"departing,omitempty"`
}

// A head describes the call, and the operation that is working on it.
type head struct {
	Format      int            `json:"format"`
	Action      string         `json:"action"`
	Args        map[string]any `json:"args,omitempty"`
	Withheld    []string       `json:"withheld,omitempty"`
	Receipt     string         `json:"receipt"`
	Started     float64        `json:"started"`
	Route       string         `json:"route"`
	Tab         string         `json:"tab"`
	Tickets     []string       `json:"tickets,omitempty"`
	Via         string         `json:"via,omitempty"`
	CallID      string         `json:"callId,omitempty"`
	Fingerprint string         `json:"fingerprint,omitempty"`
	Resumed     bool           `json:"resumed,omitempty"`
}

type storedStep struct {
	Path string `json:"path"`
	state
	Flow   *bridge.Declared `json:"flow,omitempty"`
	Hosted bool             `json:"hosted,omitempty"`
}

// commit returns once a committed entry says that the step may have begun, or
// once storage has failed. Then the flow goes on, and its receipt says so.
//
// An entry also announces the steps that come next. When steps follow quickly,
// it has committed while the page settled, and nobody waits for storage.
func (o *operation) commit(s *step) {
	if o.journal.entries == 0 && !slices.Contains(o.locks, o.runID) {
		o.tell(bridge.Hold, o.runID) // first in line, as nobody else knows this run yet
		o.locks = append(o.locks, o.runID)
	}
	o.journal.touch(s)
	if !o.journal.announces(s) {
		o.append(s)
	}
	o.flush()
	if o.journal.ahead == s && s.next() != nil {
		o.append(s)
	}
}

func (j *journal) announces(s *step) bool {
	return j.ahead != nil && !j.stale && !s.Navigates && s.parent == j.ahead.parent && s.index <= j.ahead.index
}

// horizon returns the last step to announce with s. A crash must leave no more
// than two steps in doubt that may have changed something.
func (r *registry) horizon(s *step) *step {
	for writes := 0; s.next() != nil && !s.Navigates; s = s.next() {
		name, _ := page.SplitID(s.Action)
		if f := r.present(name); f == nil || f.latest.isFlow() || f.risk() != page.Read {
			writes++
		}
		if writes == 2 {
			break
		}
	}
	return s
}

// checkpoint saves the progress before a wait, and takes back the announcement
// of the next steps, so that a reload during the wait finds the journal exact.
func (o *operation) checkpoint() {
	if j := o.journal; j.entries > 0 && o.touched && (len(j.changed) > 0 || j.ahead != nil) {
		o.append(nil)
	}
}

func (o *operation) append(starting *step) {
	var batch bridge.Batch
	if o.journal.stale {
		batch.Clear, o.journal.entries = []string{o.runPrefix()}, 0
	}
	e := o.nextEntry()
	switch o.journal.ahead = nil; {
	case starting == nil:
	case starting.Navigates:
		e.Departing = o.registry.find(starting.Action).stored()
	case starting.next() != nil:
		o.journal.ahead, o.journal.aheadUntil = o.registry.horizon(starting), o.now+aheadLife
		e.Ahead = o.journal.ahead.path
	}
	batch.Put = []bridge.Entry{o.numbered(e, journalLife)}
	if e.Head != nil && o.claimed {
		batch.Put = append(batch.Put, o.callEntry(storedCall{Run: o.runID}))
	}
	o.pending = append(o.pending, o.request(bridge.Write, batch))
}

func (o *operation) flush() {
	for len(o.pending) > 0 {
		r := o.pending[0]
		o.pending = o.pending[1:]
		if err := o.collect(r, o.now+hostTimeout, nil, nil); err != nil {
			o.note(o.warnNotDurable(err))
		}
	}
}

func (o *operation) nextEntry() entry {
	j := &o.journal
	e := entry{At: o.now, Marks: o.marks.unsaved, Private: o.private, SecretAt: o.secretAt, Approvals: o.approvals}
	if j.entries == 0 {
		e.Head, e.Marks = o.head(), o.marks.all
		j.changed, j.described = slices.Collect(o.root.all()), map[*step]bool{}
	}
	for _, s := range j.changed {
		stored := storedStep{Path: s.path, state: s.state}
		if stored.Note = o.vault.text(s.Note); o.private || o.forgotSecret() {
			stored.Note = ""
		}
		if s.flow != nil && !j.described[s] {
			stored.Flow, stored.Hosted, j.described[s] = s.flow.stored(), s.flow.hosted, true
		}
		if s.Status != page.Pending || stored.Flow != nil {
			e.Steps = append(e.Steps, stored)
		}
	}
	j.changed, j.stale, o.marks.unsaved = nil, false, map[string]string{}
	return e
}

func (o *operation) head() *head {
	h := &head{
		Format: journalFormat, Action: o.root.Action, Args: map[string]any{}, Withheld: slices.Clone(o.withheld),
		Receipt: o.id, Started: o.started, Route: o.startRoute, Tab: o.setup.Session.Tab,
		Tickets: o.tickets, Via: o.via, CallID: o.callID, Fingerprint: o.fingerprint, Resumed: o.resumed,
	}
	for name, value := range o.root.Args {
		if o.vault.holdsSecret(value) || o.private && o.root.flow == nil { // only a flow is resumed
			h.Withheld = append(h.Withheld, name)
		} else {
			h.Args[name] = value
		}
	}
	return h
}

func (o *operation) numbered(e entry, life float64) bridge.Entry {
	o.journal.entries++
	key := fmt.Sprintf("%s%06d", o.runPrefix(), o.journal.entries)
	return bridge.Entry{Key: key, Value: encode(e), Expires: o.now + life}
}

func (o *operation) runPrefix() string { return o.owner.key("run/" + o.runID + "/") }

func (d *declaration) stored() *bridge.Declared {
	source := d.source
	source.IDs = []string{d.id}
	return &source
}
