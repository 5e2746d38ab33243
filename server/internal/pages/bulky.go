package pages

import (
	"bytes"
	"io"
	"sync"

	"github.com/stepwell-run/stepwell/server/internal/auth"
)

const (
	// A frame of more than bulkyBytes takes many times its size while it is decoded.
	bulkyBytes = 64 << 10
	// maxBulkyFrames of one user are read and handled at once. The others wait in the network.
	maxBulkyFrames = 4
)

// lanes keep one user's tabs from filling memory with frames together.
type lanes struct {
	mu    sync.Mutex
	users map[auth.Subject]*lane
}

type lane struct {
	places chan struct{}
	wanted int
}

// enter waits for a place. A frame that has one ends within the limit of silence.
func (l *lanes) enter(user auth.Subject) (leave func()) {
	l.mu.Lock()
	if l.users[user] == nil {
		l.users[user] = &lane{places: make(chan struct{}, maxBulkyFrames)}
	}
	own := l.users[user]
	own.wanted++
	l.mu.Unlock()
	own.places <- struct{}{}
	return func() {
		<-own.places
		l.mu.Lock()
		defer l.mu.Unlock()
		if own.wanted--; own.wanted == 0 {
			delete(l.users, user)
		}
	}
}

var frameBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// readFrame reads up to one byte more than the limit, with one allocation. A bulky frame takes a place.
func (s *socket) readFrame(r io.Reader, limit int) ([]byte, error) {
	buffer := frameBuffers.Get().(*bytes.Buffer)
	defer frameBuffers.Put(buffer)
	buffer.Reset()
	_, err := buffer.ReadFrom(io.LimitReader(r, int64(min(limit, bulkyBytes))+1))
	if err == nil && buffer.Len() > bulkyBytes && limit > bulkyBytes {
		s.leaveLane = s.hub.lanes.enter(s.tab.Subject)
		_, err = buffer.ReadFrom(io.LimitReader(r, int64(limit-bulkyBytes)))
	}
	return bytes.Clone(buffer.Bytes()), err
}

// frameDone gives up the place of the last frame, if it had one.
func (s *socket) frameDone() {
	if s.leaveLane != nil {
		s.leaveLane()
		s.leaveLane = nil
	}
}
