package flows

import (
	"cmp"
	"fmt"
	"reflect"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// maxChecks bounds the work of checking one value, and with it the errors that are held.
// Alternatives that refer to alternatives could otherwise double it at each level.
const maxChecks = 1_000_000

var errTooManyChecks = fmt.Errorf("takes more than %d checks against its schema, the limit; send less, or give the schema fewer alternatives", maxChecks)

// A meteredSchema counts how often a part of it is applied to a part of a value.
type meteredSchema struct {
	root *jsonschema.Schema
	mu   sync.Mutex
	left int
}

func meter(root *jsonschema.Schema) *meteredSchema {
	m, seen := &meteredSchema{root: root}, map[*jsonschema.Schema]bool{}
	for queue := []*jsonschema.Schema{root}; len(queue) > 0; queue = queue[1:] {
		if s := queue[0]; !seen[s] {
			seen[s] = true
			if inner := subschemas(reflect.ValueOf(*s)); inner != nil {
				queue, s.Format = append(queue, inner...), m.charging(s)
			}
		}
	}
	return m
}

// subschemas returns the nearest schemas that a value's exported parts lead to.
func subschemas(v reflect.Value) (found []*jsonschema.Schema) {
	if !v.IsValid() || !v.CanInterface() || v.IsZero() {
		return nil
	} else if s, ok := v.Interface().(*jsonschema.Schema); ok {
		return []*jsonschema.Schema{s}
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return subschemas(v.Elem())
	case reflect.Struct:
		for _, field := range v.Fields() {
			found = append(found, subschemas(field)...)
		}
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			found = append(found, subschemas(item)...)
		}
	}
	return found
}

// charging returns the schema's format, which also pays for the checks below it. A format
// is the one hook that the validator calls before it descends, and only a panic stops it.
func (m *meteredSchema) charging(s *jsonschema.Schema) *jsonschema.Format {
	own := cmp.Or(s.Format, &jsonschema.Format{Validate: func(any) error { return nil }})
	alternatives := len(s.AllOf) + len(s.AnyOf) + len(s.OneOf)
	return &jsonschema.Format{Name: own.Name, Validate: func(value any) error {
		items, _ := value.([]any)
		fields, _ := value.(map[string]any)
		if m.left -= max(1, alternatives+len(items)+len(fields)); m.left < 0 {
			panic(errTooManyChecks)
		}
		return own.Validate(value)
	}}
}

func (m *meteredSchema) validate(value any) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer func() {
		if m.left < 0 {
			err = recover().(error)
		}
	}()
	m.left = maxChecks
	return m.root.Validate(value)
}
