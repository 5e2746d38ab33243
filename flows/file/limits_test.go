package file_test

import (
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows/file"
	"github.com/stepwell-run/stepwell/internal/limittest"
)

func TestLimitsOfAFile(t *testing.T) {
	read := func(text string) error {
		documents, problems := file.Parse("f", []byte(text))
		return limittest.ErrorIf(problems != nil || documents == nil, problems.Error())
	}
	for _, c := range []struct {
		limit string
		text  func(n int) string
		says  string
	}{
		{"Files: One file", func(n int) string { return limittest.Spaced(n, `{"a":1}`) }, "f: is larger than 16 MiB"},
		{"Files: One file with its aliases expanded", func(n int) string {
			return "- &a " + limittest.Pad(n/16, `{"a":"…"}`) + strings.Repeat("\n- *a", 14) + "\n- " + limittest.Pad(n/16+n%16, `{"a":"…"}`)
		}, "takes the file past 16 MiB"},
		{"Files: Lines, commas, list dashes and opening brackets", func(n int) string { return `{"a":1}` + strings.Repeat("\r\n", n-1) }, "has more than 1000000 lines"},
		{"Definitions: One flow, agent or entry", func(n int) string { return "a: " + strings.Repeat("x", n-len(`{"a":""}`)) }, "is larger than 4 MiB"},
		{"Definitions: Nesting", func(n int) string { return "a: " + limittest.Nested(n-1) }, "f:1:67: nests more than 64"},
		{"Definitions: Nesting", func(n int) string { return "[" + strings.Repeat(`{"a":`, n) + "1" + strings.Repeat("}", n) + "]" }, "nests more than 64"},
	} {
		limittest.Refuses(t, c.limit, c.says, func(n int) error { return read(c.text(n)) })
	}
}
