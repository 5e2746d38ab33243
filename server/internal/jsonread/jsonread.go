// Package jsonread decodes the JSON that tabs send, which is most of the work of taking
// a receipt. It takes one pass where encoding/json takes two, and is as lenient.
package jsonread

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), json.MatchCaseInsensitiveNames(true))

// WrongType says which field holds a value that it cannot.
type WrongType struct{ Field, Kind string }

func (w WrongType) Error() string { return fmt.Sprintf("%s cannot be a JSON %s", w.Field, w.Kind) }

var kinds = map[jsontext.Kind]string{'t': "bool", 'f': "bool", '"': "string", '0': "number", '{': "object", '[': "array"}

// Decode reads data into v. A value of the wrong type inside it is a [WrongType].
func Decode(data []byte, v any) error {
	err := json.Unmarshal(data, v, lenient)
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.JSONPointer != "" && kinds[wrong.JSONKind] != "" {
		return WrongType{strings.Join(slices.Collect(wrong.JSONPointer.Tokens()), "."), kinds[wrong.JSONKind]}
	}
	return err
}
