package console

import (
	"encoding/json"
	"net/http"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/runs"
	"github.com/stepwell-run/stepwell/templates"
)

func (c *Console) inbox(r *http.Request) (templ.Component, error) {
	open, err := c.Runs.Inputs(r.Context(), runs.InputFilter{Status: runs.InputStatusOpen, After: filter(r, "after"), Limit: pageSize + 1})
	open, next := firstPage(open, func(q runs.InputRequest) string { return q.ID })
	return templates.Inbox(viewsOf(open, questionView), filter(r, "after") != "", next), err
}

func questionView(q runs.InputRequest) templates.Question {
	return templates.Question{
		ID: q.ID, RunID: q.RunID, FlowID: q.FlowID, App: q.Subject.App, Tenant: q.Subject.Tenant, User: q.Subject.User,
		Type: q.Type, Prompt: q.Prompt, Options: q.Options, Assignees: q.Assignees, Details: q.Details, CreatedAt: q.CreatedAt, ExpiresAt: q.ExpiresAt,
	}
}

// answerQuestion leads back to where the question was shown.
func (c *Console) answerQuestion(r *http.Request) (templ.Component, error) {
	value, _ := json.Marshal(r.PostFormValue("value")) // a string always encodes
	switch flows.InputType(r.PostFormValue("type")) {
	case flows.InputConfirmation, flows.InputChoice:
		value = json.RawMessage(r.PostFormValue("value")) // as JSON, since a form would change an option's line breaks
	}
	back := backTo(r, "/inbox")
	if _, err := c.Runs.Answer(r.Context(), r.PathValue("id"), r.PathValue("input"), value); err != nil {
		return c.rejected(r, err, func(f templates.Form) templ.Component { return templates.AnswerRefused(f, back) })
	}
	return goTo(back, nil)
}
