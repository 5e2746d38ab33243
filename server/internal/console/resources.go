package console

import (
	"cmp"
	"context"
	"net/http"
	"net/url"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/templates"
)

// resource adds the pages of one kind of thing that is kept by name. The form
// view shows a new or stored one on GET, and saves it on POST.
func (c *Console) resource(kind templates.ResourceKind, list, form view, remove func(context.Context, string) error) {
	role, reader := auth.Role(kind.Role), auth.Viewer
	if kind.Private {
		reader = role
	}
	c.route("GET "+kind.Path, reader, list)
	c.route("GET "+kind.NewPath(), role, form)
	c.route("POST "+kind.NewPath(), role, form)
	c.route("GET "+kind.Path+"/{name}", reader, form)
	c.route("POST "+kind.Path+"/{name}", role, form)
	c.route("POST "+kind.Path+"/{name}/delete", role, func(r *http.Request) (templ.Component, error) {
		return goTo(kind.Path, remove(r.Context(), r.PathValue("name")))
	})
}

func posted(r *http.Request) bool { return r.Method == http.MethodPost }

func resourceAt(r *http.Request, kind templates.ResourceKind) templates.Resource {
	return templates.Resource{ResourceKind: kind, Name: r.PathValue("name"), Saved: !posted(r) && r.URL.Query().Has("saved")}
}

func listOf[T any](r *http.Request, kind templates.ResourceKind, found []T, columns []string, row func(T) templates.ResourceRow) templ.Component {
	rows, next := firstPage(viewsOf(found, row), func(row templates.ResourceRow) string { return row.Name })
	return templates.ResourceList(kind, columns, rows, filter(r, "after") != "", next)
}

// checkSeen refuses a form that was opened before someone else saved. It refuses
// once: the form that is shown again has seen that change.
func checkSeen(r *http.Request, page templates.Resource) error {
	if seen := r.PostFormValue("seen"); seen == "" || seen == page.Stamp() {
		return nil
	}
	r.PostForm.Set("seen", page.Stamp())
	return fault.New(fault.Stale, "not saved: %s has changed this %s since you opened it; open it in another tab to compare, or save again to replace their change",
		cmp.Or(page.ChangedBy, "someone"), page.Noun)
}

// saved ends a post of a resource's form.
func (c *Console) saved(r *http.Request, err error, name string, all settings, page templates.Resource) (templ.Component, error) {
	if err != nil {
		return c.refused(r, err, all, page)
	}
	query := url.Values{"saved": {""}}
	if page.Parts {
		query.Set(page.Variant, page.Chosen)
	}
	return goTo(page.Path+"/"+name+"?"+query.Encode(), nil)
}
