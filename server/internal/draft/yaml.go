package draft

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/file"
	"github.com/stepwell-run/stepwell/templates"
)

// yamlPath is where Typed keeps YAML that cannot be read.
const yamlPath = "YAML"

// YAML writes a flow's JSON as the document that "stepwell apply" takes.
func YAML(flow string) (string, error) {
	document := `{"kind":"Flow"}`
	gjson.Parse(flow).ForEach(func(key, value gjson.Result) bool {
		document = document[:len(document)-1] + "," + key.Raw + ":" + value.Raw + "}"
		return true
	})
	text, err := file.Format(json.RawMessage(document))
	return string(text), err
}

func (d *Draft) readYAML(text string) {
	document, problems := parseYAML(text)
	if problems != nil {
		d.keep(yamlPath, Typed{text, problems[0].Problem.String()})
		return
	}
	d.JSON, d.Typed = with(string(document.JSON), "kind", ""), nil
}

func parseYAML(text string) (file.Document, file.Problems) {
	documents, problems := file.Parse("flow.yaml", []byte(text))
	if problems != nil {
		return file.Document{}, problems
	}
	if len(documents) == 1 {
		flow := gjson.ParseBytes(documents[0].JSON)
		if kind := flow.Get("kind"); flow.IsObject() && (!kind.Exists() || kind.Str == "Flow") {
			return documents[0], nil
		}
	}
	return file.Document{}, file.Problems{{Problem: flows.Problem{Message: "must hold one flow, and nothing else"}}}
}

// Source returns the draft as YAML, with each problem at its line. Text that
// was just typed is passed in, and keeps its own layout.
func (d *Draft) Source(typed string, problems flows.Problems) (text string, marks []templates.Mark, err error) {
	if unread, ok := d.Typed[yamlPath]; ok {
		text = unread.Text
	} else if text = typed; text == "" {
		text, err = YAML(d.JSON)
	}
	if problems == nil {
		return text, nil, err
	}
	document, located := parseYAML(text)
	if located == nil {
		located = document.Locate(problems)
	}
	for _, p := range located {
		marks = append(marks, templates.Mark{Line: p.Line, Column: p.Column, Message: p.Problem.String()})
	}
	return text, marks, err
}

// Diff compares the JSON of two flows as YAML. An empty side has no lines.
func Diff(before, after string) (diff templates.Diff, err error) {
	sides := []string{before, after}
	for i, flow := range sides {
		if flow == "" {
			continue
		}
		if sides[i], err = YAML(flow); err != nil {
			return nil, err
		}
	}
	return templates.DiffOf(sides[0], sides[1])
}
