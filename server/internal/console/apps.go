package console

import (
	"net/http"
	"strings"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/server/internal/api"
	"github.com/stepwell-run/stepwell/server/internal/assistant"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/templates"
)

// The parts of an app's page. Each is saved by itself, as in the API.
const (
	appOrigins   = "origins"
	appAssistant = "assistant"
	appAgents    = "agents"
)

var appKind = templates.ResourceKind{
	Section: "Apps", Noun: "app", Path: "/apps", Role: string(auth.Admin),
	Lead:     "The web apps whose pages may connect.",
	Advice:   "Register one with the origins that its pages are served from.",
	Warning:  "Its tokens are revoked and its tabs disconnected. Its receipts stay.",
	Variant:  "part",
	Variants: []templates.Option{{Value: appOrigins, Label: "Origins"}, {Value: appAssistant, Label: "Assistant"}, {Value: appAgents, Label: "Users' agents"}},
	Parts:    true,
}

var appSettings = map[string]settings{
	appOrigins: {{Field: templates.Field{
		Name: "origins", Label: "Origins", Control: templates.Code, Required: true, Placeholder: "https://app.example.com",
		Hint: "Where its pages are served from, one on each line.",
	}, as: asLines}},
	appAssistant: {
		{Field: templates.Field{Name: "agent", Label: "The agent that answers", Placeholder: "The built-in one"}},
		{Field: templates.Field{Name: "entry", Label: "Or the entry that answers", Hint: "A published entry that takes the text field prompt."}},
		{Field: templates.Field{Name: "disabled", Label: "Refuse every message", Control: templates.Checkbox, Hint: "The panel is then a command palette."}, as: asLiteral},
		{Field: templates.Field{Name: "messagesPerMinute", Label: "Messages in a minute, for each user", Control: templates.Number}, as: asLiteral},
		{Field: templates.Field{Name: "tokensPerMessage", Label: "Tokens for one message", Control: templates.Number}, as: asLiteral},
		{Field: templates.Field{Name: "tokensPerDay", Label: "Tokens in a day, for each user", Control: templates.Number}, as: asLiteral},
	},
	appAgents: {{Field: templates.Field{
		Name: "flows", Label: "Flows", Control: templates.Code, Hint: "The flows that a user's own agent may start over MCP, one on each line.",
	}, as: asLines}},
}

func (c *Console) appList(r *http.Request) (templ.Component, error) {
	found, err := c.Auth.Apps(r.Context(), filter(r, "after"), pageSize+1)
	return listOf(r, appKind, found, []string{"Origins"}, func(app auth.App) templates.ResourceRow {
		return templates.ResourceRow{Name: app.Name, Changed: app.UpdatedAt, Cells: []string{strings.Join(app.Origins, ", ")}}
	}), err
}

func (c *Console) app(r *http.Request) (_ templ.Component, err error) {
	page := resourceAt(r, appKind)
	var stored any
	if page.Name == "" {
		page.Chosen, page.Variants = appOrigins, nil
	} else {
		page.Chosen = appKind.Choose(filter(r, "part"))
		stored, err = c.describeApp(r, &page)
	}
	all := appSettings[page.Chosen].named(r)
	if page.Fields = all.fields(stored); err != nil || !posted(r) {
		return templates.ResourcePage(page, templates.Form{}), err
	}
	name, err := nameToSave(r, page, func(name string) (auth.App, error) { return c.Auth.App(r.Context(), name) })
	if err == nil {
		err = c.saveApp(r, name, page.Chosen)
	}
	return c.saved(r, err, name, all, page)
}

// describeApp returns what is stored of the page's chosen part.
func (c *Console) describeApp(r *http.Request, page *templates.Resource) (any, error) {
	app, err := c.Auth.App(r.Context(), page.Name)
	of := []string{"app", page.Name}
	page.Changed, page.Facts = app.UpdatedAt, []templates.ResourceFact{
		{Name: "Pages", Text: "Connected now", Path: "/pages", Query: of},
		{Name: "Receipts", Text: "What they did", Path: "/receipts", Query: of},
		{Name: "Runs", Text: "For its users", Path: "/runs", Query: of},
	}
	switch {
	case err != nil || page.Chosen == appOrigins:
		return app, err
	case page.Chosen == appAssistant:
		return c.Assistant.Settings(r.Context(), app.Name)
	}
	ids, err := c.Catalog.OfferedToAgents(r.Context(), app.Name)
	return api.OfferedFlows{Flows: ids}, err
}

func (c *Console) saveApp(r *http.Request, name, part string) (err error) {
	switch part {
	case appOrigins:
		_, err = c.Auth.PutApp(r.Context(), name, templates.Lines(r.PostFormValue("origins")))
	case appAssistant:
		var wanted assistant.AssistantSettings
		if err = appSettings[part].decode(r, &wanted); err == nil {
			_, err = c.Assistant.PutSettings(r.Context(), name, wanted)
		}
	default:
		err = c.Catalog.OfferToAgents(r.Context(), name, templates.Lines(r.PostFormValue("flows")))
	}
	return err
}
