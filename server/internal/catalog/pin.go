package catalog

import (
	"context"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

const (
	cachedPins = 1024
	// maxPinAge bounds how long a node that missed a notification starts runs from an old snapshot.
	maxPinAge = 5 * time.Second
)

// pin is a snapshot that holds until the catalog next changes.
type pin struct {
	snapshot *flows.Snapshot
	changes  int64
	made     time.Time
}

// Pin returns a version of a flow, or its active one, with every flow version and
// agent generation that it can reach now. The error is NotFound, Conflict if
// nothing is active, or Invalid if a reference does not resolve.
func (c *Catalog) Pin(ctx context.Context, ref flows.FlowRef) (*flows.Snapshot, error) {
	changes, cacheable := c.changes.Load(), !store.Tentative(ctx)
	if hit, ok := c.pins.Get(ref); ok && cacheable && hit.changes == changes && time.Since(hit.made) < maxPinAge {
		return hit.snapshot, nil
	}
	db := c.db.Read(ctx)
	version, err := readVersion(db, ref)
	if err != nil {
		return nil, suggest(db, err)
	}
	snapshot, err := newWalk(db, starting).from(version.pinned())
	if err == nil && cacheable {
		c.pins.Add(ref, pin{snapshot, changes, time.Now()})
	}
	return snapshot, err
}

// PinDraft is Pin for a flow's draft. The flows that it refers to are still published ones.
func (c *Catalog) PinDraft(ctx context.Context, id string) (*flows.Snapshot, error) {
	db := c.db.Read(ctx)
	flow, err := fetch(db, readFlow, id)
	if err != nil {
		return nil, err
	}
	return newWalk(db, starting).from(FlowVersion{FlowID: id, Description: flow.Description, Definition: flow.Definition}.pinned())
}
