package expr

import (
	"bytes"
	"encoding/json"
	"strings"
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

// closingBrace finds the brace that ends an expression, past its own maps and strings.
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
	return new(budget(MaxResultBytes)).text(parts, vars)
}

// Value fills every string in a JSON value as Text does, except that a string
// which is one expression takes that expression's type. Keys are left alone.
// An absent template gives an absent value.
func Value(template json.RawMessage, vars Vars) (json.RawMessage, error) {
	if !bytes.Contains(template, []byte("${")) {
		return template, nil
	}
	tree, err := decodeExact(template)
	if err != nil {
		return nil, err
	}
	left := budget(MaxResultBytes)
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
			return left.value(parts[0].text, vars)
		}
		return left.text(parts, vars)
	})
	if err != nil {
		return nil, err
	}
	return encode(tree)
}

func (b *budget) value(source string, vars Vars) (any, error) {
	result, err := evaluate(source, vars)
	if err != nil {
		return nil, err
	}
	value, err := b.export(result)
	if err != nil {
		return nil, &Error{source, err.Error()}
	}
	return value, nil
}

func (b *budget) text(parts []part, vars Vars) (string, error) {
	var out strings.Builder
	for _, p := range parts {
		if !p.expression {
			out.WriteString(p.text)
			continue
		}
		value, err := b.value(p.text, vars)
		if err != nil {
			return "", err
		}
		if text, ok := value.(string); ok || value == nil {
			out.WriteString(text)
			continue
		}
		encoded, err := encode(value)
		if err != nil {
			return "", err
		}
		out.Write(encoded)
	}
	return out.String(), nil
}
