package pages

import (
	"context"
	"slices"
	"time"

	"github.com/coder/websocket"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/fault"
	"github.com/stepwell-run/stepwell/server/internal/receipts"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

const (
	helloTimeout          = 30 * time.Second
	silenceLimit          = 5 * time.Minute // a hidden tab pings only once a minute
	maxHelloBytes         = 64 << 10
	maxTabID              = 128
	maxUserTabs           = 10_000
	maxUserCatalogueBytes = 32 << 20
	// Past this many bytes of receipts waiting for the disk, the tab's frames wait too.
	maxUnstoredBytes = 256 << 10
)

var (
	welcomeFrame = encode(wire.Message{Type: wire.Welcome})
	pongFrame    = encode(wire.Message{Type: wire.Pong})
)

// converse serves a tab from its hello until something ends the connection.
func (s *socket) converse() error {
	leave, err := s.admit()
	if err != nil {
		return err
	}
	defer leave()
	for {
		frame, err := s.read(wire.MaxFrameBytes, silenceLimit)
		if err == nil {
			err = s.handle(frame)
		}
		if s.frameDone(); err != nil {
			return err
		}
	}
}

// admit reads the hello and, if its token and origin are good, lets the tab join.
func (s *socket) admit() (leave func(), err error) {
	frame, err := s.read(maxHelloBytes, helloTimeout)
	if err != nil {
		return nil, err
	}
	hello, err := decode(frame)
	switch {
	case err != nil:
		return nil, err
	case hello.Type != wire.Hello:
		return nil, fault.New(fault.Malformed, "the first frame must be a hello")
	case hello.Protocol != wire.Protocol:
		return nil, protocolError(hello.Protocol)
	case hello.Tab == "" || len(hello.Tab) > maxTabID:
		return nil, fault.New(fault.Malformed, "hello needs a tab id of 1 to %d bytes", maxTabID)
	}
	token, live, stopWatching, err := s.hub.config.Auth.Watch(s.hub.ctx, hello.Token, auth.KindPage)
	if err != nil {
		return nil, err
	}
	user := token.Principal().Subject
	if err := s.permit(user, hello); err != nil {
		stopWatching()
		return nil, err
	}
	release := context.AfterFunc(live, func() { s.fail(context.Cause(live)) })
	part := s.join(user, hello)
	return func() { release(); stopWatching(); part() }, nil
}

func (s *socket) permit(user auth.Subject, hello wire.Message) error {
	if hello.App != user.App {
		return fault.New(fault.Forbidden, "the token is for app %q, and the page says it is %q", user.App, hello.App)
	}
	if _, replaces := s.hub.directory.get(user, hello.Tab); !replaces && s.hub.directory.count(user) >= maxUserTabs {
		return fault.New(fault.Overloaded, "the user has %d tabs connected, which is the limit", maxUserTabs)
	}
	// The socket is listed first, so that no change of origins falls between this check and the next.
	s.hub.mu.Lock()
	s.hub.sockets[s] = user.App
	s.hub.mu.Unlock()
	app, err := s.hub.config.Auth.App(s.hub.ctx, user.App)
	if err != nil {
		return err
	}
	return app.Allow(s.origin)
}

func (s *socket) join(user auth.Subject, hello wire.Message) (part func()) {
	b := s.hub.config.Bus
	s.tab = Tab{ID: hello.Tab, Subject: user, Connection: store.NewID(), Origin: s.origin, ConnectedAt: store.Now()}
	s.tab.Catalogue.Tools = []page.Tool{}
	s.moveTo(hello.Place)
	s.incoming.handle = s.record

	s.send(welcomeFrame)
	s.welcomed.Store(true)
	unsubscribe := b.Subscribe(toTab(s.tab.Connection), func(frame []byte) {
		if len(frame) == 0 {
			s.close(websocket.StatusNormalClosure, "the tab has a newer connection")
			return
		}
		s.send(frame)
	})
	older, replaced := s.hub.directory.get(user, s.tab.ID)
	s.hub.announce(presence{Tab: s.tab, Joined: true})
	if replaced {
		b.Publish(toTab(older.Connection), nil)
		b.Publish(fromTab(older.Connection), nil) // a dead socket takes seconds to close, and its callers need not wait
	}
	b.Publish(offersTopic, encode(user))
	s.hub.flowPushes.push(flowPush{app: user.App, to: s}, 0)

	return func() {
		unsubscribe()
		s.incoming.stop()
		s.hub.announce(presence{Tab: s.tab, Left: true})
		b.Publish(fromTab(s.tab.Connection), nil)
	}
}

func (s *socket) moveTo(place *wire.Place) {
	if place == nil {
		return
	}
	s.tab.Place = wire.Place{URL: page.Clip(place.URL, 2048), Title: page.Clip(place.Title, 256), Focused: place.Focused}
	if place.Focused {
		s.tab.FocusedAt = store.Now()
	}
}

func (s *socket) handle(frame []byte) error {
	if delivery, ok := receipts.ParseUsual(frame); ok {
		s.accept(delivery, len(frame))
		return nil
	}
	m, err := decode(frame)
	if err != nil {
		return err
	}
	b := s.hub.config.Bus
	switch m.Type {
	case wire.Ping:
		s.send(pongFrame)
	case wire.Receipt, wire.Dropped:
		if delivery, err := receipts.Parse(m); err != nil {
			s.reject(m.ID, err.Error())
		} else {
			s.accept(delivery, len(frame))
		}
	case wire.Moved:
		s.moveTo(m.Place)
		s.hub.announce(presence{Tab: s.tab})
	case wire.Catalogue:
		return s.declare(m.Catalogue)
	case wire.Progress, wire.Result:
		b.Publish(fromTab(s.tab.Connection), frame)
	default:
		return fault.New(fault.Malformed, "a frame of type %q is not expected", m.Type)
	}
	return nil
}

func (s *socket) declare(catalogue *page.Catalogue) error {
	if catalogue == nil {
		return fault.New(fault.Malformed, "a catalogue frame has no catalogue")
	}
	text := encode(catalogue)
	if s.hub.directory.broughtWith(s.tab, text) > maxUserCatalogueBytes {
		return fault.New(fault.Overloaded, "the catalogues of the user's tabs are over the limit of %d MiB together; close some", maxUserCatalogueBytes>>20)
	}
	s.hub.config.Observer.Declared(s.tab.App, *catalogue)
	s.hub.announce(presence{Tab: s.tab, Catalogue: text})
	s.hub.config.Bus.Publish(offersTopic, encode(s.tab.Subject))
	return nil
}

func (s *socket) accept(delivery receipts.Delivery, size int) {
	if s.incoming.push(delivery, size) > maxUnstoredBytes {
		s.incoming.wait()
	}
}

func (s *socket) reject(id, reason string) {
	s.send(encode(wire.Message{Type: wire.Reject, ID: id, Reason: reason}))
}

// record stores receipts and only then acknowledges them. If they cannot be
// stored it closes the socket, since a tab resends on each new connection.
func (s *socket) record(batch []receipts.Delivery) {
	config := s.hub.config
	taken, err := config.Receipts.Record(context.Background(), s.tab.Subject, s.tab.ID, batch)
	if err != nil {
		s.fail(err)
		return
	}
	ack := struct { // a whole Message takes far longer to encode
		Type wire.Type `json:"type"`
		IDs  []string  `json:"ids"`
	}{Type: wire.Ack}
	for _, d := range batch {
		if slices.Contains(taken, d.ID) {
			s.reject(d.ID, "another user's receipt has this id")
			continue
		}
		config.Observer.Received(s.tab.App, d.Body)
		if ack.IDs = append(ack.IDs, d.ID); d.CallID != "" {
			config.Bus.Publish(fromTab(s.tab.Connection), encode(wire.Message{Type: wire.Ack, ID: d.CallID}))
			config.Bus.Publish(offersTopic, encode(s.tab.Subject))
		}
	}
	if len(ack.IDs) > 0 {
		s.send(encode(ack))
	}
}
