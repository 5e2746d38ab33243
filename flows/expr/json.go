package expr

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/go-json-experiment/json/jsontext"
)

var errTooLarge = fmt.Errorf("the result is larger than %d MiB", MaxResultBytes>>20)

// Decode reads JSON for use in Vars. Whole numbers that fit in 64 bits stay
// exact, and the others become doubles. No data at all is null.
func Decode(data []byte) (any, error) {
	if len(data) == 0 {
		return nil, nil
	}
	return read(jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)))
}

// read makes lists and objects CEL's own, which remember their size. The memory
// limit would otherwise walk the whole of one each time that it is read.
func read(d *jsontext.Decoder) (any, error) {
	token, err := d.ReadToken()
	switch token.Kind() {
	case '[':
		return readList(d)
	case '{':
		return readObject(d)
	case '"':
		return token.String(), nil
	case '0':
		return readNumber(token.String())
	case 't', 'f':
		return token.Bool(), nil
	}
	return nil, err
}

func readList(d *jsontext.Decoder) (any, error) {
	items := []any{}
	for d.PeekKind() != ']' {
		item, err := read(d)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := d.ReadToken()
	return types.NewDynamicList(types.DefaultTypeAdapter, items), err
}

func readObject(d *jsontext.Decoder) (any, error) {
	object := map[string]any{}
	for {
		token, err := d.ReadToken()
		if err != nil || token.Kind() == '}' {
			return types.NewStringInterfaceMap(types.DefaultTypeAdapter, object), err
		}
		name := token.String() // a token lasts only until the next is read
		if object[name], err = read(d); err != nil {
			return nil, err
		}
	}
}

func readNumber(text string) (any, error) {
	if !strings.ContainsAny(text, ".eE") {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n, nil
		}
		if n, err := strconv.ParseUint(text, 10, 64); err == nil {
			return n, nil
		}
	}
	return strconv.ParseFloat(text, 64)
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
