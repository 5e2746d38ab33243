package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// EntryRecord is an entry's draft, with what has been published of it.
type EntryRecord struct {
	Name string `json:"name"`
	flows.Entry
	Published   bool         `json:"published" doc:"Whether submissions use this very draft and, if it is bound to an agent's newest generation, that generation."`
	Publication *Publication `json:"publication,omitempty"`
	UpdatedAt   time.Time    `json:"updatedAt"`
	UpdatedBy   string       `json:"updatedBy"`
}

// Publication is the form that submissions use, and the flow that they run.
type Publication struct {
	flows.Entry
	FlowID      string    `json:"flowId"`
	FlowVersion string    `json:"flowVersion,omitempty" doc:"Absent if each submission runs the active version."`
	PublishedAt time.Time `json:"publishedAt"`
	PublishedBy string    `json:"publishedBy"`
}

func (p *Publication) ref() flows.FlowRef {
	return flows.FlowRef{FlowID: p.FlowID, Version: p.FlowVersion}
}

const selectEntries = `SELECT name, draft, publication, updated_at, updated_by FROM entries`

func scanEntry(row store.Row) (e EntryRecord, err error) {
	err = row.Scan(&e.Name, store.JSON(&e.Entry), store.JSON(&e.Publication), &e.UpdatedAt, &e.UpdatedBy)
	return e, err
}

func readEntry(db store.Reader, name string) (EntryRecord, error) {
	entry, err := scanEntry(db.QueryRow(selectEntries+` WHERE name = $1`, name))
	return entry, orMissing(err, "entry", name)
}

// compare sets Published: whether publishing again would change nothing.
func (e *EntryRecord) compare(db store.Reader) error {
	e.Published = e.Publication != nil && bytes.Equal(flows.Canonical(e.Entry), flows.Canonical(e.Publication.Entry))
	if !e.Published || e.Binding.Kind != flows.TargetAgent {
		return nil
	}
	agent, err := readAgent(db, e.Binding.ID, e.Binding.Generation)
	_, version := agent.DirectFlow()
	e.Published = version == e.Publication.FlowVersion
	return err
}

func describeEntry(db store.Reader, name string) (EntryRecord, error) {
	entry, err := readEntry(db, name)
	if err == nil {
		err = entry.compare(db)
	}
	return entry, err
}

// Entry returns one entry.
func (c *Catalog) Entry(ctx context.Context, name string) (EntryRecord, error) {
	return fetch(c.db.Read(ctx), describeEntry, name)
}

// Entries returns up to limit entries whose names follow after.
func (c *Catalog) Entries(ctx context.Context, after string, limit int) ([]EntryRecord, error) {
	db := c.db.Read(ctx)
	entries, err := store.All(db, scanEntry, selectEntries+` WHERE name > $1 ORDER BY name LIMIT $2`, after, limit)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = entries[i].compare(db)
	}
	return entries, err
}

// PutEntry creates or replaces an entry's draft. Submissions see it once it is published.
func (c *Catalog) PutEntry(ctx context.Context, name string, draft flows.Entry) (entry EntryRecord, err error) {
	if err := Invalid(append(flows.CheckName(name).Under("name"), draft.Validate()...), "entry %.100q is not valid", name); err != nil {
		return entry, err
	}
	err = c.write(ctx, "entry.put", name, func(tx *store.Tx) error {
		_, err := tx.Exec(`INSERT INTO entries (name, draft, updated_at, updated_by) VALUES ($1, $2, $3, $4)
			ON CONFLICT (name) DO UPDATE SET draft = excluded.draft, updated_at = excluded.updated_at, updated_by = excluded.updated_by`,
			name, store.JSON(draft), store.Now(), auth.From(ctx).String())
		if err = cmp.Or(err, recordUses(tx, item{"entry", name, ""}, []flows.Use{{Target: draft.Binding}})); err == nil {
			entry, err = describeEntry(tx, name)
		}
		return err
	})
	return entry, err
}

