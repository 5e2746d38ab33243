package console

import (
	"net/http"
	"slices"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/triggers"
	"github.com/stepwell-run/stepwell/templates"
)

func (c *Console) triggerRoutes() {
	c.route("GET /triggers", auth.Viewer, c.triggerList)
	c.route("GET /triggers/{name}", auth.Viewer, c.trigger)
	c.route("GET /new/trigger", auth.Editor, c.trigger)
	c.route("POST /new/trigger", auth.Editor, c.trigger)
	c.route("POST /triggers/{name}", auth.Editor, c.trigger)
	c.route("POST /triggers/{name}/delete", auth.Editor, func(r *http.Request) (templ.Component, error) {
		return goTo("/triggers", c.Triggers.Delete(r.Context(), r.PathValue("name")))
	})
	c.route("POST /triggers/{name}/run", auth.Operator, func(r *http.Request) (templ.Component, error) {
		run, err := c.Triggers.RunNow(r.Context(), r.PathValue("name"), "")
		return goTo("/runs/"+run.ID, err)
	})
}

func triggerView(t triggers.Trigger) templates.Trigger {
	return templates.Trigger{
		Name: t.Name, Type: string(t.Type), Flow: t.Flow, Cron: t.Cron, TimeZone: t.TimeZone, Every: t.Every, URL: t.URL,
		Paused: t.Paused, NextAt: t.NextAt, LastAt: t.LastAt, LastRunID: t.LastRunID, LastNote: t.LastNote,
	}
}

func (c *Console) triggerList(r *http.Request) (templ.Component, error) {
	list, err := c.Triggers.List(r.Context(), filter(r, "after"), pageSize+1)
	list, next := firstPage(list, func(t triggers.Trigger) string { return t.Name })
	return templates.Triggers(viewsOf(list, triggerView), filter(r, "after") != "", next), err
}

func triggerSettings(flowNames []string) settings {
	cron, interval, webhook := []string{string(triggers.Cron)}, []string{string(triggers.Interval)}, []string{string(triggers.Webhook)}
	scheduled := slices.Concat(cron, interval)
	return settings{
		{Field: templates.Field{Name: "flow.flowId", Label: "Flow", Required: true, Suggestions: flowNames}},
		{Field: templates.Field{Name: "flow.version", Label: "Version", Placeholder: "The active one"}},
		{Field: templates.Field{Name: "cron", Label: "Schedule", Required: true, Placeholder: "30 2 * * MON-FRI", Hint: "Minute, hour, day, month and weekday."}, only: cron},
		{Field: templates.Field{Name: "timeZone", Label: "Time zone", Placeholder: "UTC", Hint: "Such as Europe/Berlin or America/New_York."}, only: cron},
		{Field: templates.Field{Name: "every", Label: "Every", Required: true, Placeholder: "15m"}, only: interval},
		{Field: signingSecret, only: webhook, writeOnly: true},
		{Field: templates.Field{Name: "input", Label: "Input", Control: templates.Code, Placeholder: "{}", Hint: "JSON, the same for every run."}, only: scheduled, as: asJSON},
		{Field: templates.Field{Name: "missed", Label: "After downtime", Options: []templates.Option{
			{Label: "Run once for all that was missed"}, {Value: "skip", Label: "Skip what was missed"},
		}}, only: scheduled},
		{Field: templates.Field{Name: "overlap", Label: "While the last run has not ended", Options: []templates.Option{
			{Label: "Start another"}, {Value: "skip", Label: "Skip"},
		}}, only: scheduled},
		{Field: templates.Field{Name: "paused", Label: "Paused", Control: templates.Checkbox}, as: asLiteral},
	}
}

var subjectSettings = settings{
	{Field: templates.Field{Name: "subject.app", Label: "App"}},
	{Field: templates.Field{Name: "subject.tenant", Label: "Tenant"}},
	{Field: templates.Field{Name: "subject.user", Label: "User", Hint: "Page steps run in this user's tab."}},
}

// trigger shows the form of a stored trigger, or of a new one of some type, and saves it on POST.
func (c *Console) trigger(r *http.Request) (_ templ.Component, err error) {
	find := func(name string) (triggers.Trigger, error) { return c.Triggers.Get(r.Context(), name) }
	var stored triggers.Trigger
	if name := r.PathValue("name"); name != "" {
		stored, err = find(name)
	} else if stored.Type = triggers.Type(r.FormValue("type")); stored.Type != triggers.Interval && stored.Type != triggers.Webhook {
		stored.Type = triggers.Cron
	}
	all, page := triggerSettings(c.known(r.Context()).Names("flow")).of(string(stored.Type), false).named(r), triggerView(stored)
	page.Fields, page.Subject = all.fields(stored), subjectSettings.fields(stored)
	if err != nil || !posted(r) {
		return templates.TriggerPage(page, templates.Form{}), err
	}
	var problems flows.Problems
	var change triggers.TriggerChange
	typed := slices.Concat(all, subjectSettings).read(r.PostForm, "", &problems)
	typed["type"] = stored.Type
	name, err := nameToSave(r, templates.Resource{Name: stored.Name}, find)
	if err = together(err, decodeObject(typed, problems, &change)); err == nil {
		_, err = c.Triggers.Put(r.Context(), name, change)
	}
	if err != nil {
		return c.rejected(r, err, func(f templates.Form) templ.Component { return templates.TriggerPage(page, f) })
	}
	return goTo("/triggers/"+name, nil)
}
