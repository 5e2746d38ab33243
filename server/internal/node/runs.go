package node

import (
	"context"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/kinds"
	"github.com/stepwell-run/stepwell/server/internal/pagestep"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// runGrace is how long the steps under way may take to finish once Close is called.
const runGrace = 10 * time.Second

// startRuns puts the engine together with every kind of flow, and resumes unfinished runs.
func (n *Node) startRuns(ctx context.Context) error {
	n.Runs = runs.New(n.DB, n.Bus, runs.Options{Log: n.Log})
	n.PageSteps = pagestep.New(n.Pages, n.Runs, n.Log)
	n.onClose(n.PageSteps.Close)

	kinds.Register(n.Runs, kinds.Hooks{Pages: n.PageSteps})

	n.onClose(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), runGrace)
		defer cancel()
		n.Runs.Close(ctx)
		return nil
	})
	return n.Runs.Open(ctx)
}
