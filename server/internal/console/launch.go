package console

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/pages"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/server/internal/store"
	"github.com/stepwell-run/stepwell/templates"
)

// promptSchema is the usual input of a flow of agents that declares none.
const promptSchema = `{"type": "object", "properties": {"prompt": {"type": "string", "title": "Prompt"}}}`

func (c *Console) launchView(r *http.Request) (l templates.FlowLaunch, err error) {
	record, err := c.Catalog.Flow(r.Context(), r.PathValue("id"))
	if err != nil {
		return l, err
	}
	l = templates.FlowLaunch{Version: cmp.Or(filter(r, "version"), record.ActiveVersion, templates.DraftVersion), Key: store.NewID()}
	if l.Version == templates.DraftVersion && !auth.From(r.Context()).Can(auth.Editor) {
		return l, fault.New(fault.Forbidden, "a draft run needs the editor role")
	}
	l.Flow, err = c.flowAt(r.Context(), record, l.Version)
	l.Input.Name, l.Subject = "input", c.subjectFields(r.Context(), l.Definition.App)
	if r.FormValue("as") != "json" {
		l.Input.Schema = inputSchema(l.Definition)
	}
	return l, err
}

func inputSchema(d flows.Definition) json.RawMessage {
	switch {
	case d.InputSchema != nil:
		return d.InputSchema
	case d.Kind == flows.KindPage && len(d.Params) > 0:
		return flows.Canonical(page.Schema(d.Params))
	case d.Kind == flows.KindDirect, d.Kind == flows.KindOrchestration, d.Kind == flows.KindRouting:
		return json.RawMessage(promptSchema)
	}
	return nil
}

// subjectFields suggest the users who are connected. A page flow's only one is filled in.
func (c *Console) subjectFields(ctx context.Context, app string) []templates.Field {
	known := c.known(ctx)
	apps := templates.Field{Name: "subject.app", Label: "App", Default: app, Options: append([]templates.Option{{Label: "None"}}, templates.Options(known.Names("app")...)...)}
	user, tenant := templates.Field{Name: "subject.user", Label: "User"}, templates.Field{Name: "subject.tenant", Label: "Tenant"}
	tabs, total := c.Pages.List(ctx, pages.Filter{App: app, Limit: pageSize})
	for _, tab := range tabs {
		if !slices.Contains(user.Suggestions, tab.User) {
			user.Suggestions = append(user.Suggestions, tab.User)
		}
	}
	if app != "" && total == 1 {
		user.Default, tenant.Default = tabs[0].User, tabs[0].Tenant
	}
	return []templates.Field{apps, user, tenant}
}

func (c *Console) launchForm(r *http.Request) (templ.Component, error) {
	l, err := c.launchView(r)
	return templates.LaunchPage(l, templates.Form{}), err
}

func (c *Console) launch(r *http.Request) (templ.Component, error) {
	l, err := c.launchView(r)
	if err != nil {
		return nil, err
	}
	run, err := c.startFromForm(r, l)
	if err != nil {
		return c.rejected(r, err, func(f templates.Form) templ.Component { return templates.LaunchPage(l, f) })
	}
	return goTo("/runs/"+run.ID, nil)
}

func (c *Console) startFromForm(r *http.Request, l templates.FlowLaunch) (run runs.Record, err error) {
	ctx := r.Context()
	input, problems := l.Input.Read(r.PostForm)
	request := runs.Request{
		Input: input, IdempotencyKey: r.FormValue("key"),
		Subject: auth.Subject{App: filter(r, "subject.app"), Tenant: filter(r, "subject.tenant"), User: filter(r, "subject.user")},
	}
	if request.Subject != (auth.Subject{}) {
		if _, err := c.Auth.App(ctx, request.Subject.App); fault.Is(err, fault.NotFound) {
			problems.Add("subject.app", "must be the app that the user belongs to")
		} else if err != nil {
			return run, err
		}
	}
	if problems != nil {
		return run, catalog.Invalid(problems, "the run was not started")
	}
	if l.Version == templates.DraftVersion {
		request.Snapshot, err = c.Catalog.PinDraft(ctx, l.Name)
	} else {
		request.Snapshot, err = c.Catalog.Pin(ctx, flows.FlowRef{FlowID: l.Name, Version: l.Version})
	}
	if err != nil {
		return run, err
	}
	return c.Runs.Start(ctx, request)
}
