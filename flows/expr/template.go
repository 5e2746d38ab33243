package expr

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/stepwell-run/stepwell/flows/exact"
)

// part is literal text, or the source of one ${...}.
type part struct {
	text       string
	expression bool
}

// split cuts a template into its parts. "$${" stands for a literal "${".
func split(template string) ([]part, error) {
	var parts []part
	for template != "" {
		before, rest, found := strings.Cut(template, "${")
		if found && strings.HasSuffix(before, "$") {
			parts, template = append(parts, part{text: before + "{"}), rest
			continue
		}
		if before != "" {
			parts = append(parts, part{text: before})
		}
		if !found {
			break
		}
		end := closingBrace(rest)
		if end < 0 {
			return nil, &Error{"${" + rest, "has no closing }; for a literal ${ write $${"}
		}
		parts, template = append(parts, part{rest[:end], true}), rest[end+1:]
	}
	return parts, nil
}

// closingBrace finds the brace that ends an expression, past its own maps, strings and comments.
func closingBrace(source string) int {
	depth, quote, raw := 0, "", false
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case quote != "" && c == '\\' && !raw:
			i++
		case quote != "":
			if strings.HasPrefix(source[i:], quote) {
				i, quote = i+len(quote)-1, ""
			}
		case c == '"' || c == '\'':
			raw, quote = i > 0 && source[i-1]|0x20 == 'r', source[i:i+1]
			if triple := strings.Repeat(quote, 3); strings.HasPrefix(source[i:], triple) {
				i, quote = i+2, triple
			}
		case strings.HasPrefix(source[i:], "//"):
			comment, _, _ := strings.Cut(source[i:], "\n")
			i += len(comment)
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth < 0 {
				return i
			}
		}
	}
	return -1
}

// Sources lists the expressions in a template, and reports whether the template
// is one expression and nothing else.
func Sources(template string) (sources []string, whole bool, err error) {
	parts, err := split(template)
	for _, p := range parts {
		if p.expression {
			sources = append(sources, p.text)
		}
	}
	return sources, len(parts) == 1 && len(sources) == 1, err
}

// Text fills a template. A string is inserted as it is, null as nothing, and any
// other value as JSON. What is inserted is never read as a template itself.
func Text(template string, vars Vars) (string, error) {
	parts, err := split(template)
	if err != nil {
		return "", err
	}
	return newFiller(vars).text(parts)
}

// Value fills every string in a JSON value as Text does, except that a string
// which is one expression takes that expression's type. Keys are left alone.
// An absent template gives an absent value.
func Value(template json.RawMessage, vars Vars) (json.RawMessage, error) {
	return newFiller(vars).fill(template)
}

// MarkedValue is Value, but what the chosen expressions give goes through mark as text,
// unless it is a number, true, false or null. It returns nil if nothing was marked.
func MarkedValue(template json.RawMessage, vars Vars, chosen func(*Expression) bool, mark func(string) string) (json.RawMessage, error) {
	f, marked := newFiller(vars), false
	f.replace = func(e *Expression, value any) (any, error) {
		switch value.(type) {
		case string, []any, map[string]any:
			if chosen(e) {
				text, err := asText(value)
				marked = true
				return mark(text), err
			}
		}
		return value, nil
	}
	filled, err := f.fill(template)
	if !marked {
		return nil, err
	}
	return filled, err
}

// A filler fills the templates of one value, which share a budget.
type filler struct {
	budget
	vars    Vars
	replace func(*Expression, any) (any, error) // may be nil
}

func newFiller(vars Vars) *filler { return &filler{budget: MaxResultBytes, vars: vars} }

func (f *filler) fill(template json.RawMessage) (json.RawMessage, error) {
	if !bytes.Contains(template, []byte("${")) {
		return template, nil
	}
	tree, err := exact.Decode(template)
	if err != nil {
		return nil, err
	}
	tree, err = mapLeaves(tree, func(leaf any) (any, error) {
		text, ok := leaf.(string)
		if !ok {
			return leaf, nil
		}
		parts, err := split(text)
		if err != nil {
			return nil, err
		}
		if len(parts) == 1 && parts[0].expression {
			return f.value(parts[0].text)
		}
		return f.text(parts)
	})
	if err != nil {
		return nil, err
	}
	return exact.Encode(tree)
}

func (f *filler) value(source string) (any, error) {
	e, err := Compile(source)
	if err != nil {
		return nil, err
	}
	result, err := e.evaluate(f.vars)
	if err != nil {
		return nil, err
	}
	value, err := f.export(result)
	if err != nil {
		return nil, &Error{source, err.Error()}
	} else if f.replace != nil {
		return f.replace(e, value)
	}
	return value, nil
}

func (f *filler) text(parts []part) (string, error) {
	var out strings.Builder
	for _, p := range parts {
		text := p.text
		if p.expression {
			value, err := f.value(p.text)
			if err != nil {
				return "", err
			}
			if text, err = asText(value); err != nil {
				return "", err
			}
		}
		out.WriteString(text)
	}
	return out.String(), nil
}

func asText(value any) (string, error) {
	if text, ok := value.(string); ok || value == nil {
		return text, nil
	}
	encoded, err := exact.Encode(value)
	return string(encoded), err
}
