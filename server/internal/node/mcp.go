package node

import (
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/mcp"
)

func (n *Node) mountMCP(mux *http.ServeMux) {
	n.API.AgentFlows(n.Catalog)
	n.MCP = mcp.New(mcp.Config{
		DB: n.DB, Bus: n.Bus, Box: n.Box, Auth: n.Auth, Catalog: n.Catalog, Pages: n.Pages, Runs: n.Runs,
		Log: n.Log, Version: n.Version, Origin: n.Address.Origin, Stopping: n.stopping, WriteError: n.API.WriteError,
	})
	n.onClose(n.MCP.Close)
	mux.Handle(mcp.Path, n.MCP)
	mux.Handle(mcp.Path+"/{$}", n.MCP)
}
