package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// FlowVersion is a published definition. Only Active ever changes.
type FlowVersion struct {
	FlowID      string           `json:"flowId"`
	Version     string           `json:"version"`
	Description string           `json:"description,omitempty"`
	Definition  flows.Definition `json:"definition"`
	Hash        string           `json:"hash"`
	Active      bool             `json:"active"`
	CreatedAt   time.Time        `json:"createdAt"`
	CreatedBy   string           `json:"createdBy"`
}

// Release asks for a flow's draft to be published.
type Release struct {
	Version  string `json:"version" doc:"A semantic version that the flow does not have yet." example:"1.0.0"`
	Activate *bool  `json:"activate,omitempty" doc:"Make it the active version; true by default."`
}

const selectVersions = `SELECT v.flow_id, v.version, v.description, v.definition, v.hash, v.version = f.active_version, v.created_at, v.created_by
	FROM flow_versions v JOIN flows f ON f.id = v.flow_id`

func scanVersion(row store.Row) (v FlowVersion, err error) {
	err = row.Scan(&v.FlowID, &v.Version, &v.Description, store.JSON(&v.Definition), &v.Hash, &v.Active, &v.CreatedAt, &v.CreatedBy)
	return v, err
}

// readVersion resolves a reference. The error is NotFound if there is no such flow
// or version, and Conflict if the active one is wanted and there is none.
func readVersion(db store.Reader, ref flows.FlowRef) (FlowVersion, error) {
	version, err := scanVersion(db.QueryRow(selectVersions+` WHERE f.id = $1 AND v.version = COALESCE(NULLIF($2, ''), f.active_version)`, ref.FlowID, ref.Version))
	if !errors.Is(err, store.ErrNoRows) {
		return version, err
	}
	switch flow, err := readFlow(db, ref.FlowID); {
	case err != nil:
		return version, err
	case ref.Version == "":
		return version, fault.New(fault.Conflict, "flow %q has no active version; publish one with POST /api/flows/%[1]s/versions", flow.ID)
	default:
		return version, fault.New(fault.NotFound, "flow %q has no version %q; its latest is %s", flow.ID, page.Clip(ref.Version, 100), cmp.Or(flow.LatestVersion, "none"))
	}
}

func (v FlowVersion) pinned() *flows.Pinned {
	return &flows.Pinned{ID: v.FlowID, Version: v.Version, Description: v.Description, Definition: v.Definition.WithoutLayout()}
}

// Version returns one version of a flow.
func (c *Catalog) Version(ctx context.Context, id, version string) (FlowVersion, error) {
	return readVersion(c.db.Read(ctx), flows.FlowRef{FlowID: id, Version: version})
}

// A Stamp says who published a version, and when.
type Stamp struct {
	Version *semver.Version
	By      string
	At      time.Time
}

// Stamps lists a flow's versions above after, lowest first by semantic order. It reads no definition.
func (c *Catalog) Stamps(ctx context.Context, id, after string) ([]Stamp, error) {
	db := c.db.Read(ctx)
	all, err := store.All(db, func(row store.Row) (p Stamp, err error) {
		var version string
		if err = row.Scan(&version, &p.By, &p.At); err == nil {
			p.Version, err = semver.StrictNewVersion(version)
		}
		return p, err
	}, `SELECT version, created_by, created_at FROM flow_versions WHERE flow_id = $1`, id)
	if err != nil || len(all) == 0 {
		_, missing := readFlow(db, id)
		return nil, cmp.Or(err, missing)
	}
	if floor, err := semver.StrictNewVersion(after); err == nil {
		all = slices.DeleteFunc(all, func(p Stamp) bool { return !p.Version.GreaterThan(floor) })
	}
	slices.SortFunc(all, func(a, b Stamp) int { return a.Version.Compare(b.Version) })
	return all, nil
}

