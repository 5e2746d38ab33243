package console

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/draft"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/templates"
)

// editing is one request of the editor, with the state that its browser keeps.
type editing struct {
	*Console
	r     *http.Request
	draft *draft.Draft
	saved savedDraft
	view  templates.Editor
}

// savedDraft is the flow as the editor last loaded or saved it. It is zero for a new flow.
type savedDraft struct {
	ID   string `json:"id"`
	ETag string `json:"etag"`
	JSON string `json:"json"`
}

func savedFrom(record catalog.FlowRecord) savedDraft {
	return savedDraft{record.ID, record.ETag, draft.Of(record.Flow).JSON}
}

func (c *Console) newFlowForm(*http.Request) (templ.Component, error) {
	return templates.NewFlow(templates.Form{}), nil
}

// newFlow stores nothing yet, because only a valid flow can be saved.
func (c *Console) newFlow(r *http.Request) (templ.Component, error) {
	name := filter(r, "name")
	if err := c.checkNewName(r, name); err != nil {
		return c.rejected(r, err, templates.NewFlow)
	}
	query := url.Values{"name": {name}, "description": {filter(r, "description")}, "kind": {filter(r, "kind")}}
	return goTo("/design/new?"+query.Encode(), nil)
}

func (c *Console) checkNewName(r *http.Request, name string) error {
	problems := flows.CheckName(name).Under("name")
	if _, err := c.Catalog.Flow(r.Context(), name); err == nil {
		problems.Add("name", "belongs to another flow; choose a different one")
	} else if !fault.Is(err, fault.NotFound) {
		return err
	}
	return catalog.Invalid(problems, "the flow needs another name")
}

func (c *Console) editNewFlow(r *http.Request) (templ.Component, error) {
	e := editing{Console: c, r: r, draft: draft.New(filter(r, "name"), filter(r, "description"), flows.Kind(filter(r, "kind")))}
	view, err := e.show("")
	return templates.EditorPage(view), err
}

func (c *Console) editableFlow(r *http.Request) (catalog.FlowRecord, error) {
	record, err := c.Catalog.Flow(r.Context(), r.PathValue("id"))
	if record.SystemManaged {
		err = fault.New(fault.Conflict, "Stepwell manages this flow; to change it, edit its agent and publish the entry")
	}
	return record, err
}

func (c *Console) editFlow(r *http.Request) (templ.Component, error) {
	record, err := c.editableFlow(r)
	if err != nil {
		return nil, err
	}
	e := editing{Console: c, r: r, draft: draft.Of(record.Flow), saved: savedFrom(record)}
	view, err := e.show("")
	return templates.EditorPage(view), err
}

// applyEdit answers with the editor as it is after one edit or command. A refusal is part of that answer.
func (c *Console) applyEdit(r *http.Request) (templ.Component, error) {
	e := editing{Console: c, r: r, draft: &draft.Draft{}}
	err := cmp.Or(json.Unmarshal([]byte(r.FormValue("draft")), e.draft), json.Unmarshal([]byte(r.FormValue("saved")), &e.saved))
	if err != nil || !json.Valid([]byte(e.draft.JSON)) || e.saved.ID != "" && !json.Valid([]byte(e.saved.JSON)) {
		return nil, fault.New(fault.Malformed, "the editor's state cannot be read; reload the page")
	}
	e.draft.Known = c.known(r.Context())
	op, value, typedYAML := r.FormValue("op"), r.FormValue("value"), ""
	if err := e.perform(op, value); err != nil {
		refusal := fault.Public(c.Log, err)
		e.view.Refusal = templates.Form{Message: refusal.Message, Problems: problemsOf(refusal)}
	}
	if op == "yaml" {
		typedYAML = value
	}
	view, err := e.show(typedYAML)
	return templates.EditorView(view), err
}

func (e *editing) perform(op, value string) error {
	switch op {
	case "show":
		return nil
	case "save":
		return e.save()
	case "run":
		return e.saveAndLeave("/run?version=" + templates.DraftVersion)
	case "publish":
		return e.saveAndLeave("/publish")
	case "merge":
		return e.merge(value, e.r.PostForm["theirs"])
	case "copy":
		return e.saveCopy()
	}
	return e.draft.Apply(op, e.r.FormValue("path"), value)
}

func (e *editing) show(typedYAML string) (v templates.Editor, err error) {
	if e.draft.Known == nil {
		e.draft.Known = e.known(e.r.Context())
	}
	v = e.view
	v.Flow, v.Problems = e.check()
	v.Form, v.Stored, v.Unsaved = e.draft.Form(), e.saved.ID, e.draft.Differs(e.saved.JSON)
	v.Draft, v.Saved = string(flows.Canonical(e.draft)), string(flows.Canonical(e.saved))
	v.YAML, v.Marks, err = e.draft.Source(typedYAML, v.Problems)
	return v, err
}

func (e *editing) check() (flows.Flow, flows.Problems) {
	flow, problems := e.draft.Flow()
	if e.saved.ID != "" && flow.Name != e.saved.ID {
		problems.Add("name", "must stay %q, because a flow cannot be renamed", e.saved.ID)
	}
	return flow, problems
}
