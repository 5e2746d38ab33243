package catalog

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// FlowRecord is a flow's draft, with what has been published of it.
type FlowRecord struct {
	ID string `json:"id"`
	flows.Flow
	Hash          string    `json:"hash" doc:"Identifies what the draft does. Canvas positions do not count."`
	ETag          string    `json:"etag" doc:"As in the ETag header. It changes whenever the draft is saved."`
	SystemManaged bool      `json:"systemManaged"`
	ActiveVersion string    `json:"activeVersion,omitempty"`
	ActiveHash    string    `json:"activeHash,omitempty" doc:"It differs from hash while the draft has unpublished changes."`
	LatestVersion string    `json:"latestVersion,omitempty" doc:"The highest that has been published."`
	CreatedAt     time.Time `json:"createdAt"`
	CreatedBy     string    `json:"createdBy"`
	UpdatedAt     time.Time `json:"updatedAt"`
	UpdatedBy     string    `json:"updatedBy"`

	activeApp string
}

const selectFlows = `SELECT f.id, f.description, f.definition, f.hash, f.etag, f.system_managed, f.active_version, COALESCE(v.hash, ''),
	COALESCE(v.app, ''), f.latest_version, f.created_at, f.created_by, f.updated_at, f.updated_by
	FROM flows f LEFT JOIN flow_versions v ON v.flow_id = f.id AND v.version = f.active_version`

func scanFlow(row store.Row) (f FlowRecord, err error) {
	err = row.Scan(&f.ID, &f.Description, store.JSON(&f.Definition), &f.Hash, &f.ETag, &f.SystemManaged, &f.ActiveVersion, &f.ActiveHash,
		&f.activeApp, &f.LatestVersion, &f.CreatedAt, &f.CreatedBy, &f.UpdatedAt, &f.UpdatedBy)
	f.Name = f.ID
	return f, err
}

func readFlow(db store.Reader, id string) (FlowRecord, error) {
	flow, err := scanFlow(db.QueryRow(selectFlows+` WHERE f.id = $1`, id))
	return flow, orMissing(err, "flow", id)
}

// Flow returns one flow.
func (c *Catalog) Flow(ctx context.Context, id string) (FlowRecord, error) {
	return fetch(c.db.Read(ctx), readFlow, id)
}

// FlowFilter selects flows. Its zero value selects all but the system's.
type FlowFilter struct {
	System bool // include those too
	Kind   flows.Kind
	// Search is text that the name or the description holds, in any case.
	Search string
}

// Flows returns up to limit flows whose ids follow after, in order of id.
func (c *Catalog) Flows(ctx context.Context, filter FlowFilter, after string, limit int) ([]FlowRecord, error) {
	var where store.Where
	where.And("f.id > ?", after)
	where.Equal("f.kind", string(filter.Kind))
	if !filter.System {
		where.And("NOT f.system_managed")
	}
	if filter.Search != "" {
		literal := strings.NewReplacer("!", "!!", "%", "!%", "_", "!_").Replace(filter.Search)
		where.And("lower(f.id || ' ' || f.description) LIKE lower(?) ESCAPE '!'", "%"+literal+"%")
	}
	query := selectFlows + where.String() + "ORDER BY f.id LIMIT " + where.Arg(limit)
	return store.All(c.db.Read(ctx), scanFlow, query, where.Args...)
}

// CreateFlow stores a new draft. What it refers to need not exist until it is
// published, but it may not lead back to itself.
func (c *Catalog) CreateFlow(ctx context.Context, flow flows.Flow) (saved FlowRecord, err error) {
	if err := checkFlow(flow); err != nil {
		return saved, err
	}
	err = c.write(ctx, "flow.create", flow.Name, func(tx *store.Tx) error {
		if _, err := readFlow(tx, flow.Name); !fault.Is(err, fault.NotFound) {
			return cmp.Or[error](err, fault.New(fault.Conflict, "flow %q already exists; change it with PUT /api/flows/%[1]s", flow.Name))
		}
		saved, err = saveDraft(ctx, tx, flow)
		return err
	})
	return saved, err
}