// compareVersions puts text that is no version, such as "", below all versions.
func compareVersions(a, b string) int {
	first, _ := semver.StrictNewVersion(a)
	second, _ := semver.StrictNewVersion(b)
	switch {
	case second == nil:
		return 1
	case first == nil:
		return -1
	}
	return first.Compare(second)
}

// Publish makes an immutable version of a flow's draft. All that it refers to must
// exist and be published. ifMatch, unless empty, must hold the draft's ETag.
func (c *Catalog) Publish(ctx context.Context, id string, release Release, ifMatch string) (published FlowVersion, err error) {
	ref := flows.FlowRef{FlowID: id, Version: release.Version}
	if err := cmp.Or(refuseSystem(id), Invalid(flows.CheckVersion(ref.Version).Under("version"), "the version is not valid")); err != nil {
		return published, err
	}
	err = c.write(ctx, "flow.publish", ref.String(), func(tx *store.Tx) error {
		flow, err := editable(tx, id, ifMatch)
		if err != nil {
			return err
		}
		if err := addVersion(ctx, tx, flow, ref.Version); err != nil {
			return err
		}
		if release.Activate == nil || *release.Activate {
			if err := c.point(tx, flow, ref.Version); err != nil {
				return err
			}
		}
		published, err = checkVersion(tx, ref)
		return err
	})
	return published, err
}

func addVersion(ctx context.Context, tx *store.Tx, flow FlowRecord, version string) error {
	added, err := tx.Exec(`INSERT INTO flow_versions (flow_id, version, app, description, definition, hash, created_at, created_by)
		SELECT id, $2, $3, description, definition, hash, $4, $5 FROM flows WHERE id = $1 ON CONFLICT DO NOTHING`,
		flow.ID, version, flow.Definition.App, store.Now(), auth.From(ctx).String())
	if added == 0 {
		return cmp.Or[error](err, fault.New(fault.Conflict, "flow %q already has version %s, and a version never changes; its latest is %s", flow.ID, version, flow.LatestVersion))
	}
	if compareVersions(version, flow.LatestVersion) > 0 {
		if _, err := tx.Exec(`UPDATE flows SET latest_version = $2 WHERE id = $1`, flow.ID, version); err != nil {
			return err
		}
	}
	return recordUses(tx, item{"flow", flow.ID, version}, flow.Definition.Uses())
}

// checkVersion returns a version if a run could start from it now.
func checkVersion(db store.Reader, ref flows.FlowRef) (FlowVersion, error) {
	version, err := readVersion(db, ref)
	if err == nil {
		_, err = newWalk(db, publishing).from(version.pinned())
	}
	return version, err
}

// Activate moves only the active pointer, which is how to roll back. Runs under way keep what they pinned.
func (c *Catalog) Activate(ctx context.Context, id, version string) (flow FlowRecord, err error) {
	ref := flows.FlowRef{FlowID: id, Version: version}
	if err := cmp.Or(refuseSystem(id), Invalid(flows.CheckVersion(version).Under("version"), "the version is not valid")); err != nil {
		return flow, err
	}
	err = c.write(ctx, "flow.activate", ref.String(), func(tx *store.Tx) error {
		if flow, err = readFlow(tx, id); err != nil {
			return err
		}
		if _, err := checkVersion(tx, ref); err != nil {
			return err
		}
		if err := c.point(tx, flow, version); err != nil {
			return err
		}
		flow, err = readFlow(tx, id)
		return err
	})
	return flow, err
}

// point makes version the active one, and tells the tabs that host it or the one before.
func (c *Catalog) point(tx *store.Tx, flow FlowRecord, version string) error {
	if _, err := tx.Exec(`UPDATE flows SET active_version = $2 WHERE id = $1`, flow.ID, version); err != nil {
		return err
	}
	now, err := readFlow(tx, flow.ID)
	if err != nil {
		return err
	}
	c.announceHosted(tx, flow.activeApp, now.activeApp)
	return checkHostedSize(tx, now.activeApp)
}
