package console

import (
	"cmp"
	"fmt"
	"net/http"

	"github.com/a-h/templ"

	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/registry"
	"github.com/stepwell-run/stepwell/templates"
)

var modelKind = templates.ResourceKind{
	Section: "Models", Noun: "model", Path: "/models", Role: string(auth.Admin),
	Lead:    "The providers that agents talk to. Keys are stored encrypted, and never shown again.",
	Advice:  "Name one default, and every agent uses it unless it names another.",
	Variant: "provider",
	Variants: []templates.Option{
		{Value: models.ProviderOpenAI, Label: "OpenAI or compatible"}, {Value: models.ProviderAnthropic, Label: "Anthropic"}, {Value: models.ProviderScripted, Label: "Scripted"},
	},
}

var (
	realProviders = []string{models.ProviderOpenAI, models.ProviderAnthropic}
	modelSettings = settings{
		{Field: templates.Field{Name: "model", Label: "Model", Required: true, Hint: "The provider's name for it."}, only: realProviders},
		{Field: templates.Field{Name: "baseUrl", Label: "Base URL", Hint: "The provider's own by default. For Ollama, http://localhost:11434/v1."}, only: realProviders},
		{Field: templates.Field{Name: "apiKey", Label: "API key", Control: templates.Secret, Hint: "Leave it empty to keep a stored key."}, only: realProviders, writeOnly: true},
		{Field: templates.Field{Name: "removeKey", Label: "Remove the stored key", Control: templates.Checkbox}, only: []string{hasSecret}, as: asExtra},
		{Field: templates.Field{Name: "embeddingModel", Label: "Embedding model", Hint: "For semantic routing."}, only: []string{models.ProviderOpenAI}},
		{Field: templates.Field{Name: "maxOutputTokens", Label: "Most tokens in one answer", Control: templates.Number}, only: realProviders, as: asLiteral},
		{Field: templates.Field{Name: "timeout", Label: "Timeout", Placeholder: "5m", Hint: "How long the provider may stay silent."}, only: realProviders},
		{Field: templates.Field{Name: "options", Label: "Options", Control: templates.Code, Hint: `JSON to add to each request, such as {"temperature": 0.2}.`}, only: realProviders, as: asJSON},
		{Field: templates.Field{
			Name: "script", Label: "Script", Control: templates.Code, Required: true, Placeholder: `[{"text": "Hello.", "repeat": true}]`,
			Hint: "The answers to replay, as a JSON list. Each has text, json or calls, and may have agent, when and repeat.",
		}, only: []string{models.ProviderScripted}, as: asJSON},
		{Field: templates.Field{Name: "contextTokens", Label: "Context, in tokens", Control: templates.Number, Placeholder: "100000", Hint: "A longer history is trimmed."}, as: asLiteral},
	}
)

func (c *Console) modelList(r *http.Request) (templ.Component, error) {
	found, err := c.Models.List(r.Context(), filter(r, "after"), pageSize+1)
	return listOf(r, modelKind, found, []string{"Provider", "Model", "Key"}, func(p models.ModelProfile) templates.ResourceRow {
		return templates.ResourceRow{Name: p.Name, Tag: modelTag(p), About: p.BaseURL, Changed: p.UpdatedAt, Cells: []string{p.Provider, p.Model, keyWords(p)}}
	}), err
}

func modelTag(p models.ModelProfile) string {
	if p.Provider == models.ProviderScripted {
		return "scripted: no real model"
	}
	return sourceTags[p.Source]
}

var sourceTags = map[registry.Source]string{registry.FromEnvironment: "from the environment", registry.FromFile: "from a file"}

func keyWords(p models.ModelProfile) string {
	if p.HasAPIKey {
		return "key stored"
	}
	return "no key"
}

func (c *Console) modelPage(r *http.Request) (page templates.Resource, all settings, err error) {
	page = resourceAt(r, modelKind)
	var stored models.ModelProfile
	if page.Name != "" {
		stored, err = c.Models.Get(r.Context(), page.Name)
		page.Facts = []templates.ResourceFact{{Name: "Key", Text: keyWords(stored)}}
		page.Actions = []templates.ResourceAction{{Label: "Test connection", Path: "/test", Role: string(auth.Admin)}}
	}
	page.Tag, page.Changed, page.ChangedBy = modelTag(stored), stored.UpdatedAt, stored.UpdatedBy
	if page.Fixed = stored.Source == registry.FromEnvironment; page.Fixed {
		page.Remark = "STEPWELL_MODEL defines this model. Change it in the server's environment."
	}
	page.Chosen = modelKind.Choose(cmp.Or(filter(r, "provider"), stored.Provider))
	all = modelSettings.of(page.Chosen, stored.HasAPIKey).named(r)
	page.Fields = all.fields(stored)
	return page, all, err
}

func (c *Console) model(r *http.Request) (templ.Component, error) {
	page, all, err := c.modelPage(r)
	if err != nil || !posted(r) {
		return templates.ResourcePage(page, templates.Form{}), err
	}
	var change models.ModelChange
	name, err := nameToSave(r, page, func(name string) (models.ModelProfile, error) { return c.Models.Get(r.Context(), name) })
	if err = together(err, append(all, variantSetting(modelKind)).decode(r, &change)); err == nil {
		if change.APIKey == nil && filter(r, "removeKey") != "" {
			change.APIKey = new("")
		}
		_, err = c.Models.Put(r.Context(), name, change)
	}
	return c.saved(r, err, name, all, page)
}

func (c *Console) testModel(r *http.Request) (templ.Component, error) {
	page, _, err := c.modelPage(r)
	if err != nil {
		return nil, err
	}
	check, err := c.Models.Check(r.Context(), page.Name)
	switch page.Result = (&templates.ResourceResult{OK: check.OK, Title: "The test failed", Lines: []string{check.Error}}); {
	case check.Provider == models.ProviderScripted:
		page.Result.Title, page.Result.Lines = "Nothing to reach", []string{"A scripted model replays its answers, and makes no request."}
	case check.OK:
		page.Result.Title, page.Result.Lines = "Connected", []string{fmt.Sprintf("%s answered in %d ms.", check.Model, check.Millis)}
	}
	return templates.ResourcePage(page, templates.Form{}), err
}
