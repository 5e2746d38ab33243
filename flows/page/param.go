package page

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// A Param describes one argument of an action or flow.
type Param struct {
	Name  string `json:"name"`
	Label string `json:"label,omitempty"`
	// Type is String when empty.
	Type     ParamType `json:"type,omitempty"`
	Optional bool      `json:"optional,omitempty"`
	// Options lists the allowed values; for an Array, those of its items.
	Options []any    `json:"options,omitempty"`
	Min     *float64 `json:"min,omitempty"`
	Max     *float64 `json:"max,omitempty"`
	// MinLength and MaxLength count the characters of a String or the items of an Array.
	MinLength int  `json:"minLength,omitempty"`
	MaxLength *int `json:"maxLength,omitempty"`
	// Pattern is a JavaScript regular expression, which the browser evaluates.
	Pattern string `json:"pattern,omitempty"`
	// Format is empty or "date".
	Format string `json:"format,omitempty"`
	// Secret values are asked of the person and never leave the page.
	Secret bool `json:"secret,omitempty"`
}

// ParamType is the JSON type of an argument.
type ParamType string

// The types that a param may declare.
const (
	String  ParamType = "string"
	Number  ParamType = "number"
	Integer ParamType = "integer"
	Boolean ParamType = "boolean"
	Array   ParamType = "array"
)

// The types of the primitives' own params. A slot keeps its type, so a number
// must be typeable too.
const (
	scalar ParamType = "string or number"
	choice ParamType = "string or array of strings"
)

var paramTypes = []ParamType{String, Number, Integer, Boolean, Array}

// CheckArgs returns every way in which args, as decoded by encoding/json, break
// the params. Patterns and the page's own validators are left to the browser.
// No message repeats a value, which may be secret.
func CheckArgs(params []Param, args map[string]any) []Problem {
	var problems problems
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.Name
		if value := args[p.Name]; value != nil {
			p.check(value, &problems)
		} else if !p.Optional {
			problems.add(p.Name, "is required")
		}
	}
	for _, name := range SortedKeys(args) {
		if !slices.Contains(names, name) {
			problems.add(Clip(name, 80), "is not a param"+Suggest(name, names))
		}
	}
	return problems
}

func (p Param) check(value any, problems *problems) {
	if !p.Type.holds(value) {
		problems.add(p.Name, fmt.Sprintf("must be of type %s, not %s", p.Type.orString(), typeOf(value)))
		return
	}
	items := []any{value}
	switch v := value.(type) {
	case float64:
		p.checkRange(v, problems)
	case string:
		p.checkLength(utf8.RuneCountInString(v), "character", problems)
		if p.Format == "date" && !isDate(v) {
			problems.add(p.Name, "must be a real date written YYYY-MM-DD")
		}
	case []any:
		p.checkLength(len(v), "item", problems)
		items = v
	}
	if p.Options != nil && slices.ContainsFunc(items, func(item any) bool { return !p.offers(item) }) {
		problems.add(p.Name, p.describeOptions())
	}
}

func (p Param) checkRange(n float64, problems *problems) {
	if p.Min != nil && n < *p.Min {
		problems.add(p.Name, "must be at least "+Text(*p.Min))
	}
	if p.Max != nil && n > *p.Max {
		problems.add(p.Name, "must be at most "+Text(*p.Max))
	}
}

func (p Param) checkLength(n int, unit string, problems *problems) {
	if n < p.MinLength {
		problems.add(p.Name, "must have at least "+Count(p.MinLength, unit))
	}
	if p.MaxLength != nil && n > *p.MaxLength {
		problems.add(p.Name, fmt.Sprintf("must have at most %s, not %d", Count(*p.MaxLength, unit), n))
	}
}

func (p Param) offers(value any) bool {
	return isScalar(value) && slices.Contains(p.Options, value)
}

func (p Param) describeOptions() string {
	const shown = 20
	if len(p.Options) == 0 {
		return "has no options at the moment"
	}
	var listed []string
	for _, option := range p.Options[:min(shown, len(p.Options))] {
		listed = append(listed, Text(option))
	}
	if len(p.Options) > shown {
		listed = append(listed, "…")
	}
	return "must be one of " + strings.Join(listed, ", ")
}

func (t ParamType) orString() ParamType {
	if t == "" {
		return String
	}
	return t
}

func (t ParamType) holds(value any) bool {
	actual := typeOf(value)
	switch t {
	case Integer:
		n, ok := value.(float64)
		return ok && n == math.Trunc(n)
	case scalar:
		return actual == String || actual == Number
	case choice:
		return actual == String || actual == Number || actual == Array
	}
	return actual == t.orString()
}

func typeOf(value any) ParamType {
	switch value.(type) {
	case string:
		return String
	case float64, int, int64, uint64, json.Number:
		return Number
	case bool:
		return Boolean
	case []any:
		return Array
	case nil:
		return "null"
	}
	return "object"
}

func isScalar(value any) bool {
	t := typeOf(value)
	return t == String || t == Number || t == Boolean
}

func isDate(text string) bool {
	// time.Parse would add 10 KB to the page.
	if len(text) != len(time.DateOnly) || text[4] != '-' || text[7] != '-' {
		return false
	}
	digits, err := strconv.ParseUint(text[:4]+text[5:7]+text[8:], 10, 32)
	year, month, day := int(digits/10000), time.Month(digits/100%100), int(digits%100)
	_, realMonth, realDay := time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Date()
	return err == nil && realMonth == month && realDay == day
}

// Text spells a JSON value as it appears inside a string: a string as itself,
// null as nothing, a number without an exponent, the rest as JSON.
func Text(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	return string(encoded)
}
