package models

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// chatAnswer assembles a Chat Completions answer from its chunks, in time
// linear in their size.
type chatAnswer struct {
	emit func(string)

	text    strings.Builder
	refused bool
	calls   []*chatCall
	// open is the call that each index last referred to.
	open   map[int64]*chatCall
	extra  extraFields
	finish string
	model  string
	usage  *Usage
}

type chatCall struct {
	id, name  string
	arguments strings.Builder
	extra     object
}

// chatOpaque is the stored form of what a server attached to a message and to its calls, by position.
type chatOpaque struct {
	Message object         `json:"message,omitempty"`
	Calls   map[int]object `json:"calls,omitempty"`
}

// reasoningField matches the fields of a message that servers want back. Others
// are left out, since some servers refuse fields that they sent themselves.
var reasoningField = regexp.MustCompile(`reasoning|thinking|thought|signature|encrypted|^extra_content$|^provider_specific_fields$`)

// add takes in one chunk, whose content is in the choice's field named part.
func (a *chatAnswer) add(chunk, part string) error {
	if !gjson.Valid(chunk) {
		return broken(errors.New("a chunk is not JSON"))
	}
	doc := gjson.Parse(chunk)
	if failure := doc.Get("error"); failure.Type != gjson.Null {
		err := newProviderError(cmp.Or(int(failure.Get("code").Int()), http.StatusOK), chunk)
		if err.passing() {
			return broken(err)
		}
		return err
	}
	if a.model == "" {
		a.model = doc.Get("model").Str
	}
	if usage := doc.Get("usage"); usage.IsObject() { // a running total, if sent more than once
		a.usage = newUsage(usage.Get("prompt_tokens").Int(), usage.Get("completion_tokens").Int())
	}
	choice := doc.Get("choices.0")
	a.finish = cmp.Or(choice.Get("finish_reason").Str, a.finish)
	choice.Get(part).ForEach(a.addField)
	return nil
}

func (a *chatAnswer) addField(name, value gjson.Result) bool {
	switch {
	case value.Type == gjson.Null:
	case name.Str == "content" && value.IsArray(): // typed parts, as from Mistral's reasoning models
		for _, part := range value.Array() {
			a.write(part.Get("text").Str)
		}
	case name.Str == "content":
		a.write(value.Str)
	case name.Str == "refusal":
		a.refused = a.refused || value.Str != ""
		a.write(value.Str)
	case name.Str == "tool_calls":
		for _, fragment := range value.Array() {
			a.addCall(fragment)
		}
	case reasoningField.MatchString(name.Str):
		a.extra.add(name.Str, value)
	}
	return true
}

func (a *chatAnswer) write(text string) {
	a.text.WriteString(text)
	a.emit(text)
}

func (a *chatAnswer) addCall(fragment gjson.Result) {
	id, name := fragment.Get("id").Str, fragment.Get("function.name").Str
	arguments := fragment.Get("function.arguments").String() // some servers send an object, not its text
	call := a.callFor(fragment.Get("index").Int(), id, name, arguments)
	call.id, call.name = cmp.Or(call.id, id), cmp.Or(call.name, name)
	call.arguments.WriteString(arguments)
	for field, value := range fragment.Map() {
		if field != "index" && field != "id" && field != "type" && field != "function" && value.Type != gjson.Null {
			call.extra[field] = json.RawMessage(value.Raw)
		}
	}
}

// callFor returns the call that a fragment belongs to. The index alone does not
// tell: servers give every call index 0, leave out the index or the id, repeat
// the name in each fragment, or give each fragment a new id.
func (a *chatAnswer) callFor(index int64, id, name, arguments string) *chatCall {
	call := a.open[index]
	if name == "" && id != "" && (call == nil || call.id != id) {
		for _, earlier := range a.calls {
			if earlier.id == id {
				return earlier
			}
		}
	}
	if call == nil || call.endsAt(id, name, arguments) {
		call = &chatCall{extra: object{}}
		a.calls = append(a.calls, call)
		if a.open == nil {
			a.open = map[int64]*chatCall{}
		}
		a.open[index] = call
	}
	return call
}

// endsAt reports whether a fragment with c's index begins another call.
func (c *chatCall) endsAt(id, name, arguments string) bool {
	switch {
	case name == "" || c.name == "":
		return false
	case name != c.name || id != "" && c.id != "" && id != c.id:
		return true
	}
	opens := strings.HasPrefix(arguments, "{") || arguments == "" && id == ""
	return opens && strings.HasSuffix(c.arguments.String(), "}") && gjson.Valid(c.arguments.String())
}

func (a *chatAnswer) reply(binding string) (Reply, error) {
	reply := Reply{Message: Message{Text: a.text.String()}, Stop: StopFinished, Model: a.model, Usage: a.usage}
	switch {
	case a.finish == "error":
		return Reply{}, broken(nil)
	case a.refused || a.finish == "content_filter":
		reply.Stop = StopRefused
	case a.finish == "length":
		reply.Stop = StopLength
	}
	opaque := chatOpaque{Message: a.extra.merged(), Calls: map[int]object{}}
	for _, call := range a.calls {
		if call.name == "" && call.arguments.Len() == 0 { // an empty closing fragment
			continue
		}
		if len(call.extra) > 0 {
			opaque.Calls[len(reply.Message.Calls)] = call.extra
		}
		reply.Message.Calls = append(reply.Message.Calls, Call{call.id, call.name, call.arguments.String()})
	}
	if len(opaque.Message)+len(opaque.Calls) == 0 {
		return reply, nil
	}
	data, err := json.Marshal(opaque)
	reply.Message.Opaque = &Opaque{Binding: binding, Data: data}
	return reply, err
}
