package draft

import (
	"cmp"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/templates"
)

// maxOptions is the longest list that a select shows. A longer one is searched by typing.
const maxOptions = 40

// offer gives a field the values that make sense in it.
func (d *Draft) offer(p place, f *templates.Field) {
	values, closed := d.candidates(p)
	switch {
	case len(values) == 0:
	case !closed || len(values) > maxOptions:
		f.Suggestions = values
	case p.Required:
		f.Options = templates.Options(values...)
	default:
		f.Options = append([]templates.Option{{Label: cmp.Or(unset[p.key()], "None")}}, templates.Options(values...)...)
	}
	if p.Name != "action" || f.Default == "" {
		return
	}
	if tool, _, found := d.toolOf(p); found {
		f.Hint, f.Suggestions = tool.Desc, nil
	} else {
		name, _, _ := strings.Cut(f.Default, "@")
		f.Hint = "No page is known to declare this" + page.Suggest(name, values)
	}
}

// candidates are closed when no other value can be right.
func (d *Draft) candidates(p place) (values []string, closed bool) {
	switch p.key() {
	case "Definition.entry", "Edge.from", "Edge.to":
		return d.nodeIDs(), true
	case "Pattern.initialParticipant", "Route.from", "Route.to":
		return slices.DeleteFunc(texts(d.get("definition.participants")), func(name string) bool { return name == "" }), true
	case "Node.agent", "Definition.participants", "Pattern.aggregator", "Pattern.selector", "Pattern.manager":
		return d.Known.Names("agent"), true
	case "Target.id":
		return d.Known.Names(p.parent.Get("kind").Str), true
	case "FlowRef.flowId":
		own := d.get("name").Str
		return slices.DeleteFunc(slices.Clone(d.Known.Names("flow")), func(name string) bool { return name == own }), true
	case "Definition.app", "Node.app":
		return d.Known.Names("app"), true
	case "Node.tool":
		return d.Known.Names("tool"), false
	case "Step.action", "Node.action":
		return toolIDs(d.catalogue(p)), false
	case "Expect.check", "Expect.failWhen":
		return d.catalogue(p).Checks, false
	case "Param.type":
		return []string{string(page.String), string(page.Number), string(page.Integer), string(page.Boolean), string(page.Array)}, true
	case "Param.format":
		return []string{"date"}, true
	}
	return p.Values, true
}

// catalogue is that of the app of the node or page flow that p is in.
func (d *Draft) catalogue(p place) page.Catalogue {
	if p.owner == "Node" {
		return d.Known.Catalogue(p.parent.Get("app").Str)
	}
	if app := d.get("definition.app").Str; app != "" {
		return d.Known.Catalogue(app)
	}
	return page.Catalogue{}
}

func toolIDs(c page.Catalogue) (ids []string) {
	for _, tool := range c.Tools {
		ids = append(ids, tool.ID)
	}
	return ids
}

// toolOf finds the action of the step or node that p is a field of.
func (d *Draft) toolOf(p place) (_ page.Tool, namesRow, found bool) {
	name, _, namesRow := strings.Cut(p.parent.Get("action").Str, "@")
	if name != "" {
		for _, tool := range d.catalogue(p).Tools {
			if tool.ID == name {
				return tool, namesRow, true
			}
		}
	}
	return page.Tool{}, false, false
}

// argument is the owner of a place that is one argument of a page's action.
const argument = "argument"

var plainName = regexp.MustCompile(`^[A-Za-z_][\w-]*$`)

// arguments gives each param of an action a field. Without them, as when the action
// is not known or the arguments hold something else, they are typed as JSON.
func (d *Draft) arguments(args place) (places []place) {
	tool, namesRow, _ := d.toolOf(args)
	if _, unread := d.Typed[args.path]; unread || args.value.Exists() && !args.value.IsObject() {
		return nil
	}
	schema := gjson.Parse(encode(tool.InputSchema))
	params := schema.Get("properties").Map()
	if namesRow {
		delete(params, "record")
	}
	for name := range args.value.Map() {
		if !params[name].Exists() {
			return nil
		}
	}
	for _, name := range page.SortedKeys(params) {
		if !plainName.MatchString(name) {
			return nil
		}
		m := flows.Member{Name: name, Doc: params[name].Get("description").Str, Type: reflect.TypeFor[json.RawMessage]()}
		if params[name].Get("type").Str == "string" {
			m.Type = reflect.TypeFor[string]()
		}
		m.Required = slices.Contains(texts(schema.Get("required")), name)
		places = append(places, place{m, args.value.Get(name), args.path + "." + name, argument, args.value})
	}
	return places
}
