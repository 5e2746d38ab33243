package models

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/tidwall/gjson"
)

// extraFields collects the streamed fragments of fields, by name.
type extraFields map[string][]gjson.Result

func (f *extraFields) add(name string, fragment gjson.Result) {
	if *f == nil {
		*f = extraFields{}
	}
	(*f)[name] = append((*f)[name], fragment)
}

// merged returns each field as it would be in an answer that was not streamed.
func (f extraFields) merged() object {
	fields := object{}
	for name, fragments := range f {
		switch first := fragments[0]; {
		case first.Type == gjson.String:
			fields[name] = joinText(fragments)
		case first.IsArray():
			fields[name] = joinItems(fragments)
		case first.IsObject():
			whole := object{}
			for _, fragment := range fragments {
				part, _ := fragment.Value().(object)
				maps.Copy(whole, part)
			}
			fields[name] = whole
		}
	}
	return fields
}

func joinText(fragments []gjson.Result) string {
	var text strings.Builder
	for _, fragment := range fragments {
		text.WriteString(fragment.Str)
	}
	return text.String()
}

// joinItems appends lists. Gateways stream one block of reasoning as many items
// of the same type and index, and its signature holds only for the joined text.
func joinItems(fragments []gjson.Result) []any {
	var groups [][]gjson.Result
	for _, fragment := range fragments {
		for _, item := range fragment.Array() {
			if n := len(groups) - 1; n >= 0 && continues(groups[n][len(groups[n])-1], item) {
				groups[n] = append(groups[n], item)
			} else {
				groups = append(groups, []gjson.Result{item})
			}
		}
	}
	items := make([]any, len(groups))
	for i, group := range groups {
		items[i] = json.RawMessage(group[0].Raw)
		if len(group) > 1 {
			items[i] = joinBlock(group)
		}
	}
	return items
}

func continues(last, next gjson.Result) bool {
	kind := last.Get("type").Str
	return (kind == "reasoning.text" || kind == "reasoning.summary" || kind == "thinking") && last.Get("signature").Str == "" &&
		next.Get("type").Str == kind && next.Get("index").Raw == last.Get("index").Raw
}

func joinBlock(group []gjson.Result) object {
	block, texts := object{}, extraFields{}
	for _, item := range group {
		for field, value := range item.Map() {
			if field == "text" || field == "summary" || field == "thinking" {
				texts.add(field, value)
			} else if value.Type != gjson.Null {
				block[field] = json.RawMessage(value.Raw)
			}
		}
	}
	for field, fragments := range texts {
		block[field] = joinText(fragments)
	}
	return block
}
