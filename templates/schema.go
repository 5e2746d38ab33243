package templates

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
)

// SchemaForm asks for a value that a JSON Schema describes, with one field for
// each property. What has no better control is typed as JSON.
type SchemaForm struct {
	// Name starts the name of every field, as it does the path of every problem.
	Name   string
	Schema json.RawMessage
}

// property is a schema at its place in the value.
type property struct {
	gjson.Result
	key, path, label string
	required         bool
}

func (s SchemaForm) root() property {
	return property{Result: gjson.ParseBytes(s.Schema), path: s.Name, required: true}
}

func (p property) members() (members []property) {
	required := p.Get("required").Array()
	p.Get("properties").ForEach(func(key, schema gjson.Result) bool {
		label := cmp.Or(schema.Get("title").Str, key.Str)
		if p.label != "" {
			label = p.label + " · " + label
		}
		needed := p.required && slices.ContainsFunc(required, func(name gjson.Result) bool { return name.Str == key.Str })
		members = append(members, property{schema, key.Str, p.path + "." + key.Str, label, needed})
		return true
	})
	return members
}

// kind is how the property is typed in: as one of its types, "enum", "lines" or "json".
func (p property) kind() string {
	switch kind := p.Get("type").Str; {
	case p.Get("enum").IsArray():
		return "enum"
	case kind == "array" && p.Get("items.type").Str == "string":
		return "lines"
	case kind == "string", kind == "number", kind == "integer", kind == "boolean":
		return kind
	}
	return "json"
}

// Fields lists the form's fields, in the order of the schema's properties.
func (s SchemaForm) Fields() []Field { return s.root().fields() }

func (p property) fields() (all []Field) {
	for _, member := range p.members() {
		all = append(all, member.fields()...)
	}
	if all != nil {
		return all
	}
	initial := p.Get("default")
	f := Field{
		Name: p.path, Label: cmp.Or(p.label, p.Get("title").Str, "Input"), Hint: p.Get("description").Str,
		Required: p.required && p.Exists(), Default: initial.String(), Placeholder: p.Get("examples.0").String(),
	}
	switch p.kind() {
	case "enum":
		f.Default, f.Options = initial.Raw, []Option{{"", "Choose…"}}
		for _, value := range p.Get("enum").Array() {
			f.Options = append(f.Options, Option{value.Raw, cmp.Or(value.String(), value.Raw)})
		}
	case "boolean":
		f.Options = []Option{{"", "Choose…"}, {"true", "Yes"}, {"false", "No"}}
	case "number", "integer":
		f.Control = Number
	case "lines":
		var lines []string
		for _, line := range initial.Array() {
			lines = append(lines, line.Str)
		}
		f.Control, f.Default, f.Hint = Prose, strings.Join(lines, "\n"), strings.TrimSpace(f.Hint+" One on each line.")
	case "json":
		f.Control, f.Default, f.Hint = Code, initial.Raw, strings.TrimSpace(f.Hint+` As JSON, such as {"name": "value"} or "some text".`)
	default:
		f.Control = p.textControl()
	}
	return []Field{f}
}

func (p property) textControl() Control {
	switch format, most := p.Get("format").Str, p.Get("maxLength"); {
	case format == "date":
		return Date
	case format != "" || p.Get("pattern").Exists() || most.Exists() && most.Int() <= 200:
		return ""
	}
	return Prose
}

// Read turns posted values into JSON, leaving out empty fields. It reports only
// text that cannot be read; checking the value against the schema is the caller's job.
func (s SchemaForm) Read(values url.Values) (json.RawMessage, flows.Problems) {
	var problems flows.Problems
	value := s.root().read(values, &problems)
	if value == "" {
		return nil, problems
	}
	return json.RawMessage(value), problems
}

func (p property) read(values url.Values, problems *flows.Problems) string {
	if members := p.members(); members != nil {
		var pairs []string
		for _, member := range members {
			if value := member.read(values, problems); value != "" {
				pairs = append(pairs, jsonText(member.key, "")+":"+value)
			}
		}
		if pairs == nil && !p.required {
			return ""
		}
		return "{" + strings.Join(pairs, ",") + "}"
	}
	text := strings.TrimSpace(values.Get(p.path))
	switch kind := p.kind(); {
	case text == "" && kind == "lines" && p.required:
		return "[]"
	case text == "":
		return ""
	case kind == "string":
		return jsonText(text, "")
	case kind == "lines":
		return jsonText(Lines(text), "")
	case json.Valid([]byte(text)):
		return text
	case kind == "json":
		problems.Add(p.path, "is not JSON: %v", json.Unmarshal([]byte(text), new(any)))
	default:
		problems.Add(p.path, "must be a number, written like 1250 or 0.5")
	}
	return ""
}

// Lines reads a list that was typed with one item on each line.
func Lines(text string) (items []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			items = append(items, line)
		}
	}
	return items
}
