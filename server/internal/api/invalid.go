package api

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/validation"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

const maxFieldErrors = 100

// requestProblem words the errors that huma finds before a handler runs. It never
// repeats a value, which could be a key.
func requestProblem(ctx huma.Context, status int, message string, causes ...error) huma.StatusError {
	e := &fault.Error{Code: fault.Malformed, Message: message}
	for code, known := range statuses {
		if known == status {
			e.Code = code
		}
	}
	for _, cause := range causes[:min(len(causes), maxFieldErrors)] {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok {
			e.Fields = append(e.Fields, fieldError(ctx, detail))
		} else if known, ok := errors.AsType[*fault.Error](cause); ok && len(known.Fields) > 0 {
			e.Fields = append(e.Fields, known.Fields...)
		} else if cause != nil {
			e.Fields = append(e.Fields, fault.Field{Message: cause.Error()})
		}
	}
	slices.SortStableFunc(e.Fields, func(a, b fault.Field) int { return cmp.Compare(a.Path, b.Path) })
	switch {
	case status == http.StatusUnsupportedMediaType:
		e.Message, e.Fields = `send the body as JSON, with "Content-Type: application/json"`, nil
	case ctx != nil && (status == http.StatusRequestEntityTooLarge || status == http.StatusRequestTimeout):
		e.Message = bodyProblem(ctx, status)
	case len(e.Fields) > 0 && e.Fields[0].Message == errCrowded.Error():
		return newProblem(http.StatusRequestEntityTooLarge, fault.New(fault.TooLarge, "%v", errCrowded))
	case status == http.StatusBadRequest && len(e.Fields) > 0:
		e.Message = "the body is not valid JSON"
	case status == http.StatusUnprocessableEntity && len(e.Fields) > 0:
		e.Message = "the request has " + page.Count(max(len(causes), len(e.Fields)), "problem")
	}
	return newProblem(status, e)
}

var missingField = regexp.MustCompile(`^expected required property (\S+) to be present$`)

// fieldError gives paths in the body from its root, as services do. Others start
// with query, header or path.
func fieldError(ctx huma.Context, detail *huma.ErrorDetail) fault.Field {
	path := page.Clip(strings.TrimPrefix(strings.TrimPrefix(detail.Location, "body"), "."), 300)
	if missing := missingField.FindStringSubmatch(detail.Message); missing != nil {
		return fault.Field{Path: strings.TrimPrefix(path+"."+missing[1], "."), Message: "is required"}
	}
	names := strings.Split(path, ".")
	last := names[len(names)-1]
	switch {
	case ctx == nil:
	case detail.Message == validation.MsgUnexpectedProperty:
		return fault.Field{Path: path, Message: "unknown field" + page.Suggest(last, bodyFields(ctx, names[:len(names)-1]))}
	case detail.Message == "unknown query parameter":
		return fault.Field{Path: path, Message: detail.Message + page.Suggest(last, queryNames(ctx))}
	}
	return fault.Field{Path: path, Message: detail.Message}
}

func queryNames(ctx huma.Context) (names []string) {
	for _, param := range ctx.Operation().Parameters {
		if param.In == "query" {
			names = append(names, param.Name)
		}
	}
	return names
}

// bodyFields returns the fields of the object at path in the route's body.
func bodyFields(ctx huma.Context, path []string) []string {
	media := ctx.Operation().RequestBody.Content["application/json"]
	if media == nil {
		return nil
	}
	registry := apiOf(ctx).OpenAPI().Components.Schemas
	schema := objectSchema(registry, media.Schema)
	for _, step := range path {
		name, _, _ := strings.Cut(step, "[")
		next := schema.Properties[name]
		if next == nil {
			next, _ = schema.AdditionalProperties.(*huma.Schema)
		}
		schema = objectSchema(registry, next)
	}
	return page.SortedKeys(schema.Properties)
}

// objectSchema looks through references and arrays. It is never nil.
func objectSchema(registry huma.Registry, s *huma.Schema) *huma.Schema {
	switch {
	case s == nil:
		return &huma.Schema{}
	case s.Ref != "":
		return objectSchema(registry, registry.SchemaFromRef(s.Ref))
	case s.Items != nil:
		return objectSchema(registry, s.Items)
	}
	return s
}
