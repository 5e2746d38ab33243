package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

var (
	errClaimed = errors.New("an identical call has started a run")
	errParked  = errors.New("the run waits for someone")
)

// startRun starts a published flow, or joins the run of an identical call.
func (c *call) startRun(ctx context.Context, flowID string, input json.RawMessage) (outcome, error) {
	snapshot, err := c.Catalog.Pin(ctx, flows.FlowRef{FlowID: flowID})
	if err != nil {
		return outcome{}, err
	}
	if _, wrapped := flowArguments(snapshot.Root); wrapped {
		input = orEmpty(json.RawMessage(gjson.GetBytes(input, "input").Raw))
	}
	var held claim
	fingerprint := c.fingerprint(target{flow: flowID}, input)
	_, err = c.Runs.Start(ctx, runs.Request{Snapshot: snapshot, Input: input, Tab: c.tab, Also: func(tx *store.Tx, runID string) (err error) {
		if held, err = c.stake(tx, fingerprint, claim{id: runID}); err == nil && held.id != runID {
			return errClaimed
		}
		return err
	}})
	if errors.Is(err, errClaimed) {
		out, err := c.drive(ctx, held.id, 0)
		return out.asRepeat(), err
	} else if err != nil {
		return outcome{}, err
	}
	return c.drive(ctx, held.id, 0)
}

// retryRun continues a run from its failed step, if the caller could still start its flow.
func (c *call) retryRun(ctx context.Context, run runs.Record) (outcome, error) {
	if err := c.mayWrite(); err != nil {
		return outcome{}, err
	}
	if c.caller.Scoped() {
		offered, err := c.Catalog.StartableIDs(ctx, c.caller.Subject.App)
		switch {
		case err != nil:
			return outcome{}, err
		case !slices.Contains(offered, run.FlowID):
			return outcome{}, fault.New(fault.Forbidden, "flow %q is no longer offered to agents", run.FlowID)
		case run.Status == runs.Cancelled:
			return outcome{}, fault.New(fault.Forbidden, "run %s was cancelled, and only an operator can continue it", run.ID)
		}
	}
	if err := c.Runs.Retry(ctx, run.ID, ""); err != nil {
		return outcome{}, err
	}
	return c.drive(ctx, run.ID, run.LastEventID)
}

func (c *call) answerInput(ctx context.Context, a fixedArguments) (outcome, error) {
	if err := c.mayWrite(); err != nil {
		return outcome{}, err
	}
	run, err := c.ownRun(ctx, a.RunID)
	if err != nil {
		return outcome{}, err
	}
	if _, err := c.Runs.Answer(ctx, run.ID, a.InputID, a.Value); err != nil {
		return outcome{}, err
	}
	return c.follow(ctx, run.ID, run.LastEventID)
}

// awaitRun answers at once only if the run has ended or has a question for the
// caller, so that a model which waits for a person does not spin.
func (c *call) awaitRun(ctx context.Context, id string) (outcome, error) {
	run, err := c.ownRun(ctx, id)
	if err != nil {
		return outcome{}, err
	}
	out, err := c.report(ctx, id)
	if err != nil || out.Status.Ended() || slices.ContainsFunc(out.Untrusted.Questions, question.forCaller) {
		return out, err
	}
	return c.follow(ctx, id, run.LastEventID)
}

// ownRun returns a run that the caller may see. An agent token sees only what its
// user's agents started, and not what operators and triggers run on that user's behalf.
func (c *call) ownRun(ctx context.Context, id string) (runs.Record, error) {
	run, err := c.Runs.Summary(ctx, id)
	if fault.Is(err, fault.NotFound) || err == nil && c.caller.Scoped() && (run.StartedBy != c.caller.String() || run.ParentID != "") {
		return runs.Record{}, noRun(id)
	}
	return run, err
}

func noRun(id string) error { return fault.New(fault.NotFound, "there is no run %.100q", id) }

// drive follows a run that this call set going, and cancels it if the call is withdrawn.
func (c *call) drive(ctx context.Context, id string, after int64) (outcome, error) {
	out, err := c.follow(ctx, id, after)
	if withdrawn(ctx) {
		if err := c.Runs.Cancel(context.WithoutCancel(ctx), id); err != nil && !fault.Is(err, fault.Conflict) {
			return outcome{}, err
		}
	}
	return out, err
}

// follow reports a run once it ends or next waits for a person or a tab, or as it
// stands when the call's time is up.
func (c *call) follow(ctx context.Context, id string, after int64) (outcome, error) {
	err := c.Runs.Follow(ctx, id, after, func(events []runs.Event) error {
		for _, event := range events {
			c.progress.runEvent(event)
		}
		if !slices.ContainsFunc(events, func(event runs.Event) bool { return event.Type == runs.RunWaiting }) {
			return nil
		}
		run, err := c.Runs.Summary(ctx, id)
		if run.Status == runs.WaitingForInput || run.Status == runs.WaitingForPage {
			return errParked
		}
		return err
	})
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, errOutOfTime) {
		return outcome{}, cause
	} else if cause == nil && err != nil && !errors.Is(err, errParked) && !errors.Is(err, runs.ErrTooSlow) {
		return outcome{}, err
	}
	return c.report(context.WithoutCancel(ctx), id)
}
