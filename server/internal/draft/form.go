package draft

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/templates"
)

// maxOnward is the most edges that a node's form lists. Any edge can be selected on the canvas.
const maxOnward = 20

// Form describes the form of what is selected, or else of the flow. It is made from
// the Go types, so a new field appears in it by itself.
func (d *Draft) Form() templates.Part {
	list, _, _ := cutItem(d.Selected)
	at := d.place(d.Selected)
	if at.Type == nil || list != nodes && list != edges {
		d.Selected = ""
		top := d.children(d.root())
		form := d.group(templates.Part{Label: "Flow"}, append(top[:2:2], d.children(top[2])...))
		if d.get("definition.flowKind").Str != string(flows.KindPage) { // which has params instead
			form.Parts = append(form.Parts, d.inputsPart())
		}
		return form
	}
	form := d.group(templates.Part{Path: at.path, Label: "Edge"}, d.children(at))
	if list == nodes {
		form.Label = "Node"
		form.Parts = append(form.Parts, d.onward(at))
	}
	return form
}

// onward lists the edges that leave a node, so that a graph can be built without dragging.
func (d *Draft) onward(node place) templates.Part {
	id := node.value.Get("id").Str
	part := templates.Part{Shape: templates.Onward, Path: node.path, Label: "Leads to"}
	part.Field.Options = templates.Options(slices.DeleteFunc(d.nodeIDs(), func(other string) bool { return other == id })...)
	for _, edge := range d.children(d.place(edges)) {
		if edge.value.Get("from").Str == id && len(part.Parts) < maxOnward {
			fields := slices.DeleteFunc(d.children(edge), func(p place) bool { return p.Name == "from" })
			part.Parts = append(part.Parts, d.group(templates.Part{Path: edge.path, Label: "Edge to " + edge.value.Get("to").Str}, fields))
		}
	}
	return part
}

func (d *Draft) group(part templates.Part, children []place) templates.Part {
	for _, child := range children {
		switch {
		case child.path == nodes || child.path == edges: // the canvas shows them
		case child.path == entry && !d.get(nodes).Exists(): // the first node sets it
		case slices.Contains(rare, child.key()):
			part.More = append(part.More, d.part(child))
			part.Open = part.Open || child.value.Exists() && !child.Selects && child.Name != "position" && child.path != inputSchema
		default:
			part.Parts = append(part.Parts, d.part(child))
		}
	}
	return part
}

func (d *Draft) part(p place) templates.Part {
	part := templates.Part{Path: p.path, Label: p.label(), Hint: cmp.Or(hints[p.key()], p.Doc), Optional: !p.Required}
	switch children := d.children(p); {
	case p.isList():
		part.Shape, part.Noun = templates.List, strings.ToLower(strings.TrimSuffix(part.Label, "s"))
		for i, child := range children {
			each := d.part(child)
			each.Label = capital(part.Noun) + " " + strconv.Itoa(i+1)
			each.Hint, each.Field.Label, each.Field.Hint = "", each.Label, ""
			part.Parts = append(part.Parts, each)
		}
		if p.key() == "Definition.steps" {
			own := d.get("name").Str
			part.Tools = slices.DeleteFunc(slices.Clone(d.catalogue(p).Tools), func(tool page.Tool) bool { return tool.ID == own })
		}
	case p.isObject() && !p.Required && !p.value.Exists():
		part.Shape = templates.Absent
	case p.isObject(), children != nil:
		part.Optional = part.Optional && p.isObject()
		return d.group(part, children)
	default:
		part.Shape, part.Field = templates.Leaf, d.field(p, part)
	}
	return part
}

func (d *Draft) field(p place, part templates.Part) templates.Field {
	f := templates.Field{Name: p.path, Label: part.Label, Hint: part.Hint, Required: p.Required, Default: p.text()}
	if typed, ok := d.Typed[p.path]; ok {
		f.Default = typed.Text
	}
	switch p.notation() {
	case asProse:
		f.Control = templates.Prose
	case asNumber:
		f.Control = templates.Number
	case asFlag:
		f.Control = templates.Checkbox
	case asAnswer:
		f.Options = []templates.Option{{Label: "Default"}, {Value: "true", Label: "Yes"}, {Value: "false", Label: "No"}}
	case asValue:
		f.Control, f.Placeholder = templates.Code, cmp.Or(examples[p.key()], "Text or JSON")
	case asLines:
		f.Control, f.Placeholder = templates.Code, "One on each line"
	case asLine:
		f.Placeholder = examples[p.key()]
		d.offer(p, &f)
	}
	return f
}

var wordStart = regexp.MustCompile(`[A-Z]`)

func (p place) label() string {
	if p.owner == argument {
		return p.Name
	}
	return cmp.Or(labels[p.key()], capital(strings.ToLower(wordStart.ReplaceAllString(p.Name, " $0"))))
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
