package pagestep

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/pages"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// EventProgress is the live event of one step of a page flow. Its data is a page.Progress.
const EventProgress = "page.progress"

// errCallLost says that a tab may have had the call, and has not come back.
var errCallLost = errors.New("the call was lost with its tab")

// A delivery takes one callId to a tab. The tab runs an id at most once, so the call
// may be sent to it any number of times, but never to another.
type delivery struct {
	*Driver
	run       *runs.Run
	request   wire.Request
	expiresIn time.Duration
	onWhole   func(page.Receipt)
}

// sending is how one sending went. With no field set, the tab may have the call.
type sending struct {
	Receipt *page.Receipt `json:"receipt,omitempty"`
	Unsent  bool          `json:"unsent,omitempty"`
	// Bare marks a receipt that stands in for the copy to store, and holds no values.
	Bare bool `json:"bare,omitempty"`
}

// choice is the tab that a round found, if any, for the need that it had.
type choice struct {
	Need need   `json:"need"`
	Tab  string `json:"tab,omitempty"`
}

func (d *delivery) callID() string { return d.run.OperationID("") }

func (d *delivery) deliver() (page.Receipt, error) {
	anyTab := false
	for n := 1; ; n++ {
		round := strconv.Itoa(n)
		// The choice is committed before the sending, so only the pass that made it
		// can know that nothing was sent before.
		fresh := false
		chosen, err := runs.Do(d.run, runs.Step{Key: "tab-" + round}, func(ctx context.Context) (choice, error) {
			fresh = true
			return d.choose(ctx, anyTab)
		})
		if err != nil {
			return page.Receipt{}, err
		}
		if chosen.Tab != "" {
			if sent, err := d.send("send-"+round, chosen.Tab, fresh); err != nil || !sent.Unsent {
				return d.followUp(chosen.Tab, sent, err)
			}
		}
		if anyTab, err = d.awaitTab("wait-"+round, chosen.Need, anyTab); err != nil {
			return page.Receipt{}, err
		}
		d.request.Ask = true // the person may no longer expect it
	}
}

// choose looks for the run's own tab and, if it has none or anyTab is set, for another.
func (d *delivery) choose(ctx context.Context, anyTab bool) (choice, error) {
	wanted := need{Tab: d.run.Tab()}
	tab, ok := pages.Tab{}, false
	if wanted.Tab != "" {
		tab, ok = d.find(ctx, d.run.Subject(), wanted)
	}
	if !ok && (wanted.Tab == "" || anyTab) {
		wanted = need{Action: firstAction(d.request)}
		tab, ok = d.find(ctx, d.run.Subject(), wanted)
	}
	if !ok {
		return choice{Need: wanted}, nil
	}
	return choice{Need: wanted, Tab: tab.ID}, d.run.KeepTab(tab.ID)
}

// firstAction is what a tab must offer for the request to be able to start there.
// It is empty where that cannot be known, and then any tab will do.
func firstAction(request wire.Request) string {
	if request.Action == page.ResumeAction {
		return ""
	}
	if request.Flow == nil {
		return request.Action
	}
	if steps := request.Flow.Steps; len(steps) > 0 && !steps[0].Optional && !strings.Contains(steps[0].Action, "{{") {
		return steps[0].Action
	}
	return ""
}

// awaitTab parks until the need may be met, and returns whether any tab will do now.
func (d *delivery) awaitTab(key string, wanted need, anyTab bool) (bool, error) {
	limit := cmp.Or(d.expiresIn, flows.DefaultPageExpiry)
	if wanted.Tab != "" {
		back, err := d.await(d.run, key, wanted, min(d.Patience, limit))
		return anyTab || !back, err
	}
	came, err := d.await(d.run, key, wanted, limit)
	if err == nil && !came {
		err = d.run.Blame(key, runs.Fail(runs.CodeExpired, "%s opened no tab that can run %s within %s", d.run.Subject(), d.request.Action, flows.Duration(limit)))
	}
	return true, err
}

// followUp sends the call again each time that its tab comes back, until there is a receipt.
func (d *delivery) followUp(tab string, sent sending, err error) (page.Receipt, error) {
	for n := 1; err == nil && sent.Receipt == nil; n++ {
		var back bool
		back, err = d.await(d.run, "back-"+strconv.Itoa(n), need{Tab: tab, CallID: d.callID()}, d.Patience)
		if err == nil && !back {
			err = errCallLost
		} else if err == nil {
			d.request.Ask = true
			sent, err = d.send("resend-"+strconv.Itoa(n), tab, false)
		}
	}
	if err != nil {
		return page.Receipt{}, err
	}
	if sent.Bare {
		return d.awaitCopy(*sent.Receipt)
	}
	return *sent.Receipt, nil
}

func (d *delivery) send(key, tabID string, first bool) (sending, error) {
	return runs.Do(d.run, runs.Step{Key: key}, func(ctx context.Context) (sending, error) {
		tab, connected := d.hub.Tab(ctx, d.run.Subject(), tabID)
		if !connected {
			receipt, err := d.lookUp(ctx)
			return sending{Receipt: receipt, Unsent: first && receipt == nil}, err
		}
		call := pages.Call{ID: d.callID(), RunID: d.run.ID(), Request: d.request}
		receipt, err := d.hub.Call(ctx, tab, call, func(step page.Progress) { d.run.Live(key, EventProgress, step) })
		switch {
		case err == nil:
			return d.retained(ctx, receipt)
		case errors.Is(err, pages.ErrNotSent):
			return sending{Unsent: first}, nil
		case errors.Is(err, pages.ErrTabGone):
			return sending{}, nil
		case runs.Abandoned(ctx):
			d.hub.Cancel(tab, call.ID)
		}
		return sending{}, err
	})
}

func (d *delivery) storedReceipt(key string) (*page.Receipt, error) {
	return runs.Do(d.run, runs.Step{Key: key}, d.lookUp)
}

func (d *delivery) lookUp(ctx context.Context) (*page.Receipt, error) {
	receipt, ok, err := d.hub.ReceiptOf(ctx, d.run.Subject(), d.callID())
	if !ok {
		return nil, err
	}
	return &receipt, err
}
