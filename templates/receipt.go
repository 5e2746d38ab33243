package templates

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/stepwell-run/stepwell/flows/page"
)

// Receipt is a stored receipt.
type Receipt struct {
	page.Receipt
	App, Tenant, User, RunID string
	ReceivedAt               time.Time
}

// ReceiptFilter is what the list of receipts is narrowed to.
type ReceiptFilter struct {
	App, User, Action, Outcome, RunID string
}

func (f ReceiptFilter) query() []string {
	return []string{"app", f.App, "user", f.User, "action", f.Action, "outcome", f.Outcome, "runId", f.RunID}
}

// ReceiptList is one page of receipts.
type ReceiptList struct {
	Filter   ReceiptFilter
	Receipts []Receipt
	// Paged is set past the first page, and Next is the cursor of the one after.
	Paged bool
	Next  string
	// Loss is the latest overflow of a tab's outbox, if there was one lately.
	Loss *Loss
}

// Loss is a count of receipts that never arrived.
type Loss struct {
	App, User string
	Count     int
	At        time.Time
}

// outcome sets what the person chose apart from what went wrong.
func (r Receipt) outcome() (tone, string) {
	if r.OK {
		return good, "Succeeded"
	} else if r.Error == nil {
		return bad, "Failed"
	}
	switch r.cause() {
	case page.PermissionDenied:
		return warn, "Refused"
	case page.Cancelled:
		return warn, "Cancelled"
	case page.Interrupted:
		return warn, "Interrupted"
	}
	return bad, "Failed"
}

// cause is the most specific code of a receipt that has an error.
func (r Receipt) cause() page.Code { return cmp.Or(r.Error.Cause, r.Error.Code) }

func orUnnamed(name string) string { return cmp.Or(strings.TrimSpace(name), "(no name)") }

func statusTone(s page.Status) tone {
	return cmp.Or(map[page.Status]tone{page.Done: good, page.Failed: bad, page.Running: busy}[s], neutral)
}

var (
	statusIcons = map[page.Status]string{page.Done: iconCheck, page.Failed: iconCross, page.Skipped: iconDash}
	effectWords = map[page.Effect]string{
		page.NoEffect:   "nothing touched",
		page.Dispatched: "dispatched",
		page.Verified:   "verified",
		page.Unknown:    "effect unknown",
	}
)

// steps gives a plain action as a flow of one step, so that both have a timeline.
func (r Receipt) steps() []page.StepReport {
	if r.Flow != nil {
		return r.Flow.Steps
	}
	step := page.StepReport{Index: 1, Action: r.Action, Status: page.Done, Effect: r.Effect, Ms: r.Ms}
	for _, approval := range r.Approvals {
		step.Ms = max(0, step.Ms-approval.Ms)
	}
	if !r.OK {
		step.Status = page.Failed
	}
	return []page.StepReport{step}
}

// span is where a step lies in its flow's time, as SVG percentages.
type span struct{ x, width string }

func spans(steps []page.StepReport) []span {
	const thinnest = 1.5
	total, elapsed := 0.001, 0.0
	for _, step := range steps {
		total += max(0, step.Ms)
	}
	all := make([]span, len(steps))
	for i, step := range steps {
		width := max(thinnest, 100*step.Ms/total)
		all[i] = span{fmt.Sprintf("%.1f%%", min(100*elapsed/total, 100-width)), fmt.Sprintf("%.1f%%", width)}
		elapsed += max(0, step.Ms)
	}
	return all
}

// difference is one row of what changed.
type difference struct {
	kind, name string
	page.Change
	// word stands in for the values of something that came or went.
	word string
}

func differences(c page.Changes) (rows []difference) {
	for _, id := range page.SortedKeys(c.Records.Updated) {
		fields := c.Records.Updated[id]
		for _, field := range page.SortedKeys(fields) {
			rows = append(rows, difference{kind: "Record", name: id + " · " + field, Change: fields[field]})
		}
	}
	for _, key := range page.SortedKeys(c.State) {
		rows = append(rows, difference{kind: "State", name: key, Change: c.State[key]})
	}
	if c.Page.Route != nil {
		rows = append(rows, difference{kind: "Page", name: "route", Change: *c.Page.Route})
	}
	list := func(kind, word string, names []string) {
		for _, name := range names {
			rows = append(rows, difference{kind: kind, name: name, word: word})
		}
	}
	list("Record", "appeared", c.Records.Added)
	list("Record", "went away", c.Records.Removed)
	list("Action", "appeared", c.Actions.Added)
	list("Action", "went away", c.Actions.Removed)
	return rows
}
