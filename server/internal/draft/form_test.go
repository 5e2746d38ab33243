package draft

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/templates"
)

// shop is a server with one action in its catalogue.
type shop struct{}

func (shop) Names(string) []string { return nil }

func (shop) Catalogue(string) page.Catalogue {
	params := []page.Param{{Name: "note"}, {Name: "count", Type: page.Integer}}
	return page.Catalogue{Tools: []page.Tool{{ID: "save", InputSchema: page.Schema(params)}}}
}

func open(definition string) *Draft {
	return &Draft{JSON: `{"name":"f","definition":` + definition + `}`, Known: shop{}}
}

func apply(t *testing.T, d *Draft, op, path, value string) {
	t.Helper()
	if err := d.Apply(op, path, value); err != nil {
		t.Fatalf("%s %s: %v", op, path, err)
	}
}

func partsOf(p templates.Part) []templates.Part {
	all := []templates.Part{p}
	for _, inner := range slices.Concat(p.Parts, p.More) {
		all = append(all, partsOf(inner)...)
	}
	return all
}

func fieldOf(t *testing.T, d *Draft, path string) templates.Field {
	t.Helper()
	for _, p := range partsOf(d.Form()) {
		if p.Shape == templates.Leaf && p.Path == path {
			return p.Field
		}
	}
	t.Fatalf("the form has no field %s", path)
	return templates.Field{}
}

// fillIn presses each Add button of the form once and types into each field, under every variant.
func fillIn(t *testing.T, d Draft, done []string, saw func(*Draft)) {
	for {
		parts := partsOf(d.Form())
		i := slices.IndexFunc(parts, func(p templates.Part) bool { return !slices.Contains(done, p.Path) })
		if i < 0 {
			saw(&d)
			return
		}
		p := parts[i]
		done = append(slices.Clone(done), p.Path)
		switch f := p.Field; {
		case p.Shape == templates.List, p.Shape == templates.Absent:
			apply(t, &d, "add", p.Path, "")
		case p.Shape != templates.Leaf, p.Path == "definition.flowKind":
		case d.place(p.Path).Selects:
			for _, option := range f.Options {
				variant := d
				apply(t, &variant, "set", p.Path, option.Value)
				fillIn(t, variant, done, saw)
			}
			return
		case f.Options != nil:
			apply(t, &d, "set", p.Path, f.Options[len(f.Options)-1].Value)
		case f.Control == templates.Checkbox:
			apply(t, &d, "set", p.Path, "true")
		case f.Control == templates.Number:
			apply(t, &d, "set", p.Path, "2")
		case f.Control == templates.Code:
			apply(t, &d, "set", p.Path, `{"a": 1}`)
		case strings.HasSuffix(p.Path, "].id"):
			apply(t, &d, "set", p.Path, "renamed")
		default:
			apply(t, &d, "set", p.Path, "5s")
		}
	}
}

// fieldsOf records whether each field of the structs in a value is set.
func fieldsOf(v reflect.Value, set map[string]bool) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Slice:
		fieldsOf(reflect.Zero(v.Type().Elem()), set)
		if v.Kind() == reflect.Pointer && !v.IsNil() {
			fieldsOf(v.Elem(), set)
		} else if v.Kind() == reflect.Slice && v.Len() > 0 {
			fieldsOf(v.Index(0), set)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			name := v.Type().Name() + "." + v.Type().Field(i).Name
			set[name] = set[name] || !v.Field(i).IsZero()
			fieldsOf(v.Field(i), set)
		}
	}
}

func TestEveryFieldOfTheGoTypesCanBeSetInTheForm(t *testing.T) {
	set := map[string]bool{}
	saw := func(d *Draft) {
		var flow flows.Flow
		if err := json.Unmarshal([]byte(d.JSON), &flow); err != nil {
			t.Fatalf("%v in %s", err, d.JSON)
		}
		fieldsOf(reflect.ValueOf(flow), set)
	}
	for _, kind := range fieldOf(t, open(`{}`), "definition.flowKind").Options {
		d := open(`{}`)
		apply(t, d, "set", "definition.flowKind", kind.Value)
		fillIn(t, *d, nil, saw)
		if kind.Value == "workflow" {
			apply(t, d, "node", "", "wait")
			apply(t, d, "node", "", "wait")
			for _, selected := range []string{"", "definition.nodes[0]"} {
				apply(t, d, "select", selected, "")
				fillIn(t, *d, nil, saw)
			}
		}
	}
	for _, name := range page.SortedKeys(set) {
		if !set[name] {
			t.Errorf("no form sets %s", name)
		}
	}
	if !set["Retry.MaximumDelay"] || !set["Expect.FailWhen"] {
		t.Errorf("the walk reached only %v", set)
	}
	t.Log(len(set), "fields")
}

