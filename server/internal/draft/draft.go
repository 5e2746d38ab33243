// Package draft is the model behind the console's editor: a flow that may be
// unfinished, the edits that change it, and the form that shows it. The browser
// keeps the state and sends it with each edit, so the server keeps nothing.
package draft

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/exact"
	"github.com/stepwell-run/stepwell/flows/page"
)

// Draft is a flow while it is edited.
type Draft struct {
	// JSON is the flow's JSON, valid as a flow or not.
	JSON string `json:"json"`
	// Typed holds, by path, text that could not be taken into JSON. It blocks saving.
	Typed map[string]Typed `json:"typed,omitempty"`
	// Selected is the path of the workflow's node or edge that the form shows.
	Selected string `json:"selected,omitempty"`

	Known Known `json:"-"`
}

// Typed is text as it was typed, and what is wrong with it.
type Typed struct {
	Text    string `json:"text"`
	Problem string `json:"problem"`
}

// Known tells what exists, for the form to offer.
type Known interface {
	// Names lists each "agent", "flow", "tool" or "app".
	Names(kind string) []string
	// Catalogue is what an app's pages declare; with no app, what any does.
	Catalogue(app string) page.Catalogue
}

// New starts a flow of a kind.
func New(name, description string, kind flows.Kind) *Draft {
	d := Of(flows.Flow{Name: name, Description: description, Definition: flows.Definition{Kind: kind}})
	d.seed(d.place("definition"))
	return d
}

// Of opens a flow.
func Of(flow flows.Flow) *Draft { return &Draft{JSON: encode(flow)} }

// Flow returns as much of the flow as can be read, and all that keeps it from being saved.
func (d *Draft) Flow() (flow flows.Flow, problems flows.Problems) {
	for _, path := range page.SortedKeys(d.Typed) {
		problems.Add(path, "%s", d.Typed[path].Problem)
	}
	for _, p := range flows.Decode([]byte(d.JSON), &flow) {
		if _, superseded := d.Typed[p.Path]; !superseded {
			problems.Add(p.Path, "%s", p.Message)
		}
	}
	return flow, problems
}

// dotted turns a problem's path, such as "nodes[2].id", into one for gjson.
var dotted = strings.NewReplacer("[", ".", "]", "").Replace

func item(list string, i int) string { return list + "[" + strconv.Itoa(i) + "]" }

// cutItem splits the path of a list's item, such as "nodes[2]".
func cutItem(path string) (list string, i int, ok bool) {
	open := strings.LastIndex(path, "[")
	if open < 0 || !strings.HasSuffix(path, "]") {
		return "", 0, false
	}
	i, err := strconv.Atoi(path[open+1 : len(path)-1])
	return path[:open], i, err == nil && i >= 0
}

func (d *Draft) get(path string) gjson.Result { return gjson.Get(d.JSON, dotted(path)) }

// put sets the JSON at a path; empty JSON removes it.
func (d *Draft) put(path, value string) { d.JSON = with(d.JSON, dotted(path), value) }

// with changes one value in JSON. Where the path leads through something else than an object, it changes nothing.
func with(document, path, value string) string {
	changed, err := sjson.Delete(document, path)
	if value != "" {
		changed, err = sjson.SetRaw(document, path, value)
	}
	if err != nil || !gjson.Valid(changed) {
		return document
	}
	return changed
}

func (d *Draft) items(list string) (items []string) {
	for _, value := range d.get(list).Array() {
		items = append(items, value.Raw)
	}
	return items
}

func (d *Draft) putItems(list string, items []string) { d.put(list, listOf(items)) }

func listOf(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "[" + strings.Join(items, ",") + "]"
}

func encode(v any) string {
	text, _ := exact.Encode(v) // texts, and what was decoded from JSON, always encode
	return string(text)
}

// A place is a value of the draft, with the field that describes it. Its Type is nil if no field does.
type place struct {
	flows.Member
	value gjson.Result
	path  string
	// owner is the struct that has the field, and parent its value.
	owner  string
	parent gjson.Result
}

func (d *Draft) root() place {
	return place{Member: flows.Member{Type: reflect.TypeFor[flows.Flow]()}, value: gjson.Parse(d.JSON)}
}

func (d *Draft) place(path string) place {
	at := d.root()
	for at.path != path && at.Type != nil {
		children := d.children(at)
		at = place{}
		for _, child := range children {
			if flows.Within(path, child.path) {
				at = child
			}
		}
	}
	return at
}

// key names the field among all structs, as in "Node.agent".
func (p place) key() string { return p.owner + "." + p.Name }

func (p place) target() reflect.Type {
	if p.Type.Kind() == reflect.Pointer {
		return p.Type.Elem()
	}
	return p.Type
}

func (p place) isObject() bool { return p.Type != nil && p.target().Kind() == reflect.Struct }

// isList is false for a list of any JSON values, which is typed as one text.
func (p place) isList() bool {
	return p.Type != nil && p.Type.Kind() == reflect.Slice && (p.Type.Elem().Kind() == reflect.Struct || p.Type.Elem().Kind() == reflect.String)
}

func (d *Draft) children(p place) (children []place) {
	switch {
	case p.isObject():
		for _, m := range flows.Members(p.target(), p.value) {
			children = append(children, place{m, p.value.Get(m.Name), flows.Join(p.path, m.Name), p.target().Name(), p.value})
		}
	case p.isList() && p.value.IsArray():
		for i, value := range p.value.Array() {
			m := flows.Member{Name: p.Name, Type: p.Type.Elem(), Required: true}
			children = append(children, place{m, value, item(p.path, i), p.owner, p.value})
		}
	case p.Name == "args":
		return d.arguments(p)
	}
	return children
}

// Differs reports whether the draft holds anything that a flow's JSON does not.
func (d *Draft) Differs(flow string) bool { return len(d.Typed) > 0 || !same(d.JSON, flow) }

// FreeName returns the first of stem, stem2, stem3 and so on that is not taken.
func FreeName(stem string, taken func(string) bool) string {
	name := stem
	for n := 2; taken(name); n++ {
		name = stem + strconv.Itoa(n)
	}
	return name
}
