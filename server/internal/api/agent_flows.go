package api

import (
	"context"
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
)

// OfferedFlows lists the flows that the agents of an app's users may start.
type OfferedFlows struct {
	Flows []string `json:"flows" maxItems:"1000" doc:"Flow ids. Each is a tool while it has an active version."`
}

// AgentFlows adds the routes that say which flows an app's agent tokens reach.
func (a *API) AgentFlows(c *catalog.Catalog) {
	const tag, path = "Apps", "/api/apps/{app}/agent-flows"
	read := func(ctx context.Context, in *appPath) (*JSON[OfferedFlows], error) {
		if _, err := a.Auth.App(ctx, in.App); err != nil {
			return nil, err
		}
		ids, err := c.OfferedToAgents(ctx, in.App)
		return Reply(OfferedFlows{append([]string{}, ids...)}, err)
	}
	replace := func(ctx context.Context, in *appRequest[OfferedFlows]) (*JSON[OfferedFlows], error) {
		if _, err := a.Auth.App(ctx, in.App); err != nil {
			return nil, err
		}
		if err := c.OfferToAgents(ctx, in.App, in.Body.Flows); err != nil {
			return nil, err
		}
		return read(ctx, &appPath{in.App})
	}
	Route(a, Op{ID: "getAgentFlows", Method: http.MethodGet, Path: path, Tag: tag, Summary: "List the flows that users' agents may start", Role: auth.Viewer}, read)
	Route(a, Op{ID: "putAgentFlows", Method: http.MethodPut, Path: path, Tag: tag, Summary: "Replace the flows that users' agents may start", Role: auth.Admin}, replace)
}
