package pages

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/coder/websocket"

	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/jsonread"
	"github.com/stepwell-run/stepwell/server/internal/receipts"
)

const (
	writeTimeout   = 30 * time.Second
	maxUnsentBytes = 4 * wire.MaxFrameBytes // past this a tab that does not read is dropped
	maxReasonBytes = 123                    // what a close frame holds
)

// socket is one connection. Its reading goroutine owns it, and waits for the
// short-lived ones that write, store and close.
type socket struct {
	hub       *Hub
	conn      *websocket.Conn
	origin    string
	tab       Tab    // only the reading goroutine changes it
	leaveLane func() // set while it has a bulky frame

	// Each timer closes the transport. A context on every frame would cost more.
	transport      net.Conn
	silence, stall *time.Timer

	outgoing pump[[]byte]
	incoming pump[receipts.Delivery]

	welcomed atomic.Bool
	once     sync.Once
	closing  atomic.Bool
	closed   chan struct{}
}

// ServeHTTP accepts a tab's socket. Its origin and token are checked after the
// upgrade, because a script can read why a socket closed but not why it never opened.
func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	upgrade := &upgrade{ResponseWriter: w}
	conn, err := websocket.Accept(upgrade, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return // Accept has answered
	}
	conn.SetReadLimit(-1) // read has its own limit, with a close code that tabs know
	s := &socket{hub: h, conn: conn, transport: upgrade.transport, origin: r.Header.Get("Origin"), closed: make(chan struct{})}
	s.outgoing.handle = s.write

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed {
		_ = conn.CloseNow()
		return
	}
	h.sockets[s] = ""
	h.running.Go(s.run) // returning lets go of the request and its stack
}

// An upgrade keeps the connection that a websocket takes over.
type upgrade struct {
	http.ResponseWriter
	transport net.Conn
}

func (u *upgrade) Hijack() (_ net.Conn, buffers *bufio.ReadWriter, err error) {
	u.transport, buffers, err = http.NewResponseController(u.ResponseWriter).Hijack()
	return u.transport, buffers, err
}

func (s *socket) run() {
	cutOff := func() { _ = s.transport.Close() } // whoever reads or writes next finds out
	defer context.AfterFunc(s.hub.ctx, cutOff)()
	s.silence, s.stall = time.AfterFunc(helloTimeout, cutOff), time.AfterFunc(writeTimeout, cutOff)
	s.stall.Stop()
	defer s.silence.Stop()
	s.fail(s.converse())
	<-s.closed
	s.outgoing.stop()
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	delete(s.hub.sockets, s)
}

// errGone means that the connection ended, so there is nobody to tell why.
var errGone = errors.New("the connection is over")

func (s *socket) read(limit int, patience time.Duration) (frame []byte, err error) {
	s.silence.Reset(patience)
	kind, reader, err := s.conn.Reader(context.Background())
	if err == nil {
		frame, err = s.readFrame(reader, limit)
	}
	switch {
	case err != nil || s.closing.Load():
		return nil, errGone
	case len(frame) > limit:
		return nil, fault.New(fault.TooLarge, "a frame is larger than the limit of %d bytes", limit)
	case kind != websocket.MessageText || !utf8.Valid(frame):
		return nil, fault.New(fault.Malformed, "a frame must be UTF-8 text")
	}
	return frame, nil
}

func decode(frame []byte) (m wire.Message, err error) {
	err = jsonread.Decode(frame, &m)
	if wrong, ok := errors.AsType[jsonread.WrongType](err); ok {
		return m, fault.New(fault.Malformed, "a frame's %v", wrong)
	} else if errors.Is(err, jsonread.ErrCrowded) {
		return m, fault.New(fault.TooLarge, "a frame %v", err)
	} else if err != nil {
		return m, fault.New(fault.Malformed, "a frame is not a JSON message: %v", err)
	}
	return m, nil
}

// send queues a frame, and never blocks.
func (s *socket) send(frame []byte) {
	if !s.closing.Load() && s.outgoing.push(frame, len(frame)) > maxUnsentBytes {
		s.fail(fault.New(fault.Overloaded, "the tab is not reading what the server sends"))
	}
}

func (s *socket) write(frames [][]byte) {
	s.stall.Reset(writeTimeout)
	defer s.stall.Stop()
	for _, frame := range frames {
		if s.conn.Write(context.Background(), websocket.MessageText, frame) != nil {
			s.fail(errGone)
			return
		}
	}
}

var closeCodes = map[fault.Code]websocket.StatusCode{
	fault.Malformed:       wire.CloseBadFrame,
	fault.Unauthenticated: wire.CloseToken,
	fault.Forbidden:       wire.CloseOrigin,
	fault.NotFound:        wire.CloseOrigin, // the app
	fault.TooLarge:        wire.CloseTooLarge,
	fault.Overloaded:      websocket.StatusTryAgainLater,
	fault.Unavailable:     websocket.StatusTryAgainLater,
}

// protocolError is the version that a tab asked for.
type protocolError int

func (e protocolError) Error() string {
	return fmt.Sprintf("the page speaks protocol %d and the server %d; load stepwell.js from this server", int(e), wire.Protocol)
}

// fail closes the socket. It is the one place where an error becomes a close code.
func (s *socket) fail(err error) {
	if _, ok := errors.AsType[protocolError](err); ok {
		s.close(wire.CloseProtocol, err.Error())
	} else if errors.Is(err, errGone) || errors.Is(err, context.Canceled) {
		s.close(websocket.StatusGoingAway, errGone.Error())
	} else if e := fault.Public(s.hub.config.Log, err); closeCodes[e.Code] != 0 {
		s.close(closeCodes[e.Code], e.Message)
	} else {
		s.close(websocket.StatusInternalError, e.Message)
	}
}

// close starts the closing handshake, and never blocks. The first reason stands.
func (s *socket) close(code websocket.StatusCode, reason string) {
	s.once.Do(func() {
		s.closing.Store(true)
		go func() {
			defer close(s.closed)
			_ = s.conn.Close(code, strings.ToValidUTF8(reason[:min(len(reason), maxReasonBytes)], ""))
		}()
	})
}
