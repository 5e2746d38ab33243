package api

import (
	"context"
	"net/http"
	"strconv"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/receipts"
)

// Receipts adds the routes that read what pages did.
func (a *API) Receipts(ledger *receipts.Ledger) {
	const tag = "Pages"
	r := receiptRoutes{ledger}
	Route(a, Op{ID: "listReceipts", Method: http.MethodGet, Path: "/api/receipts", Tag: tag, Summary: "List receipts, the last to arrive first", Role: auth.Viewer, Users: true}, r.list)
	Route(a, Op{ID: "getReceipt", Method: http.MethodGet, Path: "/api/receipts/{id}", Tag: tag, Summary: "Get a receipt", Role: auth.Viewer, Users: true}, r.get)
	Route(a, Op{ID: "listLostReceipts", Method: http.MethodGet, Path: "/api/lostReceipts", Tag: tag, Summary: "List the times that a tab's outbox overflowed", Role: auth.Viewer}, r.losses)
}

type receiptRoutes struct{ ledger *receipts.Ledger }

func (r receiptRoutes) list(ctx context.Context, in *struct {
	Paging
	App     string `query:"app"`
	Tenant  string `query:"tenant"`
	User    string `query:"user"`
	Action  string `query:"action" doc:"An action or flow. A row action matches by its name, whatever the record."`
	RunID   string `query:"runId"`
	Outcome string `query:"outcome" enum:"ok,failed"`
}) (*JSON[List[receipts.StoredReceipt]], error) {
	before, err := in.AfterInt()
	if err != nil {
		return nil, err
	}
	found, more, err := r.ledger.List(ctx, receipts.Filter{
		App: in.App, Tenant: in.Tenant, User: in.User, Action: in.Action, RunID: in.RunID, Outcome: in.Outcome, Before: before, Limit: in.Limit,
	})
	return newPage(in.Paging, found, more, func(r receipts.StoredReceipt) string { return strconv.FormatInt(r.Seq, 10) }), err
}

func (r receiptRoutes) get(ctx context.Context, in *struct {
	ID string `path:"id"`
}) (*JSON[receipts.StoredReceipt], error) {
	return Reply(r.ledger.Get(ctx, in.ID))
}

func (r receiptRoutes) losses(ctx context.Context, in *struct{ Paging }) (*JSON[List[receipts.Loss]], error) {
	before, err := in.AfterInt()
	if err != nil {
		return nil, err
	}
	found, err := r.ledger.Losses(ctx, before, in.Fetch())
	return NewList(in.Paging, found, func(l receipts.Loss) string { return strconv.FormatInt(l.Seq, 10) }), err
}
