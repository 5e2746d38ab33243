package api

import (
	"context"
	"net/http"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
)

type agentQuery struct {
	Name       string `path:"name"`
	Generation int    `query:"generation" minimum:"1" doc:"The newest by default."`
}

// Agents adds the routes of agents.
func (a *API) Agents(c *catalog.Catalog) {
	const tag, one = "Agents", "/api/agents/{name}"
	Route(a, Op{ID: "listAgents", Method: http.MethodGet, Path: "/api/agents", Tag: tag, Summary: "List agents", Role: auth.Viewer},
		func(ctx context.Context, in *struct{ Paging }) (*JSON[List[catalog.AgentRecord]], error) {
			return sizedList(in.Paging, func(agent catalog.AgentRecord) string { return agent.Name },
				func(after string, limit int) ([]catalog.AgentRecord, error) { return c.Agents(ctx, after, limit) })
		})
	Route(a, Op{ID: "getAgent", Method: http.MethodGet, Path: one, Tag: tag, Summary: "Get a generation of an agent", Role: auth.Viewer},
		func(ctx context.Context, in *agentQuery) (*JSON[catalog.AgentRecord], error) {
			return Reply(c.Agent(ctx, in.Name, in.Generation))
		})
	Route(a, Op{ID: "putAgent", Method: http.MethodPut, Path: one, Tag: tag, Summary: "Create or change an agent", Role: auth.Editor,
		Description: "Each real change is a new, immutable generation.", Adjust: authoredBody[flows.AgentSpec](a)}, putAuthored(c.PutAgent))
	Route(a, Op{ID: "deleteAgent", Method: http.MethodDelete, Path: one, Tag: tag, Summary: "Delete an agent that nothing uses", Role: auth.Editor},
		func(ctx context.Context, in *namePath) (*struct{}, error) { return nil, c.DeleteAgent(ctx, in.Name) })
}
