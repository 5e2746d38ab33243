package catalog

import (
	"context"
	"slices"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/pages"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// maxHostedBytes keeps all of an app's hosted flows well within one frame of the socket.
const maxHostedBytes = wire.MaxFrameBytes / 2

const activeInApp = ` WHERE v.app = $1 AND v.app <> '' AND v.version = f.active_version`

// HostedFlows returns the active versions of an app's page flows, as its tabs run them.
func (c *Catalog) HostedFlows(ctx context.Context, app string) ([]page.Flow, error) {
	return store.All(c.db.Read(ctx), func(row store.Row) (page.Flow, error) {
		v, err := scanVersion(row)
		return v.Definition.PageFlow(v.FlowID, v.Description), err
	}, selectVersions+activeInApp+` ORDER BY v.flow_id`, app)
}

func checkHostedSize(db store.Reader, app string) error {
	var size int
	err := db.QueryRow(`SELECT COALESCE(SUM(octet_length(v.definition) + octet_length(v.description)), 0)
		FROM flow_versions v JOIN flows f ON f.id = v.flow_id`+activeInApp, app).Scan(&size)
	if err == nil && size > maxHostedBytes {
		return fault.New(fault.TooLarge, "the active page flows of app %q would be %d KiB together, and the limit is %d KiB", app, size>>10, maxHostedBytes>>10)
	}
	return err
}

func (c *Catalog) announceHosted(tx *store.Tx, apps ...string) {
	for _, app := range slices.Compact(apps) {
		if app != "" {
			tx.AfterCommit(func() { c.bus.Publish(pages.FlowsTopic, []byte(app)) })
		}
	}
}

// ActiveWithPageSteps returns the active versions that may name a page's actions, in order of flow.
func (c *Catalog) ActiveWithPageSteps(ctx context.Context) ([]FlowVersion, error) {
	return store.All(c.db.Read(ctx), scanVersion, selectVersions+` WHERE v.version = f.active_version AND v.definition LIKE '%"page"%' ORDER BY v.flow_id`)
}
