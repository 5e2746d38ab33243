package pages

import (
	"encoding/json"
	"slices"

	"github.com/stepwell-run/stepwell/server/internal/auth"
)

// TabsOf returns a user's tabs, the one that they used last first.
func (h *Hub) TabsOf(user auth.Subject) (tabs []Tab) {
	h.directory.mu.RLock()
	for _, e := range h.directory.tabs[user] {
		tabs = append(tabs, e.tab)
	}
	h.directory.mu.RUnlock()
	slices.SortFunc(tabs, func(a, b Tab) int {
		if a.usedAfter(b) {
			return -1
		}
		return 1
	})
	return tabs
}

// OnPresence calls wake when a user's tab comes, goes, moves or changes its
// catalogue. Wake must neither block nor write to the store.
func (h *Hub) OnPresence(wake func(auth.Subject)) (cancel func()) {
	return h.config.Bus.Subscribe(Topic, func(payload []byte) {
		var news struct {
			Tab auth.Subject `json:"tab"`
		}
		if json.Unmarshal(payload, &news) == nil {
			wake(news.Tab)
		}
	})
}
