package console

import (
	"net/http"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/pages"
	"github.com/stepwell-run/stepwell/templates"
)

func (c *Console) tabList(r *http.Request) (templ.Component, error) {
	f := pages.Filter{App: filter(r, "app"), User: filter(r, "user"), Before: filter(r, "before"), Limit: pageSize + 1}
	tabs, total := c.Pages.List(r.Context(), f)
	list := templates.TabList{App: f.App, User: f.User, Total: total, Paged: f.Before != ""}
	if len(tabs) > pageSize {
		tabs, list.Next = tabs[:pageSize], tabs[pageSize-1].Connection
	}
	for _, tab := range tabs {
		list.Tabs = append(list.Tabs, tabView(tab))
	}
	return templates.Tabs(list), nil
}

func (c *Console) tab(r *http.Request) (templ.Component, error) {
	user := auth.Subject{App: r.FormValue("app"), Tenant: r.FormValue("tenant"), User: r.FormValue("user")}
	tab, connected := c.Pages.Tab(r.Context(), user, r.FormValue("id"))
	return templates.TabPage(tabView(tab), connected), nil
}

func tabView(t pages.Tab) templates.Tab {
	return templates.Tab{
		ID: t.ID, Connection: t.Connection, App: t.App, Tenant: t.Tenant, User: t.User,
		Place: t.Place, ConnectedAt: t.ConnectedAt, Catalogue: t.Catalogue,
	}
}
