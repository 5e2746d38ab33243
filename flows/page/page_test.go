package page_test

import (
	"flag"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"github.com/stepwell-run/stepwell/flows/page"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
	m.Run()
}

func TestFillingInsertsEachValueVerbatim(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := map[string]any{"a": rapid.SampledFrom([]string{"", "{{b}}", "}}", "{{", "é"}).Draw(t, "a"), "b": "B"}
		var template, wanted string
		for _, part := range rapid.SliceOf(rapid.SampledFrom([]string{"{{a}}", "{{ b }}", "x", "{{}} ", "{{a b}} ", "} "})).Draw(t, "parts") {
			template += part
			wanted += strings.NewReplacer("{{a}}", values["a"].(string), "{{ b }}", "B").Replace(part)
		}
		if got := (page.Step{Action: template}).Fill(values).Action; got != wanted {
			t.Fatalf("%q became %q, want %q", template, got, wanted)
		}
	})
}

// A model reads the schema, and the page checks the params: the two must agree.
func TestCheckArgsAgreesWithTheSchema(t *testing.T) {
	params := []page.Param{
		{Name: "v"}, {Name: "v", MinLength: 2, MaxLength: new(3)}, {Name: "v", Options: []any{"a", "éé"}}, {Name: "v", Format: "date"},
		{Name: "v", Type: page.Number, Min: new(0.0), Max: new(2.5)}, {Name: "v", Type: page.Integer, Options: []any{1.0, 3.0}},
		{Name: "v", Type: page.Boolean}, {Name: "v", Type: page.Array, MinLength: 1, MaxLength: new(2), Options: []any{"a", 1.0}},
	}
	values := []any{
		"", "a", "éé", "😀😀😀", "abcd", "2024-02-29", "2023-02-29", "+024-02-29", 0.0, -1.0, 1.0, 2.5, 3.0, true,
		[]any{}, []any{"a"}, []any{"a", 1.0}, []any{"a", "a", "a"}, []any{[]any{}}, map[string]any{},
	}
	for _, param := range params {
		compiler := jsonschema.NewCompiler()
		compiler.AssertFormat()
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(page.Text(page.Schema([]page.Param{param}))))
		if err != nil || compiler.AddResource("schema", document) != nil {
			t.Fatal(err)
		}
		schema := compiler.MustCompile("schema")
		for _, value := range values {
			args := map[string]any{"v": value}
			if problems, err := page.CheckArgs([]page.Param{param}, args), schema.Validate(args); (problems == nil) != (err == nil) {
				t.Errorf("%s with %#v: CheckArgs says %v, and the schema %v", page.Text(param), value, problems, err)
			}
		}
	}
}

func TestDatesAreThoseOfTheCalendar(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`(19|20)\d\d-[01]\d-[0-3]\d`).Draw(t, "date")
		_, err := time.Parse(time.DateOnly, text)
		if problems := page.CheckArgs([]page.Param{{Name: "d", Format: "date"}}, map[string]any{"d": text}); (problems == nil) != (err == nil) {
			t.Fatalf("CheckArgs says %v, and time.Parse %v", problems, err)
		}
	})
}

func TestNearest(t *testing.T) {
	candidates := []string{"save_notes", "open_order", "note_input", "filter_all", "id"}
	for name, wanted := range map[string][]string{
		"save_note": {"save_notes"}, "SAVE_NOTES": {"save_notes"}, "opne_order": {"open_order"}, "filter": {"filter_all"}, "refund": nil, "": nil,
	} {
		if diff := cmp.Diff(wanted, page.Nearest(name, candidates)); diff != "" {
			t.Errorf("%q: %s", name, diff)
		}
	}
}

func TestClipNeverSplitsACharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, limit := rapid.String().Draw(t, "text"), rapid.IntRange(0, 10).Draw(t, "limit")
		runes := []rune(text)
		clipped := page.Clip(text, limit)
		if !utf8.ValidString(clipped) || !strings.HasPrefix(clipped, string(runes[:min(limit, len(runes))])) || (clipped == text) != (len(runes) <= limit) {
			t.Fatalf("%q clipped to %d is %q", text, limit, clipped)
		}
	})
}
