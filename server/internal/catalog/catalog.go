// Package catalog keeps what a team authors: flows with their published versions,
// agents with their generations, and entries. It checks what needs the store, such
// as references and recursion, and pins the snapshots that runs start from.
//
// Every change is one transaction with its audit record, so one that is refused
// changes nothing.
package catalog

import (
	"context"
	"errors"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// Topic announces that something in the catalog has changed.
const Topic = "catalog"

// Guard names something outside the catalog that still needs a flow, or returns "".
type Guard func(ctx context.Context, db store.Reader, flowID string) (user string, err error)

// Catalog is safe for concurrent use.
type Catalog struct {
	db     *store.Store
	bus    bus.Bus
	guards []Guard

	unsubscribe func()
	changes     atomic.Int64
	pins        *lru.Cache[flows.FlowRef, pin]
}

// New returns the catalog in db.
func New(db *store.Store, b bus.Bus) *Catalog {
	c := &Catalog{db: db, bus: b}
	c.pins, _ = lru.New[flows.FlowRef, pin](cachedPins) // fails only for a size below 1
	c.unsubscribe = bus.Watch(b, Topic, func([]byte) { c.changes.Add(1) })
	return c
}

// Close stops listening for changes.
func (c *Catalog) Close() error {
	c.unsubscribe()
	return nil
}

// GuardDelete makes deleting a flow ask guard, inside its transaction. Call it before serving.
func (c *Catalog) GuardDelete(guard Guard) { c.guards = append(c.guards, guard) }

// errUnchanged ends a write that found nothing to do.
var errUnchanged = errors.New("nothing changed")

// write makes a change, records it as action on target, and announces it.
func (c *Catalog) write(ctx context.Context, action, target string, change func(*store.Tx) error) error {
	err := c.db.Write(ctx, func(tx *store.Tx) error {
		if err := change(tx); err != nil {
			return err
		}
		tx.AfterCommit(func() { c.bus.Publish(Topic, nil) })
		return auth.Audit(ctx, tx, action, target)
	})
	if errors.Is(err, errUnchanged) {
		return nil
	}
	return suggest(c.db.Read(ctx), err)
}

// Invalid turns problems into the error that lists them, or nil if there are none.
func Invalid(problems flows.Problems, format string, args ...any) error {
	var fields fault.Fields
	for _, problem := range problems {
		fields.Add(problem.Path, "%s", problem.Message)
	}
	return fields.Err(format, args...)
}

func scanText(row store.Row) (text string, err error) {
	err = row.Scan(&text)
	return text, err
}
