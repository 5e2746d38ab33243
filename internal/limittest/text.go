package limittest

import (
	"strconv"
	"strings"
)

// Pad returns n bytes: the template, with as many x in place of its "…" as that takes.
func Pad(n int, template string) string {
	before, after, _ := strings.Cut(template, "…")
	return before + strings.Repeat("x", n-len(before)-len(after)) + after
}

// Spaced returns n bytes: the text, and then spaces.
func Spaced(n int, text string) string { return text + strings.Repeat(" ", n-len(text)) }

// Letters returns n characters of two bytes each, which tells a limit on one from a limit on the other.
func Letters(n int) string { return strings.Repeat("é", n) }

// List returns n copies of the item, separated by commas, each with its index in place of "#".
func List(n int, item string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", strconv.Itoa(i))
	}
	return strings.Join(items, ",")
}

// Nested returns JSON lists that are n deep.
func Nested(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
