package flows

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

// A shape is what the tags of a struct say about its JSON form.
type shape struct {
	fields   []*field
	byName   map[string]int
	selector *field // the field that selects a variant, if any
}

type field struct {
	name     string
	index    []int
	tag      reflect.StructTag
	variants []string // nil when the field belongs to all
	required bool
	freeForm bool // any JSON value, null included
}

var (
	shapes  sync.Map // reflect.Type to *shape
	rawType = reflect.TypeFor[json.RawMessage]()
)

func shapeOf(t reflect.Type) *shape {
	if known, ok := shapes.Load(t); ok {
		return known.(*shape)
	}
	s := &shape{byName: map[string]int{}}
	for _, sf := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(sf.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		f := &field{name: name, index: sf.Index, tag: sf.Tag, variants: listTag(sf.Tag, "for"), freeForm: sf.Type == rawType}
		f.required = sf.Tag.Get("required") == "true" || options == "" && sf.Tag.Get("required") == ""
		if sf.Tag.Get("variant") != "" {
			s.selector = f
		}
		s.byName[name] = len(s.fields)
		s.fields = append(s.fields, f)
	}
	shapes.Store(t, s)
	return s
}

// variantIn is the variant that an object selects, or "" if it names no valid one.
func (s *shape) variantIn(object gjson.Result) string {
	if s.selector == nil {
		return ""
	}
	if variant := object.Get(s.selector.name).Str; slices.Contains(listTag(s.selector.tag, "enum"), variant) {
		return variant
	}
	return ""
}

func (s *shape) names(variant string) (names []string) {
	for _, f := range s.fields {
		if f.belongsTo(variant) {
			names = append(names, f.name)
		}
	}
	return names
}

// belongsTo accepts every field while the variant is unknown.
func (f *field) belongsTo(variant string) bool {
	return variant == "" || f.variants == nil || slices.Contains(f.variants, variant)
}

// hint ends the message about a missing field with what to put there.
func (f *field) hint() string {
	if values := listTag(f.tag, "enum"); values != nil {
		return ": one of " + strings.Join(values, ", ")
	}
	if doc := f.tag.Get("doc"); doc != "" {
		return ". " + doc
	}
	return ""
}

func listTag(tag reflect.StructTag, name string) []string {
	if list := tag.Get(name); list != "" {
		return strings.Split(list, ",")
	}
	return nil
}
