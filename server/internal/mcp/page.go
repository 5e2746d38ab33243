package mcp

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/pages"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// callPrefix tells the id of a page call from that of a run.
const callPrefix = "call-"

// actOnPage runs an action in one of the caller's tabs. The page checks the arguments
// and asks the person for approval; nothing that is sent from here can give it.
func (c *call) actOnPage(ctx context.Context, action string, arguments json.RawMessage) (outcome, error) {
	request := wire.Request{Action: action}
	if err := json.Unmarshal(arguments, &request.Args); err != nil {
		return outcome{}, fault.New(fault.Invalid, "the arguments cannot be read: %v", err)
	}
	fingerprint := c.fingerprint(target{action: action}, arguments)
	tab, err := c.findTab(ctx, action)
	if err != nil {
		// "Nothing was done" would be untrue of a repeat.
		if earlier, found, _ := c.findClaim(ctx, "fingerprint", fingerprint); found && c.mayWrite() == nil {
			return c.rejoin(ctx, earlier, request)
		}
		return outcome{}, err
	}
	mine := claim{id: callPrefix + store.NewID(), tab: tab.ID}
	if riskOf(action, tab) == page.Read {
		return c.readPage(ctx, mine, request)
	} else if err := c.mayWrite(); err != nil {
		return outcome{}, err
	}
	held, err := c.stakeNow(ctx, fingerprint, mine)
	if err == nil && held != mine {
		out, failed := c.rejoin(ctx, held, request)
		if failed != nil || !cancelledUntouched(out) {
			return out, failed
		}
		c.forget(held.id)
		held, err = c.stakeNow(ctx, fingerprint, mine)
	}
	if err != nil {
		return outcome{}, err
	} else if held != mine {
		return c.rejoin(ctx, held, request)
	}
	out, err := c.deliver(ctx, mine, request, true)
	if errors.Is(err, errNoTab) || fault.Is(err, fault.TooLarge) {
		c.forget(mine.id)
	} else if out.Status.Ended() {
		c.release(mine.id)
	}
	return out, err
}

func (c *call) stakeNow(ctx context.Context, fingerprint string, wanted claim) (held claim, err error) {
	err = c.DB.Write(ctx, func(tx *store.Tx) (err error) {
		held, err = c.stake(tx, fingerprint, wanted)
		return err
	})
	return held, err
}

// readPage runs an action that is harmless to repeat, so it needs a claim only
// for get_run to find it by.
func (c *call) readPage(ctx context.Context, mine claim, request wire.Request) (outcome, error) {
	out, err := c.deliver(ctx, mine, request, true)
	if err == nil && !out.Status.Ended() {
		_, err = c.stakeNow(context.WithoutCancel(ctx), mine.id, mine)
	}
	return out, err
}

func (c *call) rejoin(ctx context.Context, earlier claim, request wire.Request) (outcome, error) {
	out, err := c.deliver(ctx, earlier, request, false)
	if out.Status.Ended() {
		c.release(earlier.id)
	}
	return out.asRepeat(), err
}

// cancelledUntouched reports whether a call was cancelled before it did anything.
func cancelledUntouched(out outcome) bool {
	if out.Untrusted == nil || out.Untrusted.Receipt == nil {
		return false
	}
	receipt := out.Untrusted.Receipt
	return receipt.Error != nil && receipt.Error.Code == page.Cancelled && receipt.Error.Effect == page.NoEffect &&
		(receipt.Flow == nil || receipt.Flow.Completed == 0)
}

// deliver sends a call to its tab, and again whenever that tab comes back from a page
// load. A tab runs an id once, so the call may go to it many times but never to another.
func (c *call) deliver(ctx context.Context, to claim, request wire.Request, fresh bool) (outcome, error) {
	tab := pages.Tab{Subject: c.caller.Subject, ID: to.tab}
	news, cancel := c.watchTabs()
	defer cancel()
	for ; ctx.Err() == nil; fresh = false {
		receipt, err := c.Pages.Call(ctx, tab, pages.Call{ID: to.id, Request: request}, c.progress.pageStep)
		switch {
		case err == nil:
			return received(to, receipt), nil
		case fresh && errors.Is(err, pages.ErrNotSent):
			return outcome{}, errNoTab
		case fault.Is(err, fault.TooLarge):
			return outcome{}, err
		case ctx.Err() == nil && !errors.Is(err, pages.ErrNotSent) && !errors.Is(err, pages.ErrTabGone):
			return outcome{Status: statusUnknown, RunID: to.id, Note: c.public(ctx, err).Message}, nil
		}
		select {
		case <-news:
		case <-ctx.Done():
		}
	}
	if withdrawn(ctx) {
		c.Pages.Cancel(tab, to.id)
	}
	return c.unfinished(ctx, to)
}

// awaitReceipt only watches: it neither sends the call again nor cancels it.
func (c *call) awaitReceipt(ctx context.Context, id string) (outcome, error) {
	news, cancel := c.watchTabs()
	defer cancel()
	held, claimed, err := c.findClaim(ctx, "id", id)
	for err == nil {
		receipt, found, err := c.Pages.ReceiptOf(context.WithoutCancel(ctx), c.caller.Subject, id)
		switch {
		case err != nil:
			return outcome{}, err
		case found:
			c.release(id)
			return received(claim{id, held.tab}, receipt), nil
		case !claimed:
			return outcome{}, noRun(id)
		}
		select {
		case <-news:
		case <-ctx.Done():
			return c.unfinished(ctx, held)
		}
	}
	return outcome{}, err
}

func received(from claim, receipt page.Receipt) outcome {
	out := outcome{Status: runs.Succeeded, Untrusted: &foreign{Tab: from.tab, Receipt: &receipt}}
	if !receipt.OK {
		out.Status = runs.Failed
	}
	if receipt.Error != nil && receipt.Error.Resume != nil {
		out.Note = "Once the cause is gone, call resume_flow with the receipt's error.resume.runId. Do not start the flow again."
	}
	return out
}

func (c *call) unfinished(ctx context.Context, held claim) (outcome, error) {
	if cause := context.Cause(ctx); !errors.Is(cause, errOutOfTime) {
		return outcome{}, cause
	}
	if _, connected := c.Pages.Tab(ctx, c.caller.Subject, held.tab); connected {
		return outcome{Status: runs.Running, RunID: held.id, Note: "The page has not finished. It may be waiting for the person's approval, " +
			"so ask them to look at the tab. Call get_run with this runId for the receipt; do not call the action again."}, nil
	}
	return outcome{Status: statusUnknown, RunID: held.id, Note: "The tab went away before it reported, so the action may or may not have run. " +
		"get_run has the receipt if the tab comes back. Otherwise check the page, and only if the person wants it run again, use call_action with a new key."}, nil
}
