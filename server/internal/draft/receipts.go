package draft

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stepwell-run/stepwell/flows"
	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/templates"
)

// Recording is what some receipts did, in order, as the makings of a page flow.
type Recording struct {
	Steps []page.Step
	// Values are the distinct values that the steps used, each of which may become a param.
	Values []templates.RecordedValue
}

// Record turns receipts, the earliest first, into steps. A flow's receipt becomes one step that calls it.
func Record(receipts []page.Receipt) (r Recording) {
	for i, receipt := range receipts {
		r.Steps = append(r.Steps, page.Step{Action: receipt.Action, Args: receipt.Args})
		action, record, _ := strings.Cut(receipt.Action, "@")
		if record != "" {
			r.note(templates.ValueUse{Step: i, Action: action}, record)
		}
		for _, name := range page.SortedKeys(receipt.Args) {
			r.note(templates.ValueUse{Step: i, Action: action, Argument: name}, receipt.Args[name])
		}
	}
	return r
}

var (
	// altered matches a value that the receipt holds only in part.
	altered  = regexp.MustCompile(`\[secret\]|… \(\d+ more characters?\)$`)
	notAName = regexp.MustCompile(`[^\w-]+`)
)

func (r *Recording) note(use templates.ValueUse, value any) {
	text, isText := value.(string)
	if _, isObject := value.(map[string]any); isObject || value == nil {
		return // no param can hold it, so it stays as it is
	}
	// Equal numbers, flags and hidden values are equal by chance; equal texts rarely are.
	partial := altered.MatchString(text)
	if i := slices.IndexFunc(r.Values, func(v templates.RecordedValue) bool { return isText && text != "" && !partial && v.Value == any(text) }); i >= 0 {
		r.Values[i].Uses = append(r.Values[i].Uses, use)
		return
	}
	name := FreeName(cmp.Or(notAName.ReplaceAllString(use.Argument, "_"), "record"), func(name string) bool {
		return slices.ContainsFunc(r.Values, func(v templates.RecordedValue) bool { return v.Param == name })
	})
	r.Values = append(r.Values, templates.RecordedValue{Value: value, Param: name, Uses: []templates.ValueUse{use}, Partial: partial})
}

// Definition makes the page flow. Params has a name for each of Values, or ""
// to keep the value fixed; values of one name become one param.
func (r Recording) Definition(app string, params []string) (d flows.Definition, problems flows.Problems) {
	d = flows.Definition{Kind: flows.KindPage, App: app}
	for _, step := range r.Steps {
		step.Args = maps.Clone(step.Args)
		d.Steps = append(d.Steps, step)
	}
	for i, value := range r.Values {
		name, path := params[i], item("params", i)
		param := page.Param{Name: name, Type: paramType(value.Value), Secret: value.Value == any("[secret]")}
		earlier := slices.IndexFunc(d.Params, func(p page.Param) bool { return p.Name == name })
		switch {
		case name == "" && value.Partial:
			problems.Add(path, "is required, because the receipt does not hold the whole value")
		case name == "" && page.Step{Args: map[string]any{"": value.Value}}.Slots() != nil:
			problems.Add(path, "is required, because a fixed value cannot hold {{braces}}")
		case name == "":
		case notAName.MatchString(name):
			problems.Add(path, "may have only letters, digits, dashes and underscores")
		case earlier >= 0 && (d.Params[earlier].Type != param.Type || d.Params[earlier].Secret != param.Secret):
			problems.Add(path, "is the name of a value of another type; choose a different one")
		case earlier < 0:
			d.Params = append(d.Params, param)
		}
		for _, use := range value.Uses {
			if name != "" && use.Argument == "" {
				d.Steps[use.Step].Action = use.Action + "@{{" + name + "}}"
			} else if name != "" {
				d.Steps[use.Step].Args[use.Argument] = "{{" + name + "}}"
			}
		}
	}
	return d, problems
}

func paramType(value any) page.ParamType {
	switch value.(type) {
	case string:
		return ""
	case bool:
		return page.Boolean
	case []any:
		return page.Array
	}
	return page.Number
}
