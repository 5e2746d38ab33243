package templates

import (
	"context"
	"net/url"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
)

// Form is what a form holds, and why it was refused. Its zero value is a form
// that nobody has filled in, whose fields show their defaults.
type Form struct {
	Values  url.Values
	Message string
	// Problems each mark the field whose name is, or contains, their path.
	Problems flows.Problems
}

// Control is the kind of input that a field has.
type Control string

// The controls. A field that names none is a line of text, or a select if it has options.
const (
	Prose    Control = "prose" // several lines
	Code     Control = "code"  // several lines, in a fixed font
	Number   Control = "number"
	Date     Control = "date"
	Secret   Control = "password" // never sent back to the browser
	Checkbox Control = "checkbox" // posts "true", or nothing
	File     Control = "file"
)

// Field describes one input of a form.
type Field struct {
	Name, Label, Hint, Placeholder string
	// Default is shown until the form has been posted.
	Default  string
	Control  Control
	Required bool
	Options  []Option
	// Suggestions are offered while typing; any other text is accepted too.
	Suggestions []string
}

// Option is one choice of a select.
type Option struct{ Value, Label string }

// Options makes choices that are labelled by their values.
func Options(values ...string) []Option {
	options := make([]Option, len(values))
	for i, value := range values {
		options[i] = Option{value, value}
	}
	return options
}

func (f Form) value(field Field) string {
	if f.Values == nil {
		return field.Default
	}
	return f.Values.Get(field.Name)
}

func (f Form) problem(name string) string {
	var messages []string
	for _, p := range f.Problems {
		if flows.Within(p.Path, name) {
			p.Path = strings.TrimPrefix(p.Path[len(name):], ".")
			messages = append(messages, p.String())
		}
	}
	return strings.Join(messages, "; ")
}

// choices keeps a value that is no longer on offer, so that showing a form never changes it.
func (f Field) choices(value string) []Option {
	for _, option := range f.Options {
		if option.Value == value {
			return f.Options
		}
	}
	if value == "" {
		return append([]Option{{"", "Choose…"}}, f.Options...)
	}
	return append([]Option{{value, value}}, f.Options...)
}

func (f Field) id() string { return "field-" + url.QueryEscape(f.Name) }

func (f Field) attributes(problem string) map[string]any {
	attributes := map[string]any{"id": f.id(), "name": f.Name, "aria-describedby": f.id() + "-notes"}
	if problem != "" {
		attributes["aria-invalid"] = "true"
	}
	if f.Required && f.Control != Checkbox {
		attributes["aria-required"] = "true"
	}
	if f.Placeholder != "" {
		attributes["placeholder"] = f.Placeholder
	}
	if f.Control == Number {
		attributes["inputmode"] = "decimal"
	}
	if f.Suggestions != nil {
		attributes["list"] = f.id() + "-list"
	}
	return attributes
}

func rowsFor(text string) int { return min(max(strings.Count(text, "\n")+1, 2), 16) }

// can reports whether the reader has at least the role. It only hides controls; the routes decide.
func can(ctx context.Context, role string) bool { return frame(ctx).Can(role) }
