package api

import (
	"context"
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/tools"
)

type toolRequest struct {
	Name string `path:"name"`
	Body tools.ToolChange
}

type toolKeys struct {
	Keys []tools.PublicKey `json:"keys"`
}

// Tools adds the routes of registered tools.
func (a *API) Tools(service *tools.Service) {
	const tag, one = "Tools", "/api/tools/{name}"
	Route(a, Op{ID: "listTools", Method: http.MethodGet, Path: "/api/tools", Tag: tag, Summary: "List tools", Role: auth.Viewer},
		func(ctx context.Context, in *struct{ Paging }) (*JSON[List[tools.ToolEntry]], error) {
			list, err := service.List(ctx, in.After(), in.Fetch())
			return NewList(in.Paging, list, func(t tools.ToolEntry) string { return t.Name }), err
		})
	Route(a, Op{ID: "getTool", Method: http.MethodGet, Path: one, Tag: tag, Summary: "Get a tool", Role: auth.Viewer},
		func(ctx context.Context, in *namePath) (*JSON[tools.ToolEntry], error) {
			return Reply(service.Get(ctx, in.Name))
		})
	Route(a, Op{ID: "putTool", Method: http.MethodPut, Path: one, Tag: tag, Summary: "Register or replace a tool", Role: auth.Admin,
		MaxBodyBytes: tools.MaxModuleBytes/3*4 + MaxBodyBytes},
		func(ctx context.Context, in *toolRequest) (*JSON[tools.ToolEntry], error) {
			return Reply(service.Put(ctx, in.Name, in.Body))
		})
	Route(a, Op{ID: "deleteTool", Method: http.MethodDelete, Path: one, Tag: tag, Summary: "Remove a tool and its secrets", Role: auth.Admin},
		func(ctx context.Context, in *namePath) (*struct{}, error) { return nil, service.Delete(ctx, in.Name) })
	Route(a, Op{ID: "getToolModule", Method: http.MethodGet, Path: one + "/module", Tag: tag, Summary: "Get a WASI tool's module", Role: auth.Admin},
		func(ctx context.Context, in *namePath) (*JSON[tools.ToolModule], error) {
			return Reply(service.Module(ctx, in.Name))
		})
	Route(a, Op{ID: "describeTool", Method: http.MethodGet, Path: one + "/offer", Tag: tag, Summary: "Show what a tool offers to agents", Role: auth.Editor,
		Description: "For an MCP server this connects to it and lists its tools."},
		func(ctx context.Context, in *namePath) (*JSON[tools.ToolOffer], error) {
			return Reply(service.Offer(ctx, in.Name))
		})
	Route(a, Op{ID: "getToolKeys", Method: http.MethodGet, Path: "/api/toolKeys", Tag: tag, Summary: "Get the key set that verifies a signed subject", Role: auth.Viewer},
		func(context.Context, *struct{}) (*JSON[toolKeys], error) {
			return Reply(toolKeys{[]tools.PublicKey{service.Signer().PublicKey()}}, nil)
		})
}
