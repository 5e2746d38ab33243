package page_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
)

var (
	braced   = regexp.MustCompile(`\{\{([^{}]*)\}\}`)
	slotName = regexp.MustCompile(`^([\w.-]|[^\x00-\x7f])+$`)
)

// FuzzSlots holds slots to a model made of regular expressions. A value is inserted
// once, whatever it holds, and keeps its type where the slot is the whole of an argument.
func FuzzSlots(f *testing.F) {
	for _, seed := range []string{"open@{{id}}", "{{{a}}}", "}}{{", "{{ a }}{{b", "{{é}}", "{{a b}}}{{c}}"} {
		f.Add(seed, "{{a}}")
	}
	f.Fuzz(func(t *testing.T, template, value string) {
		var names []string
		texts, numbers, whole := map[string]any{}, map[string]any{}, false
		want := braced.ReplaceAllStringFunc(template, func(slot string) string {
			name := strings.TrimSpace(slot[2 : len(slot)-2])
			if !slotName.MatchString(name) {
				return slot
			}
			names, texts[name], numbers[name], whole = append(names, name), name+value, 1.5, slot == template
			return name + value
		})
		step := page.Step{Action: template, Args: map[string]any{template: []any{template}}}
		if got := step.Slots(); !slices.Equal(got, slices.Concat(names, names)) {
			t.Errorf("%q has the slots %q, want %q twice", template, got, names)
		}
		argument := func(s page.Step) any { return s.Args[template].([]any)[0] }
		if got := step.Fill(texts); got.Action != want || argument(got) != want || argument(step) != template {
			t.Errorf("%q became %+v, want %q", template, got, want)
		}
		if got := argument(step.Fill(numbers)); (got == 1.5) != whole {
			t.Errorf("%q became %#v", template, got)
		}
	})
}
