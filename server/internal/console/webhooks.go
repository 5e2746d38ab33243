package console

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/webhooks"
	"github.com/stepwell-run/stepwell/templates"
)

var webhookKind = templates.ResourceKind{
	Section: "Webhooks", Noun: "webhook", Path: "/webhooks", Role: string(auth.Admin), Private: true,
	Lead:    "The systems that are told when a run ends or waits.",
	Advice:  "Add one, and it gets a signed message for each of the events that you choose.",
	Warning: "Its messages go too, also those that have not been delivered.",
}

var signingSecret = templates.Field{
	Name: "secret", Label: "Signing secret", Control: templates.Secret, Hint: "Make one with: openssl rand -base64 32. Left empty, a stored one stays.",
}

var webhookSettings = settings{
	{Field: templates.Field{Name: "url", Label: "URL", Required: true, Placeholder: "https://example.com/hooks/stepwell"}},
	{Field: signingSecret, writeOnly: true},
	{Field: templates.Field{
		Name: "events", Label: "Events", Control: templates.Code, Placeholder: "All", Hint: "One on each line, out of " + strings.Join(webhooks.EventTypes, ", ") + ".",
	}, as: asLines},
	{Field: templates.Field{Name: "flows", Label: "Flows", Control: templates.Code, Placeholder: "All", Hint: "Only the runs of these, one on each line."}, as: asLines},
}

func (c *Console) webhookList(r *http.Request) (templ.Component, error) {
	found, err := c.Webhooks.List(r.Context(), filter(r, "after"), pageSize+1)
	some := func(names []string) string { return cmp.Or(strings.Join(names, ", "), "all") }
	return listOf(r, webhookKind, found, []string{"Events", "Flows"}, func(w webhooks.Webhook) templates.ResourceRow {
		return templates.ResourceRow{Name: w.Name, About: w.URL, Changed: w.UpdatedAt, Cells: []string{some(w.Events), some(w.Flows)}}
	}), err
}

func (c *Console) webhook(r *http.Request) (_ templ.Component, err error) {
	page, all := resourceAt(r, webhookKind), webhookSettings.named(r)
	find := func(name string) (webhooks.Webhook, error) { return c.Webhooks.Get(r.Context(), name) }
	var stored webhooks.Webhook
	if page.Name != "" {
		stored, err = find(page.Name)
		page.Facts = []templates.ResourceFact{{Name: "Messages", Text: "What it was sent", Path: messagesPath(page.Name)}}
	}
	page.Changed, page.ChangedBy, page.Fields = stored.UpdatedAt, stored.UpdatedBy, all.fields(stored)
	if err != nil || !posted(r) {
		return templates.ResourcePage(page, templates.Form{}), err
	}
	var change webhooks.WebhookChange
	name, err := nameToSave(r, page, find)
	if err = together(err, all.decode(r, &change)); err == nil {
		_, err = c.Webhooks.Put(r.Context(), name, change)
	}
	return c.saved(r, err, name, all, page)
}

func messagesPath(webhook string) string {
	return webhookKind.Path + "/" + url.PathEscape(webhook) + "/messages"
}

func (c *Console) webhookMessages(r *http.Request) (templ.Component, error) {
	list := templates.MessageList{Webhook: r.PathValue("name"), Status: filter(r, "status"), Paged: filter(r, "before") != ""}
	found, err := c.Webhooks.Deliveries(r.Context(), list.Webhook, list.Status, filter(r, "before"), pageSize+1)
	found, list.Next = firstPage(found, func(d webhooks.Delivery) string { return d.ID })
	list.Messages = viewsOf(found, func(d webhooks.Delivery) templates.Message {
		about := gjson.GetManyBytes(d.Body, "type", "data.run.id", "data.run.flowId")
		return templates.Message{
			ID: d.ID, Status: d.Status, Attempts: d.Attempts, Error: d.Error, CreatedAt: d.CreatedAt, NextAt: d.NextAt,
			Event: about[0].Str, RunID: about[1].Str, Flow: about[2].Str,
		}
	})
	return templates.Messages(list), err
}

func (c *Console) resendMessage(r *http.Request) (templ.Component, error) {
	return goTo(messagesPath(r.PathValue("name")), c.Webhooks.Resend(r.Context(), r.PathValue("name"), r.PathValue("id")))
}
