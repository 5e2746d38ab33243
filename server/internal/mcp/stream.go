package mcp

import (
	"io"
	"net/http"
	"sync"
	"time"
)

// writeTimeout is how long a client may leave what we send unread.
const writeTimeout = 30 * time.Second

// A stream is a response that the SDK and a keep-alive may both write to, and on
// which a client that does not read holds nothing for long.
type stream struct {
	http.ResponseWriter
	control *http.ResponseController

	mu   sync.Mutex
	open bool // the headers of an event stream have been sent
}

func newStream(w http.ResponseWriter) *stream {
	return &stream{ResponseWriter: w, control: http.NewResponseController(w)}
}

func (s *stream) Write(p []byte) (int, error) {
	defer s.hold()()
	return s.ResponseWriter.Write(p)
}

func (s *stream) Flush() {
	defer s.hold()()
	s.open = s.control.Flush() == nil && s.Header().Get("Content-Type") == "text/event-stream"
}

// keepAlive sends a comment, so that proxies do not close an idle stream.
func (s *stream) keepAlive() {
	defer s.hold()()
	if s.open {
		_, _ = io.WriteString(s.ResponseWriter, ":\n\n") // a failed write ends the request
		_ = s.control.Flush()
	}
}

func (s *stream) hold() (release func()) {
	s.mu.Lock()
	_ = s.control.SetWriteDeadline(time.Now().Add(writeTimeout))
	return func() {
		_ = s.control.SetWriteDeadline(time.Time{})
		s.mu.Unlock()
	}
}
