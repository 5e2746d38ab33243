package catalog

import (
	"context"

	"github.com/stepwell-run/stepwell/flows"
)

// PinAgent is Pin for the direct flow of an agent's newest generation, which need not be published.
func (c *Catalog) PinAgent(ctx context.Context, name string) (*flows.Snapshot, error) {
	agent, err := c.Agent(ctx, name, 0)
	if err != nil {
		return nil, err
	}
	direct, version := agent.DirectFlow()
	return newWalk(c.db.Read(ctx), starting).from(&flows.Pinned{ID: direct.Name, Version: version, Definition: direct.Definition})
}
