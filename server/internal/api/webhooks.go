package api

import (
	"context"
	"net/http"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/webhooks"
)

// Webhooks adds the routes of outgoing webhooks. Only admins read them, since an address may itself be a secret.
func (a *API) Webhooks(service *webhooks.Service) {
	const tag, one = "Webhooks", "/api/webhooks/{name}"
	Route(a, Op{ID: "listWebhooks", Method: http.MethodGet, Path: "/api/webhooks", Tag: tag, Summary: "List webhooks", Role: auth.Admin},
		func(ctx context.Context, in *struct{ Paging }) (*JSON[List[webhooks.Webhook]], error) {
			list, err := service.List(ctx, in.After(), in.Fetch())
			return NewList(in.Paging, list, func(w webhooks.Webhook) string { return w.Name }), err
		})
	Route(a, Op{ID: "getWebhook", Method: http.MethodGet, Path: one, Tag: tag, Summary: "Get a webhook", Role: auth.Admin},
		func(ctx context.Context, in *namePath) (*JSON[webhooks.Webhook], error) {
			return Reply(service.Get(ctx, in.Name))
		})
	Route(a, Op{ID: "putWebhook", Method: http.MethodPut, Path: one, Tag: tag, Summary: "Create or replace a webhook", Role: auth.Admin,
		Adjust: authoredBody[webhooks.WebhookChange](a)}, putAuthored(service.Put))
	Route(a, Op{ID: "deleteWebhook", Method: http.MethodDelete, Path: one, Tag: tag, Summary: "Remove a webhook and its messages", Role: auth.Admin},
		func(ctx context.Context, in *namePath) (*struct{}, error) { return nil, service.Delete(ctx, in.Name) })
	Route(a, Op{ID: "listDeliveries", Method: http.MethodGet, Path: one + "/deliveries", Tag: tag, Summary: "List a webhook's messages, newest first", Role: auth.Admin},
		func(ctx context.Context, in *struct {
			Name   string `path:"name"`
			Status string `query:"status" enum:"pending,delivered,failed"`
			Paging
		}) (*JSON[List[webhooks.Delivery]], error) {
			list, err := service.Deliveries(ctx, in.Name, in.Status, in.After(), in.Fetch())
			return NewList(in.Paging, list, func(d webhooks.Delivery) string { return d.ID }), err
		})
	Route(a, Op{ID: "resendDelivery", Method: http.MethodPost, Path: one + "/deliveries/{id}/resend", Tag: tag, Summary: "Send a message again now", Role: auth.Admin},
		func(ctx context.Context, in *struct {
			Name string `path:"name"`
			ID   string `path:"id"`
		}) (*struct{}, error) {
			return nil, service.Resend(ctx, in.Name, in.ID)
		})
}
