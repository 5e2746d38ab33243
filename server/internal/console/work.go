package console

import (
	"net/http"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/server/internal/work"
	"github.com/stepwell-run/stepwell/templates"
)

// entryForm shows a published entry to the people who use it, and takes what they submit.
func (c *Console) entryForm(r *http.Request) (templ.Component, error) {
	entry, err := c.Catalog.Entry(r.Context(), r.PathValue("name"))
	if err != nil {
		return nil, err
	} else if entry.Publication == nil {
		return nil, fault.New(fault.NotFound, "entry %q has not been published", entry.Name)
	}
	// The key makes one submission of a form that is sent twice.
	page := func(f templates.Form) templ.Component {
		return templates.EntryForm(entry.Name, &entry.Publication.Entry, store.NewID(), f)
	}
	if !posted(r) {
		return page(templates.Form{}), nil
	}
	input, problems := templates.SchemaForm{Name: "input", Schema: entry.Publication.InputSchema()}.Read(r.PostForm)
	var item work.WorkItem
	if err = catalog.Invalid(problems, "nothing was sent"); err == nil {
		item, err = c.Work.Submit(r.Context(), work.Submission{Entry: entry.Name, Input: input, IdempotencyKey: r.PostFormValue("key")})
	}
	if err != nil {
		return c.rejected(r, err, page)
	}
	return goTo("/work/"+item.ID, nil)
}

func (c *Console) workItem(r *http.Request) (templ.Component, error) {
	item, err := c.Work.Get(r.Context(), r.PathValue("id"))
	if err != nil {
		return nil, err
	}
	open, err := c.Runs.Inputs(r.Context(), runs.InputFilter{RunID: item.RunID, Status: runs.InputStatusOpen, Limit: pageSize})
	return templates.WorkPage(workView(item), viewsOf(open, questionView)), err
}

func workView(item work.WorkItem) templates.Work {
	return templates.Work{ID: item.ID, Entry: item.Entry, Run: templates.Run{
		ID: item.RunID, Status: string(item.Status), StartedBy: item.SubmittedBy, CreatedAt: item.CreatedAt,
		Input: item.Input, Output: item.Output, Error: (*templates.RunError)(item.Error),
	}}
}
