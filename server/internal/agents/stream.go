package agents

import (
	"sync"

	"github.com/stepwell-run/stepwell/server/internal/models"
	"github.com/stepwell-run/stepwell/server/internal/runs"
)

// EventToken is the live event for a piece of a turn's text.
const EventToken = "token"

type token struct {
	Agent  string `json:"agent"`
	Offset int    `json:"offset"`
	Text   string `json:"text"`
}

// stream sends a turn's text to the run's followers as it is written.
type stream struct {
	run        *runs.Run
	key, agent string

	mu   sync.Mutex
	text []byte
}

func (s *stream) add(d models.Delta) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.text = append(s.text[:d.Offset], d.Text...)
	s.run.Live(s.key, EventToken, token{s.agent, d.Offset, d.Text})
}

// recap sends all the text so far again, for a follower that came late.
func (s *stream) recap() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.text) > 0 {
		s.run.Live(s.key, EventToken, token{s.agent, 0, string(s.text)})
	}
}
