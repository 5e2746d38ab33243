package page

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Nearest returns up to three candidates that name may be a misspelling or an
// old name of, the likeliest first.
func Nearest(name string, candidates []string) []string {
	if len(name) > MaxIDLength {
		return nil
	}
	name = strings.ToLower(name)
	var ranked []string // each candidate behind one byte of distance
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		distance := editDistance([]rune(name), []rune(lower))
		shorter, longer := min(len(name), len(lower)), max(len(name), len(lower))
		if distance <= max(1, (longer+1)/3) || shorter >= 3 && (strings.Contains(lower, name) || strings.Contains(name, lower)) {
			ranked = append(ranked, string(rune(min(distance, 127)))+candidate)
		}
	}
	slices.Sort(ranked)
	var near []string
	for _, entry := range slices.Compact(ranked) {
		near = append(near, entry[1:])
	}
	return near[:min(3, len(near))]
}

// Suggest ends a message with `; did you mean "x"?`, or is empty when no
// candidate is near.
func Suggest(name string, candidates []string) string {
	if near := Nearest(name, candidates); len(near) > 0 {
		return `; did you mean "` + near[0] + `"?`
	}
	return ""
}

// editDistance counts insertions, deletions, replacements and swaps of neighbours.
func editDistance(a, b []rune) int {
	older, old, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, old, row = old, row, older
		row[0] = i + 1
		for j := range b {
			row[j+1] = min(old[j], old[j+1], row[j]) + 1
			if a[i] == b[j] {
				row[j+1] = old[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

// Clip shortens text to limit characters, and says how many it left out.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	seen := 0
	for i := range text {
		if seen == limit {
			return text[:i] + "… (" + Count(utf8.RuneCountInString(text[i:]), "more character") + ")"
		}
		seen++
	}
	return text
}

// Count spells "1 step" and "4 steps".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// SortedKeys returns the keys of m in order, so that reports are repeatable.
func SortedKeys[V any](m map[string]V) []string {
	// slices.Sorted(maps.Keys(m)) would put an iterator for each type of map in the page.
	keys := make([]string, 0, len(m))
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}
