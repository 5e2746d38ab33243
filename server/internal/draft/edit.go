package draft

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

// Apply makes one edit at a path such as "definition.nodes[2].id".
func (d *Draft) Apply(op, path, value string) error {
	if op == "select" {
		d.Selected = path
		return nil
	}
	_, unread := d.Typed[yamlPath]
	switch at := d.place(path); {
	case op == "yaml":
		d.readYAML(value)
	case unread: // any other edit would write the YAML anew, over what was typed
		return fault.New(fault.Conflict, "that change was not made, because the YAML cannot be read; correct it first, or undo your typing")
	case op == "node":
		d.addNode(value)
	case op == "place":
		d.placeNodes(gjson.Parse(value).Array())
	case flows.Within(path, inputs):
		d.editInputs(op, path, value)
	case at.Type == nil || path == "":
		return fault.New(fault.Conflict, "the flow has no field %.100q now, so that change was not made", path)
	case op == "set":
		d.set(at, value)
	case op == "connect":
		d.connect(at.value.Get("id").Str, value)
	case op == "add":
		d.add(at, value)
	case op == "remove":
		d.remove(at)
	case op == "raise":
		d.raise(path)
	default:
		return fault.New(fault.Malformed, "%.100q is not an edit", op)
	}
	return nil
}

func (d *Draft) set(at place, text string) {
	delete(d.Typed, at.path)
	value, problem := at.parse(text)
	if problem == "" && at.key() == "Node.id" {
		problem = d.renameNode(at, strings.TrimSpace(text))
	}
	if problem != "" {
		d.keep(at.path, Typed{text, problem})
		return
	}
	if !at.Selects {
		d.put(at.path, value)
		return
	}
	object := d.place(strings.TrimSuffix(at.path, "."+at.Name))
	before := d.children(object)
	d.put(at.path, value)
	object = d.place(object.path)
	after := d.children(object)
	for _, old := range before {
		if !slices.ContainsFunc(after, func(p place) bool { return p.Name == old.Name }) {
			d.drop(old.path)
		}
	}
	d.seed(object)
}

func (d *Draft) keep(path string, typed Typed) {
	if d.Typed == nil {
		d.Typed = map[string]Typed{}
	}
	d.Typed[path] = typed
}

func (d *Draft) drop(path string) {
	d.put(path, "")
	d.forget(path)
}

// forget discards the unreadable text at and below a path.
func (d *Draft) forget(path string) {
	maps.DeleteFunc(d.Typed, func(typed string, _ Typed) bool { return flows.Within(typed, path) })
}

// seed gives an object the required parts that need no thought: inner objects, and the first of each enum.
func (d *Draft) seed(object place) {
	for _, child := range d.children(object) {
		switch {
		case !child.Required || child.value.Exists():
		case child.Values != nil:
			d.put(child.path, encode(child.Values[0]))
		case child.isObject():
			d.add(child, "")
		case child.owner == "Position":
			d.put(child.path, "0")
		case child.key() == "Retry.maximumAttempts":
			d.put(child.path, "3")
		}
	}
}

// add makes an optional object, or a list's next item. A step starts with the given action.
func (d *Draft) add(at place, action string) {
	path, empty := at.path, "{}"
	if at.isList() {
		items := d.items(path)
		if at.Type.Elem().Name() == "string" {
			empty = `""`
		} else if action != "" {
			empty = with(empty, "action", encode(action))
		}
		d.putItems(path, append(items, empty))
		path = item(path, len(items))
	} else {
		d.put(path, empty)
	}
	d.seed(d.place(path))
}

func (d *Draft) remove(at place) {
	list, gone, ok := cutItem(at.path)
	switch {
	case !ok:
		d.drop(at.path)
	case list == nodes:
		d.removeNode(gone)
	default:
		d.filter(list, func(i int, _ gjson.Result) bool { return i != gone })
	}
}

func (d *Draft) filter(list string, keep func(int, gjson.Result) bool) {
	var order []int
	for i, value := range d.get(list).Array() {
		if keep(i, value) {
			order = append(order, i)
		}
	}
	d.reorder(list, order)
}

// raise swaps an item with the one before it.
func (d *Draft) raise(path string) {
	if list, at, ok := cutItem(path); ok && at > 0 {
		order := make([]int, len(d.items(list)))
		for i := range order {
			order[i] = i
		}
		order[at-1], order[at] = at, at-1
		d.reorder(list, order)
	}
}

// reorder leaves a list with its items of the given indexes. The selection and typed text go with their items.
func (d *Draft) reorder(list string, order []int) {
	old := d.items(list)
	items := make([]string, len(order))
	for to, from := range order {
		items[to] = old[from]
	}
	d.putItems(list, items)
	moved := func(path string) string {
		if !strings.HasPrefix(path, list+"[") {
			return path
		}
		for to, from := range order {
			if rest, ok := strings.CutPrefix(path, item(list, from)); ok {
				return item(list, to) + rest
			}
		}
		return ""
	}
	typed := d.Typed
	d.Selected, d.Typed = moved(d.Selected), nil
	for path, text := range typed {
		if path = moved(path); path != "" {
			d.keep(path, text)
		}
	}
}
