package node

import (
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/tools"
)

// startModelsAndTools opens what agents work with, including the part of it that
// only the operator can define: the default model and the stdio MCP servers.
func (n *Node) startModelsAndTools() error {
	fromEnvironment, err := models.FromEnvironment(n.Getenv)
	if err != nil {
		return err
	}
	var stdio map[string]tools.StdioServer
	if n.MCPConfig != "" {
		if stdio, err = tools.ReadStdioServers(n.MCPConfig, n.Getenv); err != nil {
			return err
		}
	}
	n.Models = models.NewProfiles(n.DB, n.Box, n.Bus, fromEnvironment)
	n.Tools = tools.New(n.DB, n.Box, n.Bus, stdio)
	n.onClose(func() error {
		n.Models.Close()
		n.Tools.Close()
		return nil
	})
	n.API.Models(n.Models)
	n.API.Tools(n.Tools)
	n.API.Batches(n.DB, n.Tools)
	return nil
}
