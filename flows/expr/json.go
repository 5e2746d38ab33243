package expr

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/stepwell-run/stepwell/flows/exact"
)

var errTooLarge = fmt.Errorf("the result is larger than %d MiB", MaxResultBytes>>20)

// Decode reads JSON for use in Vars. Whole numbers that fit in 64 bits stay
// exact, and the others become doubles. No data at all is null.
func Decode(data []byte) (any, error) {
	if len(data) == 0 {
		return nil, nil
	}
	tree, err := exact.Decode(data)
	if err != nil {
		return nil, err
	}
	tree, err = mapLeaves(tree, func(leaf any) (any, error) {
		number, ok := leaf.(json.Number)
		if !ok {
			return leaf, nil
		}
		if n, err := number.Int64(); err == nil {
			return n, nil
		}
		if n, err := strconv.ParseUint(number.String(), 10, 64); err == nil {
			return n, nil
		}
		return number.Float64()
	})
	return wrap(tree), err
}

// wrap turns lists and objects into CEL's own, which remember their size. The memory
// limit would otherwise walk the whole of one each time that it is read.
func wrap(tree any) any {
	switch v := tree.(type) {
	case []any:
		for i := range v {
			v[i] = wrap(v[i])
		}
		return types.NewDynamicList(types.DefaultTypeAdapter, v)
	case map[string]any:
		for key, value := range v {
			v[key] = wrap(value)
		}
		return types.NewStringInterfaceMap(types.DefaultTypeAdapter, v)
	}
	return tree
}

// mapLeaves replaces, in place, everything in tree that is not a list or an object.
func mapLeaves(tree any, replace func(any) (any, error)) (_ any, err error) {
	switch v := tree.(type) {
	case []any:
		for i := range v {
			if v[i], err = mapLeaves(v[i], replace); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		for key, value := range v {
			if v[key], err = mapLeaves(value, replace); err != nil {
				return nil, err
			}
		}
	default:
		return replace(tree)
	}
	return tree, nil
}

// budget is the number of bytes that a result may still take.
type budget int

func (b *budget) spend(n int) error {
	if *b -= budget(n); *b < 0 {
		return errTooLarge
	}
	return nil
}

// export turns a CEL value into one that encodes as JSON.
func (b *budget) export(value ref.Val) (any, error) {
	if err := b.spend(2); err != nil {
		return nil, err
	}
	switch v := value.(type) {
	case types.Null:
		return nil, nil
	case types.Bool, types.Int, types.Uint:
		return v.Value(), nil
	case types.Double:
		if math.IsInf(float64(v), 0) || math.IsNaN(float64(v)) {
			return nil, errors.New("the result is not a finite number")
		}
		return float64(v), nil
	case types.String:
		return string(v), b.spend(len(v))
	case types.Timestamp:
		return v.UTC().Format(time.RFC3339Nano), nil
	case types.Duration:
		return v.String(), nil
	case *types.Optional:
		if !v.HasValue() {
			return nil, nil
		}
		return b.export(v.GetValue())
	case traits.Mapper:
		return b.exportMap(v)
	case traits.Lister:
		return b.exportList(v)
	}
	return nil, fmt.Errorf("a value of type %s has no JSON form; convert it with string()", value.Type().TypeName())
}

func (b *budget) exportList(list traits.Lister) (any, error) {
	items := []any{}
	for it := list.Iterator(); it.HasNext() == types.True; {
		item, err := b.export(it.Next())
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, nil
}

func (b *budget) exportMap(m traits.Mapper) (any, error) {
	object := map[string]any{}
	for it := m.Iterator(); it.HasNext() == types.True; {
		key := it.Next()
		name, ok := key.(types.String)
		if !ok {
			return nil, errors.New("the keys of an object must be strings; convert them with string()")
		}
		value, err := b.export(m.Get(key))
		if err != nil {
			return nil, err
		}
		object[string(name)] = value
		*b -= budget(len(name))
	}
	return object, nil
}
