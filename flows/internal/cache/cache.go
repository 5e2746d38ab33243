// Package cache keeps what was compiled from texts, within a bound on those texts' bytes.
package cache

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// overhead is charged for each entry, so that short texts are bounded in number too.
const overhead = 64

// Cache drops the least recently used entries. It is safe for concurrent use.
type Cache[V any] struct {
	mu      sync.Mutex
	entries *simplelru.LRU[string, V]
	room    int
}

// New returns a cache whose texts take at most maxBytes together.
func New[V any](maxBytes int) *Cache[V] {
	c := &Cache[V]{room: maxBytes}
	c.entries, _ = simplelru.NewLRU(math.MaxInt, func(text string, _ V) { c.room += len(text) + overhead }) // fails only for a size below 1
	return c
}

// Get returns what was added for text, if that is still held.
func (c *Cache[V]) Get(text string) (V, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries.Get(text)
}

// Add holds value, unless its text alone is over the bound.
func (c *Cache[V]) Add(text string, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries.Contains(text) {
		return
	}
	c.entries.Add(text, value)
	for c.room -= len(text) + overhead; c.room < 0; {
		c.entries.RemoveOldest()
	}
}
