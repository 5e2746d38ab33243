package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"
	"github.com/tidwall/gjson"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/server/internal/catalog"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/templates"
)

// A setting is a field of a form, named after its path in the JSON that the API takes.
type setting struct {
	templates.Field
	as spelling
	// only lists the variants that have it. With none, all do.
	only []string
	// writeOnly is for what no page may hold: keys and files.
	writeOnly bool
}

// spelling is how a value is typed.
type spelling int

const (
	asText    spelling = iota // without the space around it
	asProse                   // exactly as typed
	asLiteral                 // a number, true or false
	asJSON
	asLines   // a list of strings
	asHeaders // an object, as "Name: value" lines
	asExtra   // read by the form's own code
)

type settings []setting

// hasSecret, in a setting's only, is for records that have a secret stored.
const hasSecret = "has a secret"

func (all settings) of(variant string, secret bool) settings {
	return slices.DeleteFunc(slices.Clone(all), func(s setting) bool {
		applies := s.only == nil || slices.Contains(s.only, variant) || secret && slices.Contains(s.only, hasSecret)
		return !applies
	})
}

// variantSetting reads the hidden field that says which variant a form was for.
func variantSetting(kind templates.ResourceKind) setting {
	return setting{Field: templates.Field{Name: kind.Variant}}
}

// fields shows a stored record, or the defaults if that is nil.
func (all settings) fields(record any) []templates.Field {
	stored, _ := json.Marshal(record) // it is what the API answers with
	return viewsOf(all, func(s setting) templates.Field {
		if value := gjson.GetBytes(stored, s.Name); value.Exists() && !s.writeOnly {
			s.Default = s.spell(value)
		}
		return s.Field
	})
}

func (s setting) spell(value gjson.Result) string {
	var lines []string
	switch s.as {
	case asJSON:
		return templates.JSONText(json.RawMessage(value.Raw))
	case asLines:
		lines = viewsOf(value.Array(), gjson.Result.String)
	case asHeaders:
		for name, text := range value.ForEach {
			lines = append(lines, name.Str+": "+text.Str)
		}
	default:
		return value.String()
	}
	return strings.Join(lines, "\n")
}

// read gathers what was typed, leaving out empty fields. A name may have one dot in it.
func (all settings) read(form url.Values, prefix string, problems *flows.Problems) map[string]any {
	object := map[string]any{}
	for _, s := range all {
		typed := form.Get(prefix + s.Name)
		if strings.TrimSpace(typed) == "" || s.as == asExtra {
			continue
		}
		value, problem := s.parse(typed)
		if problem != "" {
			problems.Add(prefix+s.Name, "%s", problem)
		} else if outer, inner, nested := strings.Cut(s.Name, "."); !nested {
			object[outer] = value
		} else if members, begun := object[outer].(map[string]any); begun {
			members[inner] = value
		} else {
			object[outer] = map[string]any{inner: value}
		}
	}
	return object
}

func (s setting) parse(typed string) (value any, problem string) {
	text := strings.TrimSpace(typed)
	switch s.as {
	case asProse:
		return typed, ""
	case asLines:
		return templates.Lines(text), ""
	case asHeaders:
		return parseHeaders(text)
	case asLiteral:
		if !json.Valid([]byte(text)) {
			return nil, "must be a whole number, written like 4000"
		}
	case asJSON:
		if err := json.Compact(&bytes.Buffer{}, []byte(text)); err != nil {
			return nil, "is not JSON: " + err.Error()
		}
	default:
		return text, ""
	}
	return json.RawMessage(text), ""
}

// parseHeaders never repeats a line in its problem, for that may hold a key.
func parseHeaders(text string) (headers map[string]string, problem string) {
	headers = map[string]string{}
	for i, line := range templates.Lines(text) {
		name, value, found := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		if _, repeated := headers[name]; !found || repeated {
			return nil, "line " + strconv.Itoa(i+1) + ` must be like "Name: value", with a name that no other line has`
		}
		headers[name] = strings.TrimSpace(value)
	}
	return headers, ""
}

// decode reads a posted form into a struct, by the rules that the struct's tags state.
func (all settings) decode(r *http.Request, into any) error {
	var problems flows.Problems
	return decodeObject(all.read(r.PostForm, "", &problems), problems, into)
}

func decodeObject(object map[string]any, problems flows.Problems, into any) error {
	data, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return catalog.Invalid(append(problems, flows.Decode(data, into)...), "nothing was saved")
}

// refused shows a form again without its keys and files, and says that they have to be given again.
func (c *Console) refused(r *http.Request, err error, all settings, page templates.Resource) (templ.Component, error) {
	return c.rejected(r, err, func(f templates.Form) templ.Component {
		for _, s := range all {
			if s.writeOnly && (f.Values.Get(s.Name) != "" || r.MultipartForm != nil && len(r.MultipartForm.File[s.Name]) > 0) {
				f.Values.Del(s.Name)
				f.Problems.Add(s.Name, "give it again: it is never sent back to the browser")
			}
		}
		return templates.ResourcePage(page, f)
	})
}

var nameSetting = setting{as: asExtra, Field: templates.Field{
	Name: "name", Label: "Name", Required: true, Hint: "Letters, digits, dots, dashes and underscores. It cannot be changed later.",
}}

// named adds the field for the name to the form of something new.
func (all settings) named(r *http.Request) settings {
	if r.PathValue("name") != "" {
		return all
	}
	return append(settings{nameSetting}, all...)
}

// nameToSave is the name in the path, or else a typed one that is still free.
func nameToSave[T any](r *http.Request, page templates.Resource, find func(name string) (T, error)) (string, error) {
	if page.Name != "" {
		return page.Name, checkSeen(r, page)
	}
	name := filter(r, "name")
	problems := flows.CheckName(name).Under("name")
	if _, err := find(name); err == nil {
		problems.Add("name", "is taken")
	} else if !fault.Is(err, fault.NotFound) {
		return name, err
	}
	return name, catalog.Invalid(problems, "nothing was saved")
}

// together merges the problems of two parts of a form, so that all show at once.
func together(first, second error) error {
	a, isFault := errors.AsType[*fault.Error](first)
	if b, both := errors.AsType[*fault.Error](second); isFault && both {
		return &fault.Error{Code: a.Code, Message: a.Message, Fields: slices.Concat(a.Fields, b.Fields)}
	}
	return cmp.Or(first, second)
}
