package models

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
)

// ScriptedAnswer is one answer of a scripted model.
type ScriptedAnswer struct {
	Agent  string         `json:"agent,omitempty" doc:"Give this answer only to this agent."`
	When   string         `json:"when,omitempty" doc:"Give this answer whenever the newest message holds this text, instead of in turn."`
	Text   string         `json:"text,omitempty"`
	JSON   any            `json:"json,omitempty" doc:"An answer to write as JSON, in place of text."`
	Calls  []ScriptedCall `json:"calls,omitempty"`
	Repeat bool           `json:"repeat,omitempty" doc:"Give this answer on every later turn too."`
}

// ScriptedCall is a tool call in a scripted answer.
type ScriptedCall struct {
	Name      string         `json:"name" minLength:"1"`
	Arguments map[string]any `json:"arguments,omitempty"`
}

// script replays given answers. It keeps no state: the request alone selects
// the answer, so restarts and concurrent runs cannot disturb it.
type script []ScriptedAnswer

func (s script) turn(_ context.Context, req Request, emit func(string)) (Reply, error) {
	answer, ok := s.answerTo(req)
	if !ok {
		return Reply{}, &providerError{message: fmt.Sprintf(
			"the script has no answer for turn %d of agent %q; add one, or set repeat on the last", req.Turn+1, req.Agent)}
	}
	message := Message{Text: answer.Text}
	if answer.JSON != nil {
		text, _ := json.Marshal(answer.JSON) // it was decoded from JSON
		message.Text = string(text)
	}
	for i, call := range answer.Calls {
		arguments := []byte("{}")
		if call.Arguments != nil {
			arguments, _ = json.Marshal(call.Arguments)
		}
		message.Calls = append(message.Calls, Call{fmt.Sprintf("call_%d_%d", req.Turn, i), call.Name, string(arguments)})
	}
	for word := range strings.SplitAfterSeq(message.Text, " ") {
		emit(word)
	}
	return Reply{Message: message, Stop: StopFinished, Model: ProviderScripted}, nil
}

func (s script) answerTo(req Request) (ScriptedAnswer, bool) {
	newest := ""
	if n := len(req.Messages); n > 0 {
		newest = req.Messages[n-1].Text
	}
	var inTurn []ScriptedAnswer
	for _, answer := range s {
		switch {
		case answer.Agent != "" && answer.Agent != req.Agent:
		case answer.When == "":
			inTurn = append(inTurn, answer)
		case strings.Contains(newest, answer.When):
			return answer, true
		}
	}
	for i, answer := range inTurn {
		if i == req.Turn || answer.Repeat {
			return answer, true
		}
	}
	return ScriptedAnswer{}, false
}
