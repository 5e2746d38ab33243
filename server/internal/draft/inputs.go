package draft

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/templates"
)

const (
	inputSchema = "definition.inputSchema"
	// inputs is the path under which a form shows the schema's properties as a list.
	inputs = "inputs"
)

// input is one property of the input schema.
type input struct {
	name, schema string
	required     bool
}

func (d *Draft) inputs() (all []input) {
	required := texts(d.get(inputSchema + ".required"))
	if properties := d.get(inputSchema + ".properties"); properties.IsObject() {
		properties.ForEach(func(name, schema gjson.Result) bool {
			all = append(all, input{name.Str, schema.Raw, slices.Contains(required, name.Str)})
			return true
		})
	}
	return all
}

// putInputs leaves the rest of the schema as it is.
func (d *Draft) putInputs(all []input) {
	var properties, required []string
	old := d.inputs()
	for _, name := range d.get(inputSchema + ".required").Array() {
		if !slices.ContainsFunc(old, func(in input) bool { return in.name == name.Str }) {
			required = append(required, name.Raw)
		}
	}
	for _, in := range all {
		if properties = append(properties, encode(in.name)+":"+in.schema); in.required {
			required = append(required, encode(in.name))
		}
	}
	if !d.get(inputSchema).Exists() {
		d.put(inputSchema, `{"type":"object"}`)
	}
	d.put(inputSchema+".properties", "{"+strings.Join(properties, ",")+"}")
	d.putItems(inputSchema+".required", required)
	if same(d.get(inputSchema).Raw, `{"type":"object","properties":{}}`) {
		d.put(inputSchema, "")
	}
}

func (d *Draft) editInputs(op, path, value string) {
	all := d.inputs()
	taken := func(name string) bool {
		return slices.ContainsFunc(all, func(in input) bool { return in.name == name })
	}
	itemPath, field, _ := strings.Cut(path, ".")
	_, i, ok := cutItem(itemPath)
	delete(d.Typed, path)
	switch name := strings.TrimSpace(value); {
	case op == "add":
		all = append(all, input{FreeName("field", taken), `{"type":"string"}`, true})
	case !ok || i >= len(all):
		return
	case op == "remove":
		all = slices.Delete(all, i, i+1)
		d.forget(inputs)
	case op == "raise" && i > 0:
		all[i-1], all[i] = all[i], all[i-1]
		d.forget(inputs)
	case field == "name" && (name == "" || name != all[i].name && taken(name)):
		d.keep(path, Typed{value, "must be a name that no other input has"})
	case field == "name":
		all[i].name = name
	case field == "required":
		all[i].required = value != ""
	case (field == "type" || field == "description") && name == "":
		all[i].schema = with(all[i].schema, field, "")
	case field == "type" || field == "description":
		all[i].schema = with(all[i].schema, field, encode(name))
	}
	d.putInputs(all)
}

func (d *Draft) inputsPart() templates.Part {
	list := templates.Part{Shape: templates.List, Path: inputs, Label: "Inputs", Noun: "input", Hint: "What a run is given. The run form asks for these."}
	for i, in := range d.inputs() {
		path := item(inputs, i)
		if typed, ok := d.Typed[path+".name"]; ok {
			in.name = typed.Text
		}
		part := templates.Part{Path: path, Label: "Input " + strconv.Itoa(i+1)}
		for _, f := range []templates.Field{
			{Name: "name", Default: in.name, Required: true},
			{Name: "type", Default: gjson.Get(in.schema, "type").String(), Options: templates.Options("string", "number", "integer", "boolean", "array", "object")},
			{Name: "description", Default: gjson.Get(in.schema, "description").Str},
			{Name: "required", Default: strconv.FormatBool(in.required), Control: templates.Checkbox},
		} {
			f.Name, f.Label = flows.Join(path, f.Name), capital(f.Name)
			part.Parts = append(part.Parts, templates.Part{Shape: templates.Leaf, Path: f.Name, Field: f})
		}
		list.Parts = append(list.Parts, part)
	}
	return list
}
