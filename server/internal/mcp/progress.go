package mcp

import (
	"context"
	"encoding/json"
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/pagestep"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// progress reports to a client that asked for it. Its figure only rises, as the
// protocol requires.
type progress struct {
	ctx     context.Context // the SDK's, which ties a notification to its request
	session *sdk.ServerSession
	token   any
	reached float64
}

func newProgress(ctx context.Context, request *sdk.CallToolRequest) *progress {
	return &progress{ctx: ctx, session: request.Session, token: request.Params.GetProgressToken()}
}

func (p *progress) report(reached, total float64, message string) {
	if p.token == nil || reached <= p.reached {
		return
	}
	p.reached = reached
	// A client that has gone is noticed through the request's context.
	_ = p.session.NotifyProgress(p.ctx, &sdk.ProgressNotificationParams{ProgressToken: p.token, Progress: reached, Total: total, Message: message})
}

// pageStep counts the steps of the flow that was called, and a running one as half done.
func (p *progress) pageStep(step page.Progress) {
	reached := float64(step.Index)
	if step.Status == page.Running {
		reached -= 0.5
	}
	if step.Depth == 0 {
		p.report(reached, float64(step.Total), describeStep(step))
	}
}

// runEvent counts events, since nobody knows how many steps a run will take.
func (p *progress) runEvent(event runs.Event) {
	switch event.Type {
	case runs.StepStarted:
		p.report(p.reached+1, 0, event.Step+" running")
	case runs.StepCompleted:
		p.report(p.reached+1, 0, event.Step+" done")
	case pagestep.EventProgress:
		var step page.Progress
		if json.Unmarshal(event.Data, &step) == nil {
			p.report(p.reached+1, 0, describeStep(step))
		}
	}
}

func describeStep(step page.Progress) string {
	return fmt.Sprintf("%s %s", page.Clip(step.Action, 100), step.Status)
}
