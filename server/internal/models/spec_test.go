package models_test

import (
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/server/internal/models"
)

func TestFromEnvironment(t *testing.T) {
	for variables, want := range map[string]string{
		"OPENAI_API_KEY=k":                  "none",
		"STEPWELL_MODEL=m OPENAI_API_KEY=k": "openai ",
		"STEPWELL_MODEL=m OPENAI_BASE_URL=http://localhost:1/v1 ANTHROPIC_API_KEY=k":               "openai http://localhost:1/v1",
		"STEPWELL_MODEL=claude-x OPENAI_API_KEY=k ANTHROPIC_API_KEY=k":                             "anthropic ",
		"STEPWELL_MODEL=m STEPWELL_MODEL_PROVIDER=anthropic OPENAI_BASE_URL=http://localhost:1/v1": "anthropic ",
		"STEPWELL_MODEL=m ANTHROPIC_API_KEY=k ANTHROPIC_BASE_URL=http://localhost:2":               "anthropic http://localhost:2",
		"STEPWELL_MODEL=m": "none of OPENAI_API_KEY",
		"STEPWELL_MODEL=m OPENAI_BASE_URL=localhost:11434":  "must be an address that begins with http",
		"STEPWELL_MODEL=m STEPWELL_MODEL_PROVIDER=scripted": "must be openai or anthropic",
	} {
		env := map[string]string{}
		for variable := range strings.FieldsSeq(variables) {
			name, value, _ := strings.Cut(variable, "=")
			env[name] = value
		}
		switch model, err := models.FromEnvironment(func(name string) string { return env[name] }); {
		case err != nil && strings.Contains(err.Error(), want) && strings.Count(want, " ") > 1:
		case err == nil && model == nil && want == "none":
		case err == nil && model != nil && model.Spec.Provider+" "+model.Spec.BaseURL == want:
		default:
			t.Errorf("%s gave %+v, %v; want %s", variables, model, err, want)
		}
	}
}