// UpdateFlow replaces a draft if ifMatch, as in that header, holds its ETag. Versions and runs are not affected.
func (c *Catalog) UpdateFlow(ctx context.Context, flow flows.Flow, ifMatch string) (saved FlowRecord, err error) {
	if err := checkFlow(flow); err != nil {
		return saved, err
	}
	err = c.write(ctx, "flow.update", flow.Name, func(tx *store.Tx) error {
		if _, err := editable(tx, flow.Name, ifMatch); err != nil {
			return err
		}
		if ifMatch == "" {
			return fault.New(fault.PreconditionRequired, "send If-Match with the ETag from GET /api/flows/%s, so that nobody's edit is lost", flow.Name)
		}
		saved, err = saveDraft(ctx, tx, flow)
		return err
	})
	return saved, err
}

func checkFlow(flow flows.Flow) error {
	return cmp.Or(refuseSystem(flow.Name), Invalid(flow.Validate(), "flow %.100q is not valid", flow.Name))
}

func refuseSystem(id string) error {
	if strings.HasPrefix(id, flows.SystemPrefix) {
		return fault.New(fault.Conflict, "flows whose names begin with %q are managed by Stepwell; edit the agent and publish its entry, or use another name", flows.SystemPrefix)
	}
	return nil
}

// editable returns a flow that users may change. ifMatch is checked unless it is empty.
func editable(db store.Reader, id, ifMatch string) (FlowRecord, error) {
	if err := refuseSystem(id); err != nil {
		return FlowRecord{}, err
	}
	flow, err := readFlow(db, id)
	if err != nil || ifMatch == "" {
		return flow, err
	}
	for tag := range strings.SplitSeq(ifMatch, ",") {
		// A proxy that compresses marks a tag as weak, and shells eat its quotes.
		if tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`); tag == "*" || `"`+tag+`"` == flow.ETag {
			return flow, nil
		}
	}
	return flow, fault.New(fault.Stale, "flow %q was changed by %s at %s; get it again and redo the edit", id, flow.UpdatedBy, flow.UpdatedAt.Format(time.RFC3339))
}

func saveDraft(ctx context.Context, tx *store.Tx, flow flows.Flow) (FlowRecord, error) {
	_, err := tx.Exec(`INSERT INTO flows (id, system_managed, kind, description, definition, hash, etag, active_version, latest_version,
			created_at, created_by, updated_at, updated_by) VALUES ($1, $2, $3, $4, $5, $6, $7, '', '', $8, $9, $8, $9)
		ON CONFLICT (id) DO UPDATE SET kind = excluded.kind, description = excluded.description, definition = excluded.definition,
			hash = excluded.hash, etag = excluded.etag, updated_at = excluded.updated_at, updated_by = excluded.updated_by`,
		flow.Name, strings.HasPrefix(flow.Name, flows.SystemPrefix), string(flow.Definition.Kind), flow.Description, store.JSON(flow.Definition),
		flow.Definition.Hash(), `"`+store.NewID()+`"`, store.Now(), auth.From(ctx).String())
	if err != nil {
		return FlowRecord{}, err
	}
	if err := recordUses(tx, item{"flow", flow.Name, ""}, flow.Definition.Uses()); err != nil {
		return FlowRecord{}, err
	}
	if _, err := newWalk(tx, saving).from(&flows.Pinned{ID: flow.Name, Definition: flow.Definition}); err != nil {
		return FlowRecord{}, err
	}
	return readFlow(tx, flow.Name)
}

// DeleteFlow removes a flow and its versions, unless something still uses it.
// Its finished runs stay readable, since each has its snapshot.
func (c *Catalog) DeleteFlow(ctx context.Context, id, ifMatch string) error {
	return c.write(ctx, "flow.delete", id, func(tx *store.Tx) error {
		flow, err := editable(tx, id, ifMatch)
		if err != nil {
			return err
		}
		c.announceHosted(tx, flow.activeApp)
		return c.removeFlow(ctx, tx, id, "flow "+id)
	})
}

// removeFlow deletes a flow as part of deleting what.
func (c *Catalog) removeFlow(ctx context.Context, tx *store.Tx, id, what string) error {
	for _, guard := range append([]Guard{usedBy("flow")}, c.guards...) {
		if user, err := guard(ctx, tx, id); err != nil || user != "" {
			return cmp.Or(err, inUse(what, user))
		}
	}
	if _, err := tx.Exec(`DELETE FROM flows WHERE id = $1`, id); err != nil {
		return err
	}
	return forgetUses(tx, "flow", id)
}
