package console

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/server/internal/receipts"
	"github.com/stepwell-run/stepwell/templates"
)

// lossNotice is how long the list mentions that a tab lost receipts.
const lossNotice = 7 * 24 * time.Hour

// filter reads a query parameter as typed or pasted into a form.
func filter(r *http.Request, name string) string {
	return strings.TrimSpace(r.FormValue(name))
}

func (c *Console) receiptList(r *http.Request) (templ.Component, error) {
	f := templates.ReceiptFilter{App: filter(r, "app"), User: filter(r, "user"), Action: filter(r, "action"), Outcome: filter(r, "outcome"), RunID: filter(r, "runId")}
	before, _ := strconv.ParseInt(filter(r, "before"), 10, 64) // anything else is the first page
	found, more, err := c.Receipts.List(r.Context(), receipts.Filter{
		App: f.App, User: f.User, Action: f.Action, Outcome: f.Outcome, RunID: f.RunID, Before: before, Limit: pageSize,
	})
	if err != nil {
		return nil, err
	}
	list := templates.ReceiptList{Filter: f, Paged: before > 0}
	if more {
		list.Next = strconv.FormatInt(found[len(found)-1].Seq, 10)
	}
	for _, receipt := range found {
		list.Receipts = append(list.Receipts, receiptView(receipt))
	}
	losses, err := c.Receipts.Losses(r.Context(), 0, 1)
	if err == nil && len(losses) > 0 && time.Since(losses[0].ReceivedAt) < lossNotice {
		list.Loss = &templates.Loss{App: losses[0].App, User: losses[0].User, Count: int(losses[0].Count), At: losses[0].ReceivedAt}
	}
	return templates.Receipts(list), err
}

func (c *Console) receipt(r *http.Request) (templ.Component, error) {
	receipt, err := c.Receipts.Get(r.Context(), r.PathValue("id"))
	return templates.ReceiptPage(receiptView(receipt)), err
}

func receiptView(r receipts.StoredReceipt) templates.Receipt {
	return templates.Receipt{Receipt: r.Receipt, App: r.App, Tenant: r.Tenant, User: r.User, RunID: r.RunID, ReceivedAt: r.ReceivedAt}
}