// PublishEntry opens an entry's draft to submissions. One that is bound to an agent
// runs that agent's system flow, at the version of the generation that it has now.
func (c *Catalog) PublishEntry(ctx context.Context, name string) (entry EntryRecord, err error) {
	err = c.write(ctx, "entry.publish", name, func(tx *store.Tx) error {
		if entry, err = readEntry(tx, name); err != nil {
			return err
		}
		ref, err := c.bind(ctx, tx, entry.Binding)
		if fault.Is(err, fault.NotFound) || fault.Is(err, fault.Conflict) {
			return fault.Fields{{Path: "binding", Message: suggest(tx, err).Error()}}.Err("entry %q cannot be published", name)
		} else if err != nil {
			return err
		}
		entry.Published, entry.Publication = true, &Publication{entry.Entry, ref.FlowID, ref.Version, store.Now(), auth.From(ctx).String()}
		_, err = tx.Exec(`UPDATE entries SET publication = $2 WHERE name = $1`, name, store.JSON(entry.Publication))
		return cmp.Or(err, recordUses(tx, item{"entry", name, "published"}, []flows.Use{{Target: ref.Target()}}))
	})
	return entry, err
}

// bind returns the flow that runs a target, having checked that a run could start from it.
func (c *Catalog) bind(ctx context.Context, tx *store.Tx, target flows.Target) (ref flows.FlowRef, err error) {
	if ref = target.FlowRef(); target.Kind == flows.TargetAgent {
		ref, err = c.publishSystemFlow(ctx, tx, target)
	}
	if err == nil {
		_, err = checkVersion(tx, ref)
	}
	return ref, err
}

// publishSystemFlow makes sure that an agent's direct flow has the version for a
// generation. The flow's draft and active pointer follow its highest version.
func (c *Catalog) publishSystemFlow(ctx context.Context, tx *store.Tx, target flows.Target) (flows.FlowRef, error) {
	agent, err := readAgent(tx, target.ID, target.Generation)
	if err != nil {
		return flows.FlowRef{}, err
	}
	direct, version := agent.DirectFlow()
	ref := flows.FlowRef{FlowID: direct.Name, Version: version}
	if _, err := readVersion(tx, ref); !fault.Is(err, fault.NotFound) {
		return ref, err
	}
	flow, err := saveDraft(ctx, tx, direct)
	if err != nil {
		return ref, err
	}
	if err := addVersion(ctx, tx, flow, version); err != nil {
		return ref, err
	}
	if compareVersions(version, flow.LatestVersion) > 0 {
		return ref, c.point(tx, flow, version)
	}
	highest, err := readVersion(tx, flows.FlowRef{FlowID: flow.ID})
	if err == nil {
		_, err = saveDraft(ctx, tx, flows.Flow{Name: flow.ID, Description: highest.Description, Definition: highest.Definition})
	}
	return ref, err
}

// DeleteEntry removes an entry. Its work items and their runs stay.
func (c *Catalog) DeleteEntry(ctx context.Context, name string) error {
	return c.write(ctx, "entry.delete", name, func(tx *store.Tx) error {
		if _, err := readEntry(tx, name); err != nil {
			return err
		}
		_, err := tx.Exec(`DELETE FROM entries WHERE name = $1`, name)
		return cmp.Or(err, forgetUses(tx, "entry", name))
	})
}

// Submission checks values against a published entry's form, and pins the flow that they are the input of.
func (c *Catalog) Submission(ctx context.Context, name string, values json.RawMessage) (*flows.Snapshot, error) {
	entry, err := fetch(c.db.Read(ctx), readEntry, name)
	if err != nil {
		return nil, err
	}
	if entry.Publication == nil {
		return nil, fault.New(fault.Conflict, "entry %q is not published; publish it with POST /api/entries/%[1]s/publish", name)
	}
	if err := Invalid(flows.CheckValue(entry.Publication.InputSchema(), values).Under("input"), "the input does not fit the fields of entry %q", name); err != nil {
		return nil, err
	}
	return c.Pin(ctx, entry.Publication.ref())
}