func TestShowingAValueAndTypingItBackChangesNothing(t *testing.T) {
	pieces := []string{"a", "1", "true", "null", `"`, "{", "{{x}}", "[", "${input}", " ", "\n", "é", "<", `\`}
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (text string) {
		for range random.IntN(4) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 2000 {
		value := encode([]any{text(), []string{text(), text()}, map[string]any{text(): json.Number("12345678901234567890")}, 1.5, nil, []any{1, text()}}[random.IntN(6)])
		for name, nodeType := range map[string]string{"value": "transform", "options": "human"} {
			if name == "options" && value[0] != '[' {
				continue // only a list is valid there
			}
			d := open(fmt.Sprintf(`{"flowKind":"workflow","nodes":[{"id":"a","type":%q,%q:%s}]}`, nodeType, name, value))
			d.Selected = "definition.nodes[0]"
			path := d.Selected + "." + name
			shown := fieldOf(t, d, path).Default
			if apply(t, d, "set", path, shown); !same(d.get(path).Raw, value) || len(d.Typed) > 0 {
				t.Fatalf("%s %s shows as %q, which reads as %s %v", name, value, shown, d.get(path).Raw, d.Typed)
			}
		}
	}
}

func TestUnreadableTextStaysInItsFieldAndBlocksSaving(t *testing.T) {
	d := open(`{"flowKind":"page","app":"shop","steps":[{"action":"first"},{"action":"second","timeout":5}]}`)
	apply(t, d, "set", "definition.steps[1].timeout", "1,5")
	apply(t, d, "raise", "definition.steps[1]", "")
	_, problems := d.Flow()
	if got := fieldOf(t, d, "definition.steps[0].timeout").Default; got != "1,5" || !strings.HasPrefix(problems.Error(), "definition.steps[0].timeout: must be a number") {
		t.Errorf("the field holds %q, with problems %v", got, problems)
	}
	apply(t, d, "remove", "definition.steps[0]", "")
	if _, problems := d.Flow(); problems != nil {
		t.Errorf("without the step: %v", problems)
	}
}

func TestAKnownActionsArgumentsKeepTheirTypes(t *testing.T) {
	d := open(`{"flowKind":"page","app":"shop"}`)
	apply(t, d, "add", "definition.steps", "save")
	for _, name := range []string{"note", "count"} {
		apply(t, d, "set", fieldOf(t, d, "definition.steps[0].args."+name).Name, "12")
	}
	if got := d.get("definition.steps").Raw; got != `[{"action":"save","args":{"note":"12","count":12}}]` {
		t.Errorf("the steps are %s", got)
	}
	// An argument that the action does not declare must not be hidden.
	d.put("definition.steps[0].args.other", "1")
	if shown := fieldOf(t, d, "definition.steps[0].args").Default; !gjson.Get(shown, "other").Exists() {
		t.Errorf("the arguments show as %s", shown)
	}
}

func TestInputsChangeOnlyTheirPartOfTheSchema(t *testing.T) {
	d := open(`{"flowKind":"direct","inputSchema":{"title":"T","properties":{"a.b":{"minimum":1}},"required":["a.b","elsewhere"]}}`)
	for _, edit := range [][3]string{
		{"add", "inputs"}, {"set", "inputs[0].name", "sum"}, {"set", "inputs[0].type", "number"}, {"set", "inputs[1].required"},
		{"raise", "inputs[1]"}, {"set", "inputs[0].name", "sum"},
	} {
		apply(t, d, edit[0], edit[1], edit[2])
	}
	want := `{"title":"T","properties":{"field":{"type":"string"},"sum":{"minimum":1,"type":"number"}},"required":["elsewhere","sum"]}`
	if got := d.get(inputSchema).Raw; got != want || d.Typed["inputs[0].name"].Text != "sum" {
		t.Errorf("the schema is %s, with %v", got, d.Typed)
	}
}

func TestARenamedNodeIsFollowedOnlyWhereItIsMeant(t *testing.T) {
	const definition = `{"flowKind":"workflow","entry":"ID","nodes":[{"id":"ID","type":"transform","value":"see nodes.a"},` +
		`{"id":"ab","type":"transform","value":["${nodes.ID.output} and ${nodes.ab}, not nodes.a","${input.nodes.a}"]}],` +
		`"edges":[{"from":"ID","to":"ab","when":"nodes.ID.output != ''"}]}`
	d := open(strings.ReplaceAll(definition, "ID", "a"))
	for _, typed := range []string{"", "ab", "no good", "sum"} {
		apply(t, d, "set", "definition.nodes[0].id", typed)
	}
	if got, want := d.get("definition").Raw, strings.ReplaceAll(definition, "ID", "sum"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestUnreadableYAMLOutlastsAGestureOnTheCanvas(t *testing.T) {
	d := open(`{"flowKind":"workflow","entry":"a","nodes":[{"id":"a","type":"transform","value":1}]}`)
	const typed = "name: f\ndescription: [an hour of work\n"
	apply(t, d, "yaml", "", typed)
	apply(t, d, "select", "definition.nodes[0]", "")
	if err := d.Apply("place", "", `[{"x":1,"y":2}]`); err == nil {
		t.Error("the node was moved")
	}
	if text, _, _ := d.Source("", nil); text != typed {
		t.Errorf("the YAML is now %q", text)
	}
	apply(t, d, "yaml", "", strings.Replace(typed, "[", "", 1))
	apply(t, d, "set", "description", "done")
}

func TestNoEditOfAnyDraftFails(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	values := []string{"", "1", "{", "null", "[1]", `{"a":1}`, "workflow", "page", "handoff", "orchestration", "human", "a", "name: [", "- 1", "definition: 5",
		"definition: {flowKind: workflow, nodes: {a: 1}, edges: x}", "definition: {flowKind: page, steps: [1, null, {args: 2}], inputSchema: {properties: {a: true}}}"}
	for range 60 {
		d := open(`{"flowKind":"workflow"}`)
		for range 40 {
			parts := partsOf(d.Form())
			op := []string{"set", "set", "set", "add", "add", "remove", "raise", "node", "connect", "place", "select", "yaml"}[random.IntN(12)]
			before, path, value := d.JSON, parts[random.IntN(len(parts))].Path, values[random.IntN(len(values))]
			_ = d.Apply(op, path, value) // an edit may be refused
			flow, problems := d.Flow()
			templates.PictureOf(&flow.Definition)
			if _, _, err := d.Source("", problems); err != nil || !json.Valid([]byte(d.JSON)) {
				t.Fatalf("%s %s %q turned %s into %s: %v", op, path, value, before, d.JSON, err)
			}
			delete(d.Typed, yamlPath) // or most edits would be refused
		}
	}
}
