package triggers

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

const (
	// lateness is how long after its time an occurrence counts as missed.
	lateness = time.Minute
	dueBatch = 200
)

// errTaken undoes an occurrence that another node has started, or whose trigger has just changed.
var errTaken = errors.New("the occurrence is no longer due")

// StartDue starts one run for each trigger that is due at now, however many of its
// occurrences have passed. One that meets a full queue or an outage stays due.
func (s *Service) StartDue(ctx context.Context, now time.Time) error {
	for {
		due, err := store.All(s.DB.Read(ctx), s.scan, selectTriggers+`WHERE s.due_at <= $1 ORDER BY s.due_at LIMIT $2`, now, dueBatch)
		errs := make([]error, len(due))
		var starts sync.WaitGroup
		for i, t := range due {
			starts.Go(func() {
				if err := s.occur(ctx, t, now); !errors.Is(err, errTaken) {
					errs[i] = err
				}
			})
		}
		starts.Wait()
		if err = cmp.Or(err, cmp.Or(errs...)); err != nil || len(due) < dueBatch {
			return err
		}
	}
}

func (s *Service) occur(ctx context.Context, t Trigger, now time.Time) error {
	next, err := t.next(t.NextAt, now)
	advance := func(tx *store.Tx, runID, note string) error {
		moved, err := tx.Exec(`UPDATE trigger_states SET due_at = $4, last_at = $5, last_note = $7,
			last_run_id = COALESCE(NULLIF($6, ''), last_run_id) WHERE name = $1 AND revision = $2 AND due_at = $3`, t.Name, t.revision, t.NextAt, next, now, runID, note)
		if moved == 0 {
			return cmp.Or(err, errTaken)
		}
		return nil
	}
	if err == nil {
		err = t.refuseLate(now)
	}
	if err == nil {
		started := func(tx *store.Tx, runID string) error { return advance(tx, runID, "") }
		_, err = s.start(asTrigger(ctx, t.Name), t.TriggerSpec, runs.Request{Input: t.Input, Also: t.unlessOverlapping(started)})
	}
	if !permanent(err) {
		return err
	}
	if err := s.DB.Write(ctx, func(tx *store.Tx) error { return advance(tx, "", err.Error()) }); err != nil {
		return err
	}
	s.Log.Warn("a trigger started no run", "trigger", t.Name, "reason", err)
	return nil
}

func (t Trigger) refuseLate(now time.Time) error {
	if t.Missed == skip && now.Sub(t.NextAt) > lateness {
		if recent, err := t.next(t.NextAt, now.Add(-lateness)); err != nil || recent.After(now) {
			return cmp.Or[error](err, fault.New(fault.Conflict, "skipped: it was due at %s, and could not start then", t.NextAt.UTC().Format(time.RFC3339)))
		}
	}
	return nil
}

// unlessOverlapping looks in the run's own transaction, so that two starts cannot both pass.
func (t Trigger) unlessOverlapping(note func(*store.Tx, string) error) func(*store.Tx, string) error {
	if t.Overlap != skip {
		return note
	}
	return func(tx *store.Tx, runID string) error {
		var last string
		err := tx.QueryRow(`SELECT r.id FROM trigger_states s JOIN runs r ON r.id = s.last_run_id WHERE s.name = $1 AND r.ended_at IS NULL`, t.Name).Scan(&last)
		if errors.Is(err, store.ErrNoRows) {
			return note(tx, runID)
		}
		return cmp.Or[error](err, fault.New(fault.Conflict, "skipped: run %s had not ended, and overlap is skip", last))
	}
}

// permanent reports whether trying the same occurrence again would be of no use.
func permanent(err error) bool {
	return fault.Is(err, fault.NotFound) || fault.Is(err, fault.Conflict) || fault.Is(err, fault.Invalid) || fault.Is(err, fault.TooLarge)
}

func asTrigger(ctx context.Context, name string) context.Context {
	return auth.With(ctx, auth.Principal{Name: "trigger:" + name, Kind: auth.KindAPI, Role: auth.Operator})
}

func (s *Service) start(ctx context.Context, spec TriggerSpec, request runs.Request) (_ runs.Record, err error) {
	if request.Snapshot, err = s.Catalog.Pin(ctx, spec.Flow); err != nil {
		return runs.Record{}, err
	}
	if spec.Subject != nil {
		request.Subject = *spec.Subject
	}
	return s.Runs.Start(ctx, request)
}

// noteRun makes a run its trigger's last one.
func noteRun(name string) func(*store.Tx, string) error {
	return func(tx *store.Tx, runID string) error {
		_, err := tx.Exec(`UPDATE trigger_states SET last_at = $2, last_run_id = $3, last_note = '' WHERE name = $1`, name, store.Now(), runID)
		return err
	}
}

// RunNow starts a scheduled trigger's run in the caller's name, and leaves its schedule as it is.
func (s *Service) RunNow(ctx context.Context, name, idempotencyKey string) (runs.Record, error) {
	t, err := s.Get(ctx, name)
	if err != nil {
		return runs.Record{}, err
	} else if t.Type == Webhook {
		return runs.Record{}, fault.New(fault.Conflict, "trigger %q takes its input from a webhook; post one, or start flow %q itself", name, t.Flow.FlowID)
	}
	return s.start(ctx, t.TriggerSpec, runs.Request{Input: t.Input, IdempotencyKey: idempotencyKey, Also: t.unlessOverlapping(noteRun(name))})
}
