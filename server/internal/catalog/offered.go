package catalog

import (
	"context"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// OfferToAgents replaces the flows that the agents of an app's users may start.
// Deleting a flow withdraws it, so a later flow of the same name is not offered.
func (c *Catalog) OfferToAgents(ctx context.Context, app string, ids []string) error {
	return c.write(ctx, "app.agentFlows", app, func(tx *store.Tx) error {
		if _, err := tx.Exec(`DELETE FROM agent_flows WHERE app = $1`, app); err != nil {
			return err
		}
		var problems fault.Fields
		for i, id := range ids {
			flow, err := fetch(tx, readFlow, id)
			switch path := fmt.Sprintf("flows[%d]", i); {
			case fault.Is(err, fault.NotFound):
				problems.Add(path, "%v", err)
			case err != nil:
				return err
			case flow.Definition.Kind == flows.KindPage:
				problems.Add(path, "%q is a page flow, which agents get through the tabs of its app", id)
			default:
				if _, err := tx.Exec(`INSERT INTO agent_flows (app, flow_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, app, id); err != nil {
					return err
				}
			}
		}
		return problems.Err("the flows cannot be offered")
	})
}

// OfferedToAgents returns what OfferToAgents stored, in order of id.
func (c *Catalog) OfferedToAgents(ctx context.Context, app string) ([]string, error) {
	return store.All(c.db.Read(ctx), scanText, `SELECT flow_id FROM agent_flows WHERE app = $1 ORDER BY flow_id`, app)
}

// Startable returns, in order of id, the active versions of the flows that run on the
// server: those offered to the agents of app or, if that is empty, all but the system's.
// Of each definition it gives only the input schema.
func (c *Catalog) Startable(ctx context.Context, app string) ([]flows.Pinned, error) {
	where := startable(app)
	return store.All(c.db.Read(ctx), func(row store.Row) (flow flows.Pinned, err error) {
		var definition []byte
		err = row.Scan(&flow.ID, &flow.Description, &definition)
		if schema := gjson.GetBytes(definition, "inputSchema"); schema.Exists() {
			flow.Definition.InputSchema = []byte(schema.Raw)
		}
		return flow, err
	}, `SELECT f.id, v.description, v.definition FROM flow_versions v JOIN flows f ON f.id = v.flow_id`+where.String()+`ORDER BY f.id`, where.Args...)
}

// StartableIDs is Startable without reading any definition.
func (c *Catalog) StartableIDs(ctx context.Context, app string) ([]string, error) {
	where := startable(app)
	return store.All(c.db.Read(ctx), scanText, `SELECT f.id FROM flow_versions v JOIN flows f ON f.id = v.flow_id`+where.String()+`ORDER BY f.id`, where.Args...)
}

func startable(app string) (where store.Where) {
	where.And(`v.version = f.active_version AND v.app = ''`)
	if app == "" {
		where.And(`NOT f.system_managed`)
	} else {
		where.And(`f.id IN (SELECT flow_id FROM agent_flows WHERE app = ?)`, app)
	}
	return where
}
