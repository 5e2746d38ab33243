package draft

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/templates"
)

// A notation is how a value is written in its field.
type notation int

const (
	asLine   notation = iota
	asProse           // as typed, with its white space
	asNumber          // JSON's
	asFlag            // "true" or nothing
	asAnswer          // "true", "false" or nothing
	asValue           // JSON where it reads as JSON, otherwise text
	asLines           // a list with one item on each line, or asValue
)

func (p place) notation() notation {
	switch kind := p.target().Kind(); {
	case p.owner == argument && kind == reflect.String, slices.Contains([]string{"description", "prompt", "message"}, p.Name):
		return asProse
	case kind == reflect.String || p.Type == reflect.TypeFor[flows.Duration]():
		return asLine
	case kind == reflect.Bool && p.Type.Kind() == reflect.Pointer:
		return asAnswer
	case kind == reflect.Bool:
		return asFlag
	case kind == reflect.Int || kind == reflect.Float64:
		return asNumber
	case p.owner != argument && (p.Name == "options" || p.Name == "assignees"):
		return asLines
	}
	return asValue
}

// parse gives the JSON of what was typed, which is empty for an absent value, or a problem.
func (p place) parse(typed string) (value, problem string) {
	text := strings.TrimSpace(typed)
	_, _, isItem := cutItem(p.path)
	switch n := p.notation(); {
	case text == "" && (!isItem || n != asLine):
		return "", ""
	case n == asProse:
		return encode(typed), ""
	case n == asLine:
		return encode(text), ""
	case n == asNumber && (!json.Valid([]byte(text)) || gjson.Parse(text).Type != gjson.Number):
		return "", "must be a number, written like 1250 or 0.5"
	case n == asLines && !strings.HasPrefix(text, "${") && text[0] != '[':
		return p.parseLines(text), ""
	}
	return parseValue(text)
}

func (p place) parseLines(text string) string {
	lines := templates.Lines(text)
	if kind := p.parent.Get("type").Str; kind == "number" || kind == "integer" {
		if numbers := listOf(lines); json.Valid([]byte(numbers)) {
			return numbers
		}
	}
	return encode(lines)
}

func parseValue(text string) (value, problem string) {
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	switch {
	case err == nil:
		return gjson.Get(text, "@ugly").Raw, ""
	case strings.ContainsAny(text[:1], `{["`) && !strings.HasPrefix(text, "{{"):
		return "", fmt.Sprintf("is not JSON: %v; if it is meant as text, put it in double quotes", err)
	}
	return encode(text), ""
}

// text writes the value so that parse reads it back the same.
func (p place) text() string {
	n, plain := p.notation(), p.value.String()
	if n != asValue && n != asLines || !p.value.Exists() {
		return plain
	}
	if n == asLines && p.value.IsArray() {
		var lines []string
		for _, line := range p.value.Array() {
			lines = append(lines, line.String())
		}
		plain = strings.Join(lines, "\n")
	}
	if back, _ := p.parse(plain); same(back, p.value.Raw) && (n == asLines || p.value.Type == gjson.String) {
		return plain
	}
	return strings.TrimSpace(p.value.Get(`@pretty:{"width":44}`).Raw)
}

// same compares two JSON texts by meaning. An empty text is an absent value.
func same(a, b string) bool {
	return a == b || json.Valid([]byte(a)) && json.Valid([]byte(b)) &&
		slices.Equal(flows.Canonical(json.RawMessage(a)), flows.Canonical(json.RawMessage(b)))
}
