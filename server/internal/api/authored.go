package api

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
)

// authoredJSON is a body that package flows decodes and checks instead of huma,
// so that the API and "stepwell validate" find the same problems in the same words.
type authoredJSON = json.RawMessage

type namePath struct {
	Name string `path:"name"`
}

// authoredBody documents a route's authoredJSON as a T.
func authoredBody[T any](a *API) func(*huma.Operation) {
	return func(op *huma.Operation) {
		// As an extension the reference reaches the document, while huma checks only that the body is JSON.
		ref := a.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "").Ref
		schema := &huma.Schema{Extensions: map[string]any{"$ref": ref}}
		op.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}
	}
}

func decodeAuthored[T any](body authoredJSON) (value T, err error) {
	problems := flows.Decode(body, &value)
	return value, catalog.Invalid(problems, "the request has %s", page.Count(len(problems), "problem"))
}

type authoredRequest struct {
	Name string `path:"name"`
	Body authoredJSON
}

// putAuthored is the handler of a PUT that stores a T under the name in its path.
func putAuthored[T, Out any](put func(context.Context, string, T) (Out, error)) func(context.Context, *authoredRequest) (*JSON[Out], error) {
	return func(ctx context.Context, in *authoredRequest) (*JSON[Out], error) {
		value, err := decodeAuthored[T](in.Body)
		if err != nil {
			return nil, err
		}
		return Reply(put(ctx, in.Name, value))
	}
}

// discriminate replaces the schema of each value's type, whose fields belong to its
// variants as package flows describes, with a oneOf that has a schema for each variant.
func (a *API) discriminate(values ...any) {
	registry := a.OpenAPI().Components.Schemas
	for _, value := range values {
		t := reflect.TypeOf(value)
		ref := registry.Schema(t, true, "").Ref
		prefix, whole := ref[:strings.LastIndexByte(ref, '/')+1], registry.SchemaFromRef(ref)
		fields := reflect.VisibleFields(t)
		selector := fields[slices.IndexFunc(fields, func(f reflect.StructField) bool { return f.Tag.Get("variant") != "" })]
		union := huma.Schema{Discriminator: &huma.Discriminator{PropertyName: jsonName(selector), Mapping: map[string]string{}}}
		for variant := range strings.SplitSeq(selector.Tag.Get("enum"), ",") {
			name := strings.ToUpper(variant[:1]) + variant[1:] + t.Name()
			registry.Map()[name] = variantSchema(whole, fields, jsonName(selector), variant)
			union.OneOf, union.Discriminator.Mapping[variant] = append(union.OneOf, &huma.Schema{Ref: prefix + name}), prefix+name
		}
		*whole = union
	}
}

func variantSchema(whole *huma.Schema, fields []reflect.StructField, selector, variant string) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeObject, AdditionalProperties: false, Properties: maps.Clone(whole.Properties)}
	schema.Properties[selector] = &huma.Schema{Type: huma.TypeString, Enum: []any{variant}}
	for _, field := range fields {
		if owners := field.Tag.Get("for"); owners != "" && !slices.Contains(strings.Split(owners, ","), variant) {
			delete(schema.Properties, jsonName(field))
		} else if field.Tag.Get("required") == "true" {
			schema.Required = append(schema.Required, jsonName(field))
		}
	}
	return schema
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}
