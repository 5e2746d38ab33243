package models

import (
	"fmt"
	"strings"
	"time"

	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/registry"
)

// The providers.
const (
	ProviderOpenAI    = "openai"
	ProviderAnthropic = "anthropic"
	ProviderScripted  = "scripted"
)

const (
	defaultContextTokens = 100_000
	defaultPatience      = 5 * time.Minute
	maxPatience          = time.Hour
)

// Spec is a model profile without its key.
type Spec struct {
	Provider        string           `json:"provider" enum:"openai,anthropic,scripted" doc:"openai is the Chat Completions API, of OpenAI or a compatible server. scripted replays given answers."`
	Model           string           `json:"model,omitempty" maxLength:"256" doc:"The provider's name for the model."`
	BaseURL         string           `json:"baseUrl,omitempty" maxLength:"2048" doc:"The provider's own address by default."`
	EmbeddingModel  string           `json:"embeddingModel,omitempty" maxLength:"256" doc:"For semantic routing; openai only."`
	MaxOutputTokens int              `json:"maxOutputTokens,omitempty" minimum:"1"`
	ContextTokens   int              `json:"contextTokens,omitempty" minimum:"1000" doc:"A longer history is trimmed to about this many tokens; 100,000 by default."`
	Timeout         string           `json:"timeout,omitempty" doc:"How long the provider may stay silent; 5m by default."`
	Options         map[string]any   `json:"options,omitempty" doc:"Fields to add to each request, such as temperature. null removes a field."`
	Script          []ScriptedAnswer `json:"script,omitempty" maxItems:"1000" doc:"The answers of a scripted model."`
}

func (s Spec) patience() time.Duration { return registry.Timeout(s.Timeout, defaultPatience) }

func (s Spec) validate() fault.Fields {
	var problems fault.Fields
	unused := func(path string, set bool) {
		if set {
			problems.Add(path, "does not apply to the %s provider; remove it", s.Provider)
		}
	}
	unused("embeddingModel", s.Provider != ProviderOpenAI && s.EmbeddingModel != "")
	if s.Provider == ProviderScripted {
		unused("model", s.Model != "")
		unused("baseUrl", s.BaseURL != "")
		unused("maxOutputTokens", s.MaxOutputTokens != 0)
		unused("timeout", s.Timeout != "")
		unused("options", s.Options != nil)
		validateScript(&problems, s.Script)
		return problems
	}
	unused("script", s.Script != nil)
	if s.Model == "" {
		problems.Add("model", "is required: the provider's name for the model")
	}
	if s.BaseURL != "" {
		registry.CheckURL(&problems, "baseUrl", s.BaseURL)
	}
	for _, route := range []string{"/chat/completions", "/v1/messages"} {
		if strings.HasSuffix(strings.TrimRight(s.BaseURL, "/"), route) {
			problems.Add("baseUrl", "must end before %s, which is added to it", route)
		}
	}
	registry.CheckTimeout(&problems, s.Timeout, maxPatience)
	for _, field := range []string{"model", "messages", "system", "tools", "stream", "n"} {
		if _, set := s.Options[field]; set {
			problems.Add("options."+field, "is set by Stepwell and cannot be replaced")
		}
	}
	return problems
}

func validateScript(problems *fault.Fields, answers []ScriptedAnswer) {
	if len(answers) == 0 {
		problems.Add("script", "is required: the answers to give")
	}
	for i, answer := range answers {
		switch path := fmt.Sprintf("script[%d]", i); {
		case answer.Text != "" && answer.JSON != nil:
			problems.Add(path, "has both text and json; keep one")
		case answer.Text == "" && answer.JSON == nil && len(answer.Calls) == 0:
			problems.Add(path, "needs text, json or calls")
		case answer.When != "" && answer.Repeat:
			problems.Add(path+".repeat", "is not needed: an answer with when is given whenever it matches")
		}
	}
}

// FromEnvironment returns the default model that the variables define, or nil
// if STEPWELL_MODEL is not set. A key alone defines nothing, as it may be there
// for another program, and each key goes only to its own provider's address.
func FromEnvironment(getenv func(string) string) (*Model, error) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	spec := Spec{Provider: get("STEPWELL_MODEL_PROVIDER"), Model: get("STEPWELL_MODEL"), EmbeddingModel: get("STEPWELL_EMBEDDING_MODEL")}
	if spec.Model == "" {
		return nil, nil
	}
	if spec.Provider == "" {
		openAI, anthropic := get("OPENAI_API_KEY")+get("OPENAI_BASE_URL") != "", get("ANTHROPIC_API_KEY") != ""
		switch {
		case anthropic && (!openAI || get("OPENAI_BASE_URL") == "" && strings.HasPrefix(spec.Model, "claude")):
			spec.Provider = ProviderAnthropic
		case openAI:
			spec.Provider = ProviderOpenAI
		default:
			return nil, fault.New(fault.Invalid, "STEPWELL_MODEL is set, but none of OPENAI_API_KEY, OPENAI_BASE_URL and ANTHROPIC_API_KEY says where to find that model")
		}
	}
	if spec.Provider != ProviderOpenAI && spec.Provider != ProviderAnthropic {
		return nil, fault.New(fault.Invalid, "STEPWELL_MODEL_PROVIDER must be openai or anthropic")
	}
	prefix := strings.ToUpper(spec.Provider)
	spec.BaseURL = get(prefix + "_BASE_URL")
	if err := spec.validate().Err("the model that STEPWELL_MODEL and %s_BASE_URL define is not valid", prefix); err != nil {
		return nil, err
	}
	return New(DefaultName, spec, get(prefix+"_API_KEY")), nil
}
