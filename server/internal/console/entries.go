package console

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/work"
	"github.com/stepwell-run/stepwell/templates"
)

var entryKind = templates.ResourceKind{
	Section: "Entries", Noun: "entry", Path: "/entries", Role: string(auth.Editor),
	Lead:   "Forms through which people hand work to an agent or a flow.",
	Advice: "Bind one to an agent and publish it, and it has a page that people can use.",
}

var (
	entrySettings = settings{
		{Field: templates.Field{Name: "title", Label: "Title"}},
		{Field: templates.Field{Name: "description", Label: "Description", Control: templates.Prose}, as: asProse},
		{Field: templates.Field{Name: "binding.kind", Label: "The work goes to", Default: "agent", Options: []templates.Option{{Value: "agent", Label: "An agent"}, {Value: "flow", Label: "A flow"}}}},
		{Field: templates.Field{Name: "binding.id", Label: "Its name", Required: true}},
		{Field: templates.Field{Name: "binding.generation", Label: "The agent's generation", Control: templates.Number, Placeholder: "The newest, when you publish"}, as: asLiteral},
		{Field: templates.Field{Name: "binding.version", Label: "The flow's version", Placeholder: "The active one"}},
	}
	entryFieldSettings = settings{
		{Field: templates.Field{Name: "name", Label: "Name"}},
		{Field: templates.Field{Name: "label", Label: "Label"}},
		{Field: templates.Field{Name: "type", Label: "Type", Default: "text", Options: templates.Options("text", "number", "integer", "boolean", "choice", "date")}},
		{Field: templates.Field{Name: "description", Label: "Hint", Control: templates.Prose}, as: asProse},
		{Field: templates.Field{Name: "options", Label: "Options of a choice, one on each line", Control: templates.Prose}, as: asLines},
		{Field: templates.Field{Name: "required", Label: "Required", Control: templates.Checkbox}, as: asLiteral},
		{Field: templates.Field{Name: "multiline", Label: "Several lines of text", Control: templates.Checkbox}, as: asLiteral},
		{Field: templates.Field{Name: "remove", Label: "Remove", Control: templates.Checkbox}, as: asExtra},
	}
)

func (c *Console) entryList(r *http.Request) (templ.Component, error) {
	found, err := c.Catalog.Entries(r.Context(), filter(r, "after"), pageSize+1)
	return listOf(r, entryKind, found, []string{"Goes to"}, func(e catalog.EntryRecord) templates.ResourceRow {
		return templates.ResourceRow{Name: e.Name, Tag: entryTag(e), About: e.Title, Changed: e.UpdatedAt, Cells: []string{string(e.Binding.Kind) + " " + e.Binding.Key()}}
	}), err
}

func entryTag(e catalog.EntryRecord) string {
	switch {
	case e.Published:
		return "published"
	case e.Publication != nil:
		return "unpublished changes"
	}
	return "draft"
}

func (c *Console) entryPage(r *http.Request) (page templates.Resource, all settings, err error) {
	page, all = resourceAt(r, entryKind), entrySettings.named(r)
	page.RowsTitle, page.RowsHint, page.AddRow = "Fields", "With none, the form is one required text, prompt. A field that is left empty is dropped.", "Add a field"
	if page.Name == "" {
		page.Fields, page.Rows = all.fields(nil), entryRows(nil, 1)
		return page, all, nil
	}
	entry, err := c.Catalog.Entry(r.Context(), page.Name)
	if err != nil {
		return page, all, err
	}
	page.Fields, page.Rows = all.fields(entry), entryRows(entry.Fields, len(entry.Fields)+1)
	page.Tag, page.Changed, page.ChangedBy = entryTag(entry), entry.UpdatedAt, entry.UpdatedBy
	if !entry.Published {
		page.Actions = []templates.ResourceAction{{Label: "Publish", Path: "/publish", Role: string(auth.Editor)}}
	}
	if p := entry.Publication; p != nil {
		page.Facts = []templates.ResourceFact{
			{Name: "Its page", Text: "Open the form", Path: "/entries/" + page.Name + "/form"},
			{Name: "Runs", Text: p.FlowID + " " + p.FlowVersion, Path: "/flows/" + p.FlowID},
		}
	}
	items, err := c.Work.List(r.Context(), work.Filter{Entry: page.Name, Limit: 10})
	page.Submissions = viewsOf(items, workView)
	return page, all, err
}

func rowPrefix(i int) string { return fmt.Sprintf("fields[%d].", i) }

// entryRows gives count rows of the form, of which the first show the stored fields.
func entryRows(stored []flows.Field, count int) (rows [][]templates.Field) {
	for i := range count {
		var record any
		if i < len(stored) {
			record = stored[i]
		}
		rows = append(rows, viewsOf(entryFieldSettings.fields(record), func(f templates.Field) templates.Field {
			f.Name = rowPrefix(i) + f.Name
			return f
		}))
	}
	return rows
}

// closeUpRows drops the posted rows that are empty or removed, and numbers the
// rest as the list will be, so that each problem's path is its field's name.
func closeUpRows(form url.Values) (kept int) {
	typed := maps.Clone(form)
	maps.DeleteFunc(form, func(name string, _ []string) bool { return strings.HasPrefix(name, "fields[") })
	for i := 0; typed.Has(rowPrefix(i) + "type"); i++ {
		get := func(name string) string { return strings.TrimSpace(typed.Get(rowPrefix(i) + name)) }
		if get("remove") != "" || cmp.Or(get("name"), get("label"), get("description"), get("options")) == "" {
			continue
		}
		for _, s := range entryFieldSettings {
			form.Set(rowPrefix(kept)+s.Name, typed.Get(rowPrefix(i)+s.Name))
		}
		kept++
	}
	form.Set(rowPrefix(kept)+"type", string(flows.FieldText))
	return kept
}

func (c *Console) entry(r *http.Request) (templ.Component, error) {
	page, all, err := c.entryPage(r)
	if err != nil || !posted(r) {
		return templates.ResourcePage(page, templates.Form{}), err
	}
	count := closeUpRows(r.PostForm)
	if page.Rows = entryRows(nil, count+1); r.PostForm.Has("add") {
		return templates.ResourcePage(page, templates.Form{Values: r.PostForm}), nil
	}
	var problems flows.Problems
	object, fields := all.read(r.PostForm, "", &problems), []any{}
	for i := range count {
		fields = append(fields, entryFieldSettings.read(r.PostForm, rowPrefix(i), &problems))
	}
	object["fields"] = fields
	var draft flows.Entry
	name, err := nameToSave(r, page, func(name string) (catalog.EntryRecord, error) { return c.Catalog.Entry(r.Context(), name) })
	if err = together(err, decodeObject(object, problems, &draft)); err == nil {
		_, err = c.Catalog.PutEntry(r.Context(), name, draft)
	}
	return c.saved(r, err, name, all, page)
}

func (c *Console) publishEntry(r *http.Request) (templ.Component, error) {
	page, _, err := c.entryPage(r)
	if err != nil {
		return nil, err
	}
	if _, err := c.Catalog.PublishEntry(r.Context(), page.Name); err != nil {
		return c.rejected(r, err, func(f templates.Form) templ.Component {
			f.Values = nil // the post held no form
			return templates.ResourcePage(page, f)
		})
	}
	return goTo("/entries/"+page.Name, nil)
}
