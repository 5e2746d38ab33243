package console

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/triggers"
	"github.com/stepwell-run/stepwell/templates"
)

func (c *Console) triggerRoutes() {
	c.route("GET /triggers", auth.Viewer, c.triggerList)
	c.route("GET /triggers/{name}", auth.Viewer, c.triggerPage)
	c.route("GET /new/trigger", auth.Editor, c.newTrigger)
	c.route("POST /new/trigger", auth.Editor, c.saveTrigger)
	c.route("POST /triggers/{name}", auth.Editor, c.saveTrigger)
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
	return templates.Triggers(viewsOf(list, triggerView), next), err
}

// triggerForm returns the page of the trigger that the request names, or of a new one of some type.
func (c *Console) triggerForm(r *http.Request) (t triggers.Trigger, page func(templates.Form) templ.Component, err error) {
	if name := r.PathValue("name"); name != "" {
		if t, err = c.Triggers.Get(r.Context(), name); err != nil {
			return t, nil, err
		}
	} else if t.Type = triggers.Type(r.FormValue("type")); t.Type != triggers.Interval && t.Type != triggers.Webhook {
		t.Type = triggers.Cron
	}
	known, err := c.Catalog.Flows(r.Context(), catalog.FlowFilter{}, "", maxOffered)
	names := viewsOf(known, func(f catalog.FlowRecord) string { return f.ID })
	return t, func(f templates.Form) templ.Component { return templates.TriggerPage(triggerView(t), names, f) }, err
}

func (c *Console) newTrigger(r *http.Request) (templ.Component, error) {
	_, page, err := c.triggerForm(r)
	if err != nil {
		return nil, err
	}
	return page(templates.Form{}), nil
}

func (c *Console) triggerPage(r *http.Request) (templ.Component, error) {
	t, page, err := c.triggerForm(r)
	if err != nil {
		return nil, err
	}
	values := url.Values{
		"flow.version": {t.Flow.Version}, "flow.flowId": {t.Flow.FlowID}, "cron": {t.Cron}, "timeZone": {t.TimeZone}, "every": {t.Every},
		"missed": {t.Missed}, "overlap": {t.Overlap}, "input": {string(t.Input)}, "paused": {strconv.FormatBool(t.Paused)},
	}
	if s := t.Subject; s != nil {
		values["subject.app"], values["subject.tenant"], values["subject.user"] = []string{s.App}, []string{s.Tenant}, []string{s.User}
	}
	return page(templates.Form{Values: values}), nil
}

func (c *Console) saveTrigger(r *http.Request) (templ.Component, error) {
	t, page, err := c.triggerForm(r)
	if err != nil {
		return nil, err
	}
	change, err := readTrigger(r.PostForm, t.Type)
	if t.Name == "" && err == nil {
		t.Name = strings.TrimSpace(r.PostFormValue("name"))
		if _, absent := c.Triggers.Get(r.Context(), t.Name); absent == nil {
			err = fault.Fields{{Path: "name", Message: "is taken"}}.Err("there is a trigger %q already", t.Name)
		}
	}
	if err == nil {
		_, err = c.Triggers.Put(r.Context(), t.Name, change)
	}
	if err != nil {
		return c.rejected(r, err, page)
	}
	return goTo("/triggers/"+t.Name, nil)
}

// readTrigger passes a form through the decoder that the API uses, so both refuse the same things.
func readTrigger(form url.Values, kind triggers.Type) (change triggers.TriggerChange, _ error) {
	get := func(name string) string { return strings.TrimSpace(form.Get(name)) }
	change.TriggerSpec = triggers.TriggerSpec{
		Type: kind, Flow: flows.FlowRef{FlowID: get("flow.flowId"), Version: get("flow.version")}, Cron: get("cron"), TimeZone: get("timeZone"),
		Every: get("every"), Missed: get("missed"), Overlap: get("overlap"), Input: json.RawMessage(get("input")), Paused: get("paused") == "true",
	}
	if subject := (auth.Subject{App: get("subject.app"), Tenant: get("subject.tenant"), User: get("subject.user")}); subject != (auth.Subject{}) {
		change.Subject = &subject
	}
	if secret := get("secret"); secret != "" {
		change.Secret = &secret
	}
	body, err := json.Marshal(change)
	if err != nil {
		return change, fault.Fields{{Path: "input", Message: "is not JSON: " + errors.Unwrap(err).Error()}}.Err("the trigger cannot be saved")
	}
	var checked triggers.TriggerChange
	problems := flows.Decode(body, &checked)
	return checked, catalog.Invalid(problems, "the trigger cannot be saved")
}
