package cache_test

import (
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows/internal/cache"
)

func TestTheLeastRecentlyUsedGoOnceTheBytesAreSpent(t *testing.T) {
	c := cache.New[bool](3500)
	text := func(name rune) string { return strings.Repeat(string(name), 1000) }
	for _, name := range "abbbc" {
		c.Add(text(name), true)
	}
	c.Get(text('a'))
	c.Add(text('d'), true)
	for name, want := range map[rune]bool{'a': true, 'b': false, 'c': true, 'd': true} {
		if _, held := c.Get(text(name)); held != want {
			t.Errorf("%c is held: %t", name, held)
		}
	}
	huge := strings.Repeat("x", 4000)
	c.Add(huge, true)
	if _, held := c.Get(huge); held {
		t.Error("a text larger than the cache is held")
	}
}
