package pagestep

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// CodeNoSubject is the failure of a page step in a run that is for nobody, or for
// a user of another app.
const CodeNoSubject = "NO_SUBJECT"

// Call is something for the subject's tab to do.
type Call struct {
	Action string
	// Args is a JSON object, or nil.
	Args json.RawMessage
	// Flow, if set, is run in place of what the tab knows as Action.
	Flow *page.Flow
	// App, if set, must be the subject's.
	App string
	// ExpiresIn is how long to wait for a tab. It is a day by default.
	ExpiresIn time.Duration
	// OnWhole, if set, gets the receipt with what retain: false keeps out of the stored
	// one. It must store none of that, and is not called again on a replay.
	OnWhole func(page.Receipt)
}

// Call is a step that gives the tab's receipt, whether or not that is ok.
func (d *Driver) Call(r *runs.Run, key string, call Call) (page.Receipt, error) {
	step := runs.Step{Key: key, Kind: "page", Name: call.Action, Input: call.Args}
	return runs.Nest(r, step, func(r *runs.Run) (page.Receipt, error) {
		request, err := call.request(r)
		if err != nil {
			return page.Receipt{}, err
		}
		return d.obtain(r, request, call)
	})
}

// Complete gives a receipt that is ok, or else fails with the receipt as its details.
// It takes a scope of its own. A retry resumes the flow in the page where that gave
// a handle, starts again where nothing was touched, and otherwise asks a person.
func (d *Driver) Complete(r *runs.Run, call Call) (page.Receipt, error) {
	request, err := call.request(r)
	if err != nil {
		return page.Receipt{}, err
	}
	var left remains
	for n := 1; ; n++ {
		attempt := r.Scope("attempt-" + strconv.Itoa(n))
		receipt, err := d.obtain(attempt, left.next(request), call)
		if err != nil || receipt.OK {
			return receipt, err
		}
		failure := failureOf(receipt)
		left.add(receipt)
		inDoubt := left.handle == nil && left.touched
		// A page that unloaded mid-step has not failed: nobody knows how the step went.
		if !inDoubt || failure.Code != string(page.Interrupted) {
			if err := attempt.Halt("failed", failure); err != nil {
				return receipt, err
			}
		}
		if inDoubt {
			if err := attempt.ResolveDoubt("doubt", call.Action, failure.Message, receipt); err != nil {
				return receipt, err
			}
			left = remains{}
		}
	}
}

// remains is what failed attempts have left in the page.
type remains struct {
	touched bool
	handle  *page.Handle
}

func (left *remains) add(receipt page.Receipt) {
	failure := cmp.Or(receipt.Error, &page.Failure{Effect: page.Unknown})
	left.touched = left.touched || failure.Effect != page.NoEffect || touches(receipt.Flow)
	// A resume that the person did not let start leaves its handle good.
	if failure.Resume != nil || failure.Code != page.PermissionDenied {
		left.handle = failure.Resume
	}
}

func touches(flow *page.FlowReport) bool {
	return flow != nil && slices.ContainsFunc(flow.Steps, func(step page.StepReport) bool {
		return cmp.Or(step.Effect, page.NoEffect) != page.NoEffect || touches(step.Flow)
	})
}

func (left remains) next(first wire.Request) wire.Request {
	if left.handle == nil {
		return first
	}
	return wire.Request{Action: page.ResumeAction, Args: map[string]any{"runId": left.handle.RunID}}
}

func failureOf(receipt page.Receipt) *runs.Failure {
	problem := cmp.Or(receipt.Error, &page.Failure{Code: page.ExecutionFailed, Message: "the page gave no reason"})
	details, _ := json.Marshal(receipt) // it was decoded from JSON
	return &runs.Failure{Code: string(cmp.Or(problem.Cause, problem.Code)), Message: problem.Message, Details: details}
}

func (c Call) request(r *runs.Run) (wire.Request, error) {
	request := wire.Request{Action: c.Action, Flow: c.Flow}
	switch app := r.Subject().App; {
	case app == "":
		return request, runs.Fail(CodeNoSubject, "%s runs in a user's tab, and this run is for nobody; start it with a subject", c.Action)
	case c.App != "" && c.App != app:
		return request, runs.Fail(CodeNoSubject, "%s runs in app %q, and this run is for a user of %q", c.Action, c.App, app)
	case c.Args != nil && json.Unmarshal(c.Args, &request.Args) != nil:
		return request, runs.Fail(runs.CodeInvalidInput, "the arguments of %s must be an object, and are %.200s", c.Action, c.Args)
	}
	return request, nil
}

// obtain gets one receipt for a request. It makes a second call only when the first
// was lost with its tab and a person has asked for that.
func (d *Driver) obtain(r *runs.Run, request wire.Request, c Call) (page.Receipt, error) {
	for n := 1; ; n++ {
		call := &delivery{Driver: d, run: r.Scope("call-" + strconv.Itoa(n)), request: request, expiresIn: c.ExpiresIn, onWhole: c.OnWhole}
		receipt, err := call.deliver()
		if !errors.Is(err, errCallLost) {
			return receipt, err
		}
		if err := call.run.ResolveDoubt("doubt", request.Action, "its tab went away before it reported", request.Args); err != nil {
			return receipt, err
		}
		// The tab may have come back while the question was open.
		if late, err := call.storedReceipt("late"); late != nil || err != nil {
			return *cmp.Or(late, &receipt), err
		}
		request.Ask = true
	}
}
