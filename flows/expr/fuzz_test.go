package expr_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stepwell-run/stepwell/flows/expr"
)

// FuzzTemplate takes the same text as data, as a literal, as an expression and as a template.
func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{
		"${input.qty / 2}", "a $${b} ${{'k': r'}'}}", "${input.tags.map(t, t + t)}", `{"k": '''}''' + "\"}"}`, `size(br'\') + input.qty`,
		"input.lines.transformMap(i, l, l.n)[0]", "input.qty // the buyer's } count\n",
	} {
		f.Add(seed)
	}
	input := vars(f, order)
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return // definitions are UTF-8
		}
		if got, err := expr.Text("<${input}>", expr.Vars{"input": text}); got != "<"+text+">" {
			t.Errorf("as data, it became %q: %v", got, err)
		}
		if got, err := expr.Text(strings.ReplaceAll(text, "${", "$${"), nil); got != text {
			t.Errorf("escaped, it became %q: %v", got, err)
		}
		// CEL's own parser says where an expression ends.
		if _, err := expr.Compile(text); err == nil {
			if sources, whole, err := expr.Sources("${" + text + "\n}"); !whole || sources[0] != text+"\n" {
				t.Errorf("as an expression, it was cut into %q: %v", sources, err)
			}
		}
		value, err := expr.Value(quoted(text), input)
		sources, whole, unreadable := expr.Sources(text)
		switch {
		case err != nil && (len(sources) == 0 && unreadable == nil || len(err.Error()) > 2000):
			t.Errorf("as a template, it fails with %v", err)
		case err != nil:
		case unreadable != nil || !json.Valid(value):
			t.Errorf("as a template, it gives %q, and its sources give the error %v", value, unreadable)
		case !whole && value[0] != '"':
			t.Errorf("as a template, it gives %s, which is not text", value)
		}
	})
}
