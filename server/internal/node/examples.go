package node

import (
	"context"

	"github.com/stepwell-run/stepwell/flows/examples"
	"github.com/stepwell-run/stepwell/server/internal/resources"
)

// loadExamples adds and publishes the examples that the server lacks. One that
// clashes with a user's own resources must not keep the server from starting.
func (n *Node) loadExamples(ctx context.Context) error {
	found, problems := resources.ReadFS(examples.Files)
	if problems != nil {
		return problems
	}
	options := resources.Options{Publish: true, KeepExisting: true}
	if _, err := resources.Apply(ctx, n.API.CallAsSystem, found, options); err != nil {
		n.Log.Warn("the examples were not loaded", "error", err)
	}
	return nil
}
