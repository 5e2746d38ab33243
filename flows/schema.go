package flows

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/stepwell-run/stepwell/flows/exact"
	"github.com/stepwell-run/stepwell/flows/internal/cache"
	"github.com/stepwell-run/stepwell/flows/page"
)

// MaxSchemaBytes bounds one JSON Schema.
const MaxSchemaBytes = 256 << 10

const schemaURL = "stepwell:///schema"

var (
	schemas = cache.New[*meteredSchema](16 * MaxSchemaBytes)
	english = message.NewPrinter(language.English)
)

// CheckSchema returns what is wrong with a JSON Schema. An absent one is fine.
func CheckSchema(schema json.RawMessage) Problems {
	if len(schema) == 0 {
		return nil
	}
	_, problems := compileSchema(schema)
	return problems
}

// CheckValue returns every way in which value breaks the schema, which is
// compiled only once. Any value satisfies an absent schema.
func CheckValue(schema, value json.RawMessage) Problems {
	if len(schema) == 0 {
		return nil
	}
	compiled, problems := compileSchema(schema)
	if problems != nil {
		return Problems{{Message: "cannot be checked, because its schema is invalid: " + problems.Error()}}
	}
	if len(value) == 0 {
		value = []byte("null")
	}
	if !json.Valid(value) {
		return Problems{{Message: "is not valid JSON"}}
	}
	tree, _ := exact.Decode(value)
	return violations(compiled.validate(tree), tree)
}

func compileSchema(schema json.RawMessage) (*meteredSchema, Problems) {
	if compiled, ok := schemas.Get(string(schema)); ok {
		return compiled, nil
	}
	if len(schema) > MaxSchemaBytes {
		return nil, Problems{{Message: "is larger than " + strconv.Itoa(MaxSchemaBytes>>10) + " KiB, the limit for a schema"}}
	}
	tree, err := exact.Decode(schema)
	if _, isObject := tree.(map[string]any); err != nil || !isObject {
		return nil, Problems{{Message: `must be a JSON Schema object, such as {"type": "object"}`}}
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // knows no scheme, so it reads no file or URL
	compiler.AssertFormat()
	if err := compiler.AddResource(schemaURL, tree); err != nil {
		return nil, Problems{{Message: err.Error()}}
	}
	compiled, err := compiler.Compile(schemaURL)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, violations(invalid.Err, tree)
	} else if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, Problems{{Message: "refers to " + quote(strings.TrimPrefix(outside.URL, "stepwell:///")) + ", which is outside it; copy that schema into $defs"}}
	} else if err != nil {
		return nil, Problems{{Message: strings.ReplaceAll(err.Error(), schemaURL, "")}}
	}
	metered := meter(compiled)
	schemas.Add(string(schema), metered)
	return metered, nil
}

func violations(err error, value any) Problems {
	if err == nil {
		return nil
	}
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return Problems{{Message: err.Error()}}
	}
	var found Problems
	found.addViolation(root, value)
	slices.SortStableFunc(found, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	return slices.Compact(found)
}

func (ps *Problems) addViolation(e *jsonschema.ValidationError, value any) {
	if ps.full() {
		return
	}
	path := locate(value, e.InstanceLocation)
	switch k := e.ErrorKind.(type) {
	case *kind.Required:
		for _, name := range k.Missing {
			ps.Add(Join(path, name), "is required")
		}
	case *kind.AdditionalProperties:
		for _, name := range k.Properties {
			ps.Add(Join(path, page.Clip(name, 80)), "is not a known field")
		}
	case *kind.AnyOf, *kind.OneOf:
		var alternatives Problems
		for _, cause := range e.Causes {
			alternatives.addViolation(cause, value)
		}
		ps.Add(path, "%s", describeAlternatives(alternatives, path))
	default:
		if len(e.Causes) == 0 {
			ps.Add(path, "%s", page.Clip(k.LocalizedString(english), 300))
		}
		for _, cause := range e.Causes {
			ps.addViolation(cause, value)
		}
	}
}

func describeAlternatives(alternatives Problems, path string) string {
	if len(alternatives) == 0 {
		return "fits more than one of the forms in oneOf"
	}
	for i := range alternatives {
		alternatives[i].Path = strings.TrimPrefix(strings.TrimPrefix(alternatives[i].Path, path), ".")
	}
	return "fits none of the allowed forms: " + page.Clip(alternatives.Error(), 400)
}

// locate spells a JSON pointer's tokens as a path, telling indexes from keys by the value.
func locate(value any, tokens []string) (path string) {
	for _, token := range tokens {
		if list, ok := value.([]any); ok {
			i, _ := strconv.Atoi(token)
			path, value = index(path, i), list[i]
			continue
		}
		object, _ := value.(map[string]any)
		path, value = Join(path, token), object[token]
	}
	return path
}

// quote shows a user's text in a message, shortened and with control characters escaped.
func quote(text string) string { return strconv.Quote(page.Clip(text, 80)) }
