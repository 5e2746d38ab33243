package runs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"
	"unicode/utf8"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Request asks for a run of a snapshot's root flow.
type Request struct {
	Snapshot *flows.Snapshot
	// Input is an empty object by default.
	Input json.RawMessage
	// Subject is whom the run works for. A page or agent token's own always applies.
	Subject auth.Subject
	// Tab is the browser tab that started the run, if one did.
	Tab string
	// IdempotencyKey makes a repeat by the same principal return the first run.
	IdempotencyKey string
	// Also stores more in the transaction that creates the run. It may be called more
	// than once, and only the last call counts.
	Also func(tx *store.Tx, runID string) error
}

// errRepeated undoes a start whose idempotency key another has just used.
var errRepeated = errors.New("the request is a repeat")

// Start returns once the run is on disk. From then on it will be finished, also
// after a crash. It is recorded as started by the context's principal.
func (e *Engine) Start(ctx context.Context, request Request) (Record, error) {
	principal := auth.From(ctx)
	if principal.Scoped() {
		request.Subject = principal.Subject
	}
	if len(request.Input) == 0 {
		request.Input = json.RawMessage(`{}`)
	}
	if first, err := e.repeatOf(ctx, request); !errors.Is(err, store.ErrNoRows) {
		return first, err
	}
	input, err := checkInput(request.Snapshot.Root, request.Input)
	if err != nil {
		return Record{}, err
	}
	status, err := e.findRoom(ctx)
	if err != nil {
		return Record{}, err
	}
	a := &activation{id: store.NewID(), epoch: 1, snapshot: request.Snapshot, flow: request.Snapshot.Root, subject: request.Subject, tab: request.Tab}
	var history []Event
	err = e.db.WriteRepeatable(ctx, func(tx *store.Tx) (err error) {
		history, err = e.create(tx, a, status, input, request, principal.String())
		if err != nil {
			return err
		}
		return e.observeStart(ctx, tx, a.id)
	})
	if err != nil {
		if status == Running {
			e.dismiss()
		}
		if errors.Is(err, errRepeated) {
			return e.repeatOf(ctx, request)
		}
		return Record{}, err
	}
	run := Record{
		ID: a.id, FlowID: a.flow.ID, FlowVersion: a.flow.Version, FlowKind: a.flow.Definition.Kind, Status: status,
		Subject: a.subject, StartedBy: principal.String(), CreatedAt: history[0].At, LastEventID: int64(len(history)), snapshot: a.snapshot.Hash(),
	}
	if status == Running {
		a.summary, a.created = run, history
		e.launch(a)
	}
	run.Input = input
	return run, nil
}

func checkInput(flow *flows.Pinned, input json.RawMessage) (json.RawMessage, error) {
	if len(input) > MaxValueBytes {
		return nil, fault.New(fault.TooLarge, "the input is over the limit of %d MiB", MaxValueBytes>>20)
	}
	var fields fault.Fields
	encoded, err := encode(input)
	if err != nil {
		fields.Add("input", "%v", err)
	} else if !utf8.Valid(encoded) {
		fields.Add("input", "is not UTF-8; convert it before sending")
	} else {
		for _, problem := range flows.CheckValue(flow.Definition.InputSchema, encoded).Under("input") {
			fields.Add(problem.Path, "%s", problem.Message)
		}
	}
	return encoded, fields.Err("flow %q does not take this input", flow.ID)
}

// findRoom returns Running if a new run may work here at once, in which case it is
// admitted, and Pending if it must queue.
func (e *Engine) findRoom(ctx context.Context) (Status, error) {
	select {
	case e.slots <- struct{}{}:
		if e.admit() {
			return Running, nil
		}
	default:
	}
	var queued int
	err := e.db.Read(ctx).QueryRow(`SELECT COUNT(*) FROM (SELECT 1 FROM runs WHERE status = 'Pending' LIMIT $1) AS queued`, e.options.MaxPending).Scan(&queued)
	if err == nil && queued >= e.options.MaxPending {
		err = fault.New(fault.Overloaded, "%d runs are already queued; try again shortly", queued)
	}
	return Pending, err
}

// launch sets a run to work that was created under our lease, which saves a claim.
func (e *Engine) launch(a *activation) {
	e.activate(e.alive, a)
	go func() {
		defer e.dismiss()
		_ = a.begin() // a failure has ended its context
		a.execute(e.draining)
	}()
}

var (
	insertRequest = store.NewBulk(`INSERT INTO run_requests (key, fingerprint, run_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`)
	insertRecord  = store.NewBulk(`INSERT INTO runs (id, root_id, parent_id, parent_step, flow_id, flow_version, flow_kind, snapshot,
			app, tenant, user_id, tab, started_by, status, epoch, last_event, worked, due_at, created_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, 1, $15, 0, $16, $17)`)
)

func (e *Engine) create(tx *store.Tx, a *activation, status Status, input json.RawMessage, request Request, by string) ([]Event, error) {
	if request.IdempotencyKey != "" {
		added, err := insertRequest.Likely(tx, digest(by, request.IdempotencyKey), request.fingerprint(), a.id)
		if added == 0 {
			return nil, cmp.Or(err, errRepeated)
		}
	}
	due := store.Now()
	if status == Running {
		due = due.Add(e.options.Lease)
	} else {
		e.dispatcher.enqueue(tx, a.id, due)
	}
	if err := e.snapshots.write(tx, a.snapshot); err != nil {
		return nil, err
	}
	history, err := e.insertRun(tx, a, status, due, input, by)
	if err == nil && request.Also != nil {
		err = request.Also(tx, a.id)
	}
	return history, err
}

func (e *Engine) insertRun(tx *store.Tx, a *activation, status Status, due time.Time, input json.RawMessage, by string) ([]Event, error) {
	history := []Event{newEvent(RunCreated, "", nil, input)}
	if status == Running {
		history = append(history, newEvent(RunStarted, "", nil, nil))
	}
	parentID := ""
	if a.parent != nil {
		parentID = a.parent.id
	}
	err := insertRecord.Send(tx, a.id, a.root().id, parentID, a.parentStep, a.flow.ID, a.flow.Version, string(a.flow.Definition.Kind), a.snapshot.Hash(),
		a.subject.App, a.subject.Tenant, a.subject.User, a.tab, by, string(status), len(history), due, history[0].At)
	if err != nil {
		return nil, err
	}
	return history, e.insertEvents(tx, a.id, 0, history)
}

// repeatOf returns the run that the request's idempotency key started, or ErrNoRows.
func (e *Engine) repeatOf(ctx context.Context, request Request) (Record, error) {
	if request.IdempotencyKey == "" {
		return Record{}, store.ErrNoRows
	}
	var fingerprint, id string
	err := e.db.Read(ctx).QueryRow(`SELECT fingerprint, run_id FROM run_requests WHERE key = $1`,
		digest(auth.From(ctx).String(), request.IdempotencyKey)).Scan(&fingerprint, &id)
	if err != nil {
		return Record{}, err
	}
	if fingerprint != request.fingerprint() {
		return Record{}, fault.New(fault.Invalid, "this Idempotency-Key started run %s, with another flow, input or subject; use a new key", id)
	}
	return e.Get(ctx, id)
}

// fingerprint leaves out the version, which may be activated between a request and its repeat.
func (r Request) fingerprint() string {
	input := r.Input
	if json.Valid(input) {
		input = flows.Canonical(input)
	}
	return digest(r.Snapshot.Root.ID, r.Subject.String(), string(input))
}
