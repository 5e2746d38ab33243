package flows

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows/exact"
	"github.com/stepwell-run/stepwell/flows/page"
)

// Limits on what Decode reads. docs/limits.md states them for users.
const (
	// MaxDefinitionBytes bounds one flow, agent or entry, as JSON.
	MaxDefinitionBytes = 4 << 20
	// MaxDepth is how deep its objects and lists may nest.
	MaxDepth = 64
)

// A checker has rules that span its fields. It must tolerate any values in
// them, because it runs even when some were refused.
type checker interface{ check(*Problems) }

// Decode reads JSON into a pointer to a tagged struct, and validates every
// flow, definition, agent and entry in it. It reports all problems at once, up
// to MaxProblems, and fills in what it could read even then. A null field
// counts as absent, except where any JSON value is allowed.
func Decode(data []byte, into any) Problems {
	if len(data) > MaxDefinitionBytes {
		return problem("is larger than %d MiB, the limit; split it into several flows", MaxDefinitionBytes>>20)
	}
	if !utf8.Valid(data) {
		return problem("is not UTF-8 text")
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return problem("is not valid JSON: %v", err)
	}
	var d decoder
	root := gjson.ParseBytes(compact.Bytes())
	if d.structure("", root, 1); d.problems == nil {
		d.value("", root, reflect.ValueOf(into).Elem(), "")
	}
	return d.problems
}

// Validate returns every problem of the flow.
func (f Flow) Validate() Problems { return validate(f) }

// Validate returns every problem of the definition. Whether the flows and
// agents that it names exist is for its store to say.
func (d Definition) Validate() Problems { return validate(d) }

// Validate returns every problem of the agent.
func (a AgentSpec) Validate() Problems { return validate(a) }

// Validate returns every problem of the entry.
func (e Entry) Validate() Problems { return validate(e) }

func validate[T any](value T) Problems {
	data, err := exact.Encode(value)
	if err != nil {
		return problem("has no JSON form: %v", err)
	}
	return Decode(data, new(T))
}

type decoder struct {
	problems Problems
	misspelt []string // the paths of the fields that unknown ones were taken for
	oversize bool     // a list was left unread, so rules that span fields would mislead
}

// structure refuses deep nesting and repeated keys, also inside free-form values.
func (d *decoder) structure(path string, value gjson.Result, depth int) {
	if depth > MaxDepth {
		d.problems.Add(path, "nests more than %d levels deep, the limit", MaxDepth)
		return
	}
	isObject, seen := value.IsObject(), map[string]bool{}
	value.ForEach(func(key, child gjson.Result) bool {
		if isObject && seen[key.Str] {
			d.problems.Add(member(path, key.Str), "is given twice; keep one")
		} else if isObject {
			seen[key.Str] = true
		}
		if child.Type == gjson.JSON && isObject {
			d.structure(member(path, key.Str), child, depth+1)
		} else if child.Type == gjson.JSON {
			d.structure(index(path, int(key.Num)), child, depth+1)
		}
		return !d.problems.full()
	})
}

func (d *decoder) object(path string, value gjson.Result, into reflect.Value) {
	shape := shapeOf(into.Type())
	variant := shape.variantIn(value)
	given := make([]bool, len(shape.fields))
	value.ForEach(func(key, child gjson.Result) bool {
		at := member(path, key.Str)
		i, known := shape.byName[key.Str]
		switch {
		case !known:
			if meant := d.unknown(at, key.Str, shape.names(variant)); meant != "" {
				given[shape.byName[meant]], d.misspelt = true, append(d.misspelt, Join(path, meant))
			}
		case !shape.fields[i].belongsTo(variant):
			d.problems.Add(at, "does not apply when %s is %s, only when it is %s; remove it",
				shape.selector.name, variant, strings.Join(shape.fields[i].variants, " or "))
		case child.Type != gjson.Null || shape.fields[i].freeForm:
			given[i] = true
			f := shape.fields[i]
			if f.required && child.Raw == `""` && !f.freeForm {
				d.problems.Add(at, "must not be empty")
			} else {
				d.value(at, child, into.FieldByIndex(f.index), f.tag)
			}
		}
		return !d.problems.full()
	})
	for i, f := range shape.fields {
		if f.required && !given[i] && (f.variants == nil || slices.Contains(f.variants, variant)) {
			d.problems.Add(Join(path, f.name), "is required%s", f.hint())
		}
	}
	if c, ok := into.Addr().Interface().(checker); ok && !d.problems.full() && !d.oversize {
		d.apply(path, c)
	}
}

// unknown reports a field that does not exist, and returns the one probably meant.
func (d *decoder) unknown(path, name string, names []string) (meant string) {
	if near := page.Nearest(name, names); len(near) > 0 {
		d.problems.Add(path, "is not a known field; did you mean %q?", near[0])
		return near[0]
	}
	d.problems.Add(path, "is not a known field; the fields here are %s", strings.Join(names, ", "))
	return ""
}

// apply adds what a checker finds, except at places already refused, where it
// would only restate the mistake.
func (d *decoder) apply(path string, c checker) {
	var found Problems
	c.check(&found)
	earlier := d.problems
	for _, p := range found.Under(path) {
		if !slices.Contains(d.misspelt, p.Path) && !slices.ContainsFunc(earlier, func(e Problem) bool { return Within(p.Path, e.Path) }) {
			d.problems.Add(p.Path, "%s", p.Message)
		}
	}
}
