package runs

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/store"
)

// resume claims a root that is due, once there is room for it, and sets it to
// work. It does nothing to a run that is not due.
func (e *Engine) resume(ctx context.Context, id string) error {
	select {
	case e.slots <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	if !e.admit() {
		return store.ErrClosed
	}
	var a *activation
	var hash string
	err := e.db.WriteRepeatable(ctx, func(tx *store.Tx) (err error) {
		a, hash, err = e.claim(tx, id)
		return err
	})
	if err == nil && a != nil {
		a.snapshot, err = e.snapshots.read(e.db.Read(ctx), hash)
	}
	if err != nil || a == nil {
		e.dismiss()
		return err
	}
	a.flow = a.snapshot.Root
	go func() {
		defer e.dismiss()
		e.load(e.alive, e.draining, a)
	}()
	return nil
}

// load fills a claimed run's journal and executes it.
func (e *Engine) load(ctx, stop context.Context, a *activation) outcome {
	e.activate(ctx, a)
	if a.begin() != nil {
		a.close()
		return outcome{}
	}
	return a.execute(stop)
}

// claim takes the lease of a root that is due. From then on its last holder can
// write to no run of the tree.
func (e *Engine) claim(tx *store.Tx, id string) (a *activation, snapshot string, err error) {
	if held := e.activation(id); held != nil && held.ctx.Err() == nil {
		if ours, err := e.renew(tx, held); ours || err != nil {
			return nil, "", err // the renewal was only late
		}
	}
	a = &activation{id: id}
	now := store.Now()
	err = tx.QueryRow(`UPDATE runs SET due_at = $3 WHERE id = $1 AND due_at <= $2 RETURNING snapshot, app, tenant, user_id, tab`,
		id, now, now.Add(e.options.Lease)).Scan(&snapshot, &a.subject.App, &a.subject.Tenant, &a.subject.User, &a.tab)
	if errors.Is(err, store.ErrNoRows) {
		return nil, "", nil
	} else if err != nil {
		return nil, "", err
	}
	if err := tx.Send(`UPDATE runs SET status = 'Pending' WHERE root_id = $1 AND parent_id <> '' AND status = 'Running'`, id); err != nil {
		return nil, "", err
	}
	return a, snapshot, e.take(tx, a)
}

// take makes a live run Running under a new epoch.
func (e *Engine) take(tx *store.Tx, a *activation) error {
	var worked int64
	err := tx.QueryRow(`UPDATE runs SET status = 'Running', epoch = epoch + 1 WHERE id = $1 AND status IN `+liveStatuses+`
		RETURNING epoch, worked`, a.id).Scan(&a.epoch, &worked)
	if err != nil {
		return err
	}
	a.worked = time.Duration(worked) * time.Microsecond
	_, err = e.appendEvents(tx, a.id, newEvent(RunStarted, "", nil, nil))
	return err
}

// schedule sets when a root is next due. The zero time means only once it is woken.
func (e *Engine) schedule(tx *store.Tx, id string, due time.Time) error {
	if !due.IsZero() {
		e.dispatcher.enqueue(tx, id, due)
	}
	return tx.Send(`UPDATE runs SET due_at = $2 WHERE id = $1`, id, due)
}

var extendLease = store.NewBulk(`UPDATE runs SET due_at = $3` + stillOurs)

func (e *Engine) renew(tx *store.Tx, a *activation) (ours bool, err error) {
	until := store.Now().Add(e.options.Lease)
	changed, err := extendLease.Likely(tx, a.id, a.epoch, until)
	return changed > 0, err
}

// renewLeases keeps the runs that work here ours, and stands in for any
// notification that the bus lost.
func (e *Engine) renewLeases() {
	period := e.options.Lease / 4
	tick := time.NewTicker(period)
	defer tick.Stop()
	for {
		select {
		case <-e.alive.Done():
			return
		case <-tick.C:
		}
		e.mu.Lock()
		held := slices.Collect(maps.Values(e.active))
		e.mu.Unlock()
		held = slices.DeleteFunc(held, func(a *activation) bool { return time.Since(a.began) < period })
		if len(held) == 0 {
			continue
		}
		if err := e.db.WriteRepeatable(e.alive, func(tx *store.Tx) error { return e.renewAll(tx, held) }); err != nil && e.alive.Err() == nil {
			e.options.Log.Warn("leases could not be renewed", "error", err)
		}
	}
}

func (e *Engine) renewAll(tx *store.Tx, held []*activation) error {
	for _, a := range held {
		var ours bool
		var err error
		if a.parent == nil {
			ours, err = e.renew(tx, a)
		} else {
			err = tx.QueryRow(`SELECT epoch = $2 AND status = 'Running' FROM runs WHERE id = $1`, a.id, a.epoch).Scan(&ours)
		}
		if err != nil {
			return err
		}
		if ours {
			a.nudge()
		} else {
			tx.AfterCommit(func() { a.abort(errLost) })
		}
	}
	return nil
}
