package node

import (
	"cmp"
	"context"

	"github.com/stepwell-run/stepwell/server/internal/agents"
	"github.com/stepwell-run/stepwell/server/internal/assistant"
	"github.com/stepwell-run/stepwell/server/internal/kinds"
	"github.com/stepwell-run/stepwell/server/internal/orchestration"
	"github.com/stepwell-run/stepwell/server/internal/pagestep"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/work"
)

// startRuns puts the engine together with every kind of flow, and resumes unfinished runs.
func (n *Node) startRuns(ctx context.Context) error {
	n.Runs = runs.New(n.DB, n.Bus, runs.Options{MaxWorking: int(n.MaxRunning), MaxPending: int(n.MaxQueued), Log: n.Log})
	n.Runs.Observe(runs.Observer{Ended: n.Insight.RunEnded})
	n.PageSteps = pagestep.New(n.Pages, n.Runs, n.Log)
	n.onClose(n.PageSteps.Close)

	runner := &agents.Runner{DB: n.DB, Models: n.Models, Tools: n.Tools, Pages: n.PageSteps, OnTokens: n.Insight.TokensUsed}
	chat := &assistant.Service{DB: n.DB, Bus: n.Bus, Auth: n.Auth, Catalog: n.Catalog, Runs: n.Runs, Agents: runner, Pages: n.Pages, Receipts: n.Receipts}
	n.Assistant = chat
	n.API.Assistant(chat)
	kinds.Register(n.Runs, kinds.Hooks{Agent: chat.Agent, Tool: runner.Tool, Pages: n.PageSteps})
	orchestration.Register(n.Runs, runner)

	if err := n.observeRuns(ctx); err != nil {
		return err
	}
	n.Catalog.GuardDelete(runs.LiveUser)
	n.API.Runs(n.Runs, n.Catalog)
	n.Work = &work.Items{DB: n.DB, Catalog: n.Catalog, Runs: n.Runs}
	n.API.Work(n.Work)

	n.onClose(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(n.StepGrace, DefaultStepGrace))
		defer cancel()
		n.Runs.Close(ctx)
		return nil
	})
	return n.Runs.Open(ctx)
}
