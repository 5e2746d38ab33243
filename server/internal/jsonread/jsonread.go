// Package jsonread decodes the JSON that tabs send, which is most of the work of taking
// a receipt. It takes one pass where encoding/json takes two, and is as lenient.
package jsonread

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), json.MatchCaseInsensitiveNames(true))

// WrongType says which field holds a value that it cannot.
type WrongType struct{ Field, Kind string }

func (w WrongType) Error() string { return fmt.Sprintf("%s cannot be a JSON %s", w.Field, w.Kind) }

var kinds = map[jsontext.Kind]string{'t': "bool", 'f': "bool", '"': "string", '0': "number", '{': "object", '[': "array"}

// maxObjects bounds what one text is decoded into: an empty object takes two bytes there,
// and hundreds as a step or a tool. What stays raw, such as a receipt's data, does not count.
const maxObjects = 200_000

// ErrCrowded refuses a text with too many objects.
var ErrCrowded = fmt.Errorf("holds more than %d objects, the limit", maxObjects)

func counting() json.Options {
	left := maxObjects
	return json.WithUnmarshalers(json.UnmarshalFromFunc(func(_ *jsontext.Decoder, into any) error {
		if kind := reflect.TypeOf(into).Elem().Kind(); kind == reflect.Struct || kind == reflect.Map {
			if left--; left < 0 {
				return ErrCrowded
			}
		}
		return json.SkipFunc // it is decoded as usual
	}))
}

// skimming checks values of no set type as decoding would, but builds nothing.
var skimming = json.JoinOptions(lenient, json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFromFunc(func(d *jsontext.Decoder, _ *any) error { return skim(d) }),
	json.UnmarshalFromFunc(func(d *jsontext.Decoder, _ *map[string]any) error {
		if d.PeekKind() != '{' {
			return json.SkipFunc
		}
		return skim(d)
	}),
)))

func skim(d *jsontext.Decoder) error {
	for depth := d.StackDepth(); ; {
		token, err := d.ReadToken()
		if token.Kind() == '0' {
			_, err = strconv.ParseFloat(token.String(), 64)
		}
		if err != nil || d.StackDepth() == depth {
			return err
		}
	}
}

// Skim is Decode, but may leave the values of type any and map[string]any empty.
func Skim(data []byte, v any) error {
	if len(data) <= 2*maxObjects && json.Unmarshal(data, v, skimming) == nil {
		return nil
	}
	return Decode(data, v)
}

// Decode reads data into v. A value of the wrong type inside it is a [WrongType].
func Decode(data []byte, v any) error {
	options := lenient
	if len(data) > 2*maxObjects {
		options = json.JoinOptions(lenient, counting())
	}
	err := json.Unmarshal(data, v, options)
	if errors.Is(err, ErrCrowded) {
		return ErrCrowded
	} else if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.JSONPointer != "" && kinds[wrong.JSONKind] != "" {
		return WrongType{strings.Join(slices.Collect(wrong.JSONPointer.Tokens()), "."), kinds[wrong.JSONKind]}
	}
	return err
}
