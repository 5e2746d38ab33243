package agents

import (
	"encoding/json"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

const askDescription = "Ask the person you work for, and wait for the answer. Use it only when you cannot go on without them."

var askSchema = json.RawMessage(`{"type":"object","required":["question"],"properties":{
"question":{"type":"string","minLength":1,"maxLength":4000},
"type":{"type":"string","enum":["text","choice","confirmation"],"description":"text by default. A confirmation is answered yes or no."},
"options":{"type":"array","items":{"type":"string","minLength":1,"maxLength":200},"maxItems":50,"description":"What a choice is between."}}}`)

// ask puts an agent's question to the person, parking the run until they answer.
func (l *loop) ask(r *runs.Run, key string, arguments json.RawMessage) (outcome, error) {
	var q struct {
		Question string
		Type     flows.InputType
		Options  []string
	}
	if err := json.Unmarshal(arguments, &q); err != nil {
		return notRun(err.Error()), nil
	}
	if q.Type == "" {
		if q.Type = flows.InputText; len(q.Options) > 0 {
			q.Type = flows.InputChoice
		}
	}
	if q.Type != flows.InputChoice {
		q.Options = nil
	} else if len(q.Options) < 2 {
		return notRun("a choice needs at least two options."), nil
	}
	answer, err := r.Ask(key, runs.Question{Type: q.Type, Prompt: q.Question, Options: q.Options, Details: map[string]string{"agent": l.speaker.Agent.Name}})
	if err != nil {
		return outcome{}, err
	}
	text := Plain(answer.Value)
	if q.Type == flows.InputConfirmation {
		text = map[string]string{"true": "yes", "false": "no"}[text]
	}
	return outcome{text: "The person answered: " + text, invoked: true, asked: &Exchange{q.Question, text}}, nil
}
