package engine_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// A browser is what tabs share: a clock that moves only from one task to the
// next, storage and locks.
type browser struct {
	t         *testing.T
	newEngine func() handler
	now       float64
	tasks     []scheduled
	storage   map[string]json.RawMessage
	// everStored is all that was ever written, as text.
	everStored strings.Builder
	locks      map[string]*tab
	full       bool
	unreadable bool
}

type scheduled struct {
	at  float64
	run func()
}

func newBrowser(t *testing.T, newEngine func() handler) *browser {
	return &browser{t: t, newEngine: newEngine, now: 1.8e12, storage: map[string]json.RawMessage{}, locks: map[string]*tab{}}
}

func (b *browser) after(ms float64, run func()) {
	at := b.now + ms
	i := len(b.tasks)
	for i > 0 && b.tasks[i-1].at > at {
		i--
	}
	b.tasks = slices.Insert(b.tasks, i, scheduled{at, run})
}

// until runs tasks until done holds, for an hour of the browser's time at most.
func (b *browser) until(what string, done func() bool) {
	b.t.Helper()
	for limit := b.now + 3_600_000; !done(); {
		if len(b.tasks) == 0 || b.tasks[0].at > limit {
			b.t.Fatalf("it never happened that %s", what)
		}
		next := b.tasks[0]
		b.tasks, b.now = b.tasks[1:], max(b.now, next.at)
		next.run()
	}
}

func (b *browser) pass(ms float64) {
	over := false
	b.after(ms, func() { over = true })
	b.until("time passed", func() bool { return over })
}

func (b *browser) keys(prefix string) (keys []string) {
	for key := range b.storage {
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// count returns how many stored keys hold the text.
func (b *browser) count(text string) int {
	return len(slices.DeleteFunc(slices.Collect(maps.Keys(b.storage)), func(key string) bool { return !strings.Contains(key, text) }))
}

func (b *browser) write(batch bridge.Batch) {
	for _, move := range batch.Move {
		for _, key := range b.keys(move.From) {
			b.storage[move.To+strings.TrimPrefix(key, move.From)] = b.storage[key]
			delete(b.storage, key)
		}
	}
	for _, prefix := range batch.Clear {
		batch.Delete = append(batch.Delete, b.keys(prefix)...)
	}
	for _, key := range batch.Delete {
		delete(b.storage, key)
	}
	for _, entry := range batch.Put {
		b.storage[entry.Key] = entry.Value
		b.everStored.WriteString(entry.Key + string(entry.Value))
	}
}

func (b *browser) load(r bridge.Range) (entries []bridge.Entry) {
	if r.Keys == nil {
		r.Keys = b.keys(r.Prefix)
	}
	for _, key := range r.Keys {
		if value, stored := b.storage[key]; stored && r.KeysOnly {
			entries = append(entries, bridge.Entry{Key: key})
		} else if stored {
			entries = append(entries, bridge.Entry{Key: key, Value: value})
		}
	}
	return entries
}
