package console

import (
	"net/http"
	"strings"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/templates"
)

var appKind = templates.ResourceKind{
	Section: "Apps", Noun: "app", Path: "/apps", Role: string(auth.Admin),
	Lead:    "The web apps whose pages may connect.",
	Advice:  "Register one with the origins that its pages are served from.",
	Warning: "Its tokens are revoked and its tabs disconnected. Its receipts stay.",
}

var appSettings = settings{
	{Field: templates.Field{
		Name: "origins", Label: "Origins", Control: templates.Code, Required: true, Placeholder: "https://app.example.com",
		Hint: "Where its pages are served from, one on each line.",
	}, as: asLines},
}

func (c *Console) appList(r *http.Request) (templ.Component, error) {
	found, err := c.Auth.Apps(r.Context(), filter(r, "after"), pageSize+1)
	return listOf(r, appKind, found, []string{"Origins"}, func(app auth.App) templates.ResourceRow {
		return templates.ResourceRow{Name: app.Name, Changed: app.UpdatedAt, Cells: []string{strings.Join(app.Origins, ", ")}}
	}), err
}

func (c *Console) app(r *http.Request) (_ templ.Component, err error) {
	page, all := resourceAt(r, appKind), appSettings.named(r)
	var stored auth.App
	if page.Name != "" {
		stored, err = c.Auth.App(r.Context(), page.Name)
		of := []string{"app", page.Name}
		page.Facts = []templates.ResourceFact{
			{Name: "Pages", Text: "Connected now", Path: "/pages", Query: of},
			{Name: "Receipts", Text: "What they did", Path: "/receipts", Query: of},
			{Name: "Runs", Text: "For its users", Path: "/runs", Query: of},
		}
	}
	if page.Fields, page.Changed = all.fields(stored), stored.UpdatedAt; err != nil || !posted(r) {
		return templates.ResourcePage(page, templates.Form{}), err
	}
	name, err := nameToSave(r, func(name string) (auth.App, error) { return c.Auth.App(r.Context(), name) })
	if err == nil {
		_, err = c.Auth.PutApp(r.Context(), name, templates.Lines(r.PostFormValue("origins")))
	}
	return c.saved(r, err, name, all, page)
}
