package console

import (
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/pagestep"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// maxUnsentBytes bounds the text that waits for a slow page. What is dropped shows when its step ends.
const maxUnsentBytes = 256 << 10

// runFeed follows one run. While that has working children, whose histories are
// their own, it also has news every second.
func (c *Console) runFeed(r *http.Request) (news, func()) {
	id := r.PathValue("id")
	changed, written := make(chan struct{}, 1), &streams{ready: make(chan struct{}, 1)}
	unwatch := c.Runs.Watch(id, func() { bus.Nudge(changed) }, written.add)
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for {
			select {
			case <-time.After(time.Second):
			case <-done:
				return
			}
			if working, _ := c.Runs.List(r.Context(), runs.Filter{ParentID: id, Status: runs.Running, Limit: 1}); len(working) > 0 {
				bus.Nudge(changed)
			}
		}
	})
	return news{changed: changed, written: written}, func() {
		unwatch()
		close(done)
		watcher.Wait()
	}
}

// streams gathers what running steps write: a model's text, and a page flow's progress.
type streams struct {
	ready chan struct{}

	mu     sync.Mutex
	pieces []piece
	bytes  int
}

type piece struct {
	Step  string `json:"step"`
	Text  string `json:"text"`
	Fresh bool   `json:"fresh"`
}

func (s *streams) add(event runs.Event) {
	next := piece{Step: event.RunID + "/" + event.Step, Fresh: true}
	var token struct {
		Offset int
		Text   string
	}
	var step page.Progress
	switch {
	case event.Type == "token" && json.Unmarshal(event.Data, &token) == nil:
		next.Text, next.Fresh = token.Text, token.Offset == 0
	case event.Type == pagestep.EventProgress && json.Unmarshal(event.Data, &step) == nil:
		next.Text = fmt.Sprintf("Step %d of %d, %s: %s", step.Index, step.Total, step.Action, step.Status)
	default:
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bytes += len(next.Step) + len(next.Text); s.bytes <= maxUnsentBytes {
		s.pieces = append(s.pieces, next)
	}
	bus.Nudge(s.ready)
}

func (s *streams) take() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	message, _ := json.Marshal(append([]piece{}, s.pieces...)) // strings always encode
	s.pieces, s.bytes = nil, 0
	return string(message)
}
