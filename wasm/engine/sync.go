package engine

import (
	"cmp"
	"math/rand/v2"
	"strings"

	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

const (
	heartbeat = wire.HeartbeatSeconds * second
	// replyTimeout is how long the server has to open, to welcome, and to answer a ping.
	replyTimeout = 10 * second
	firstRetry   = 250.0
	longestRetry = 15 * second
)

// The link is the state of the socket.
type link struct {
	token     string
	opened    bool
	connected bool
	// closed is the event that ended the socket.
	closed *bridge.Event
	frames []string
	// woken cuts the wait before the next attempt short.
	woken bool
	// told is what the page and the server were last told.
	told struct {
		state     *bridge.Link
		place     wire.Place
		revision  int
		catalogue string
	}
}

func (l *link) hear(event bridge.Event) {
	switch event.Type {
	case bridge.Online:
		l.woken = true
	case bridge.Opened:
		l.opened = true
	case bridge.Frame:
		l.frames = append(l.frames, event.Text)
	case bridge.Closed:
		l.closed = &event
	}
}

// sync keeps the tab connected for the life of the document. No flow waits for it.
func (t *task) sync() {
	for retry := firstRetry; ; retry = min(2*retry, longestRetry) {
		t.link.woken = false
		reason := t.identify()
		if reason == "" {
			connectedAt := t.now
			reason = t.converse(t.account)
			if t.link.told.state != nil && t.link.told.state.Connected && t.now > connectedAt+second {
				retry = firstRetry
			}
		}
		t.announce(bridge.Link{Reason: reason})
		// The jitter keeps the tabs of a restarted server from returning all at once.
		t.wait(t.now+retry*(0.5+rand.Float64()/2), func() bool { return t.link.woken })
	}
}

// identify gets a token if there is none, and opens its owner's account. It
// returns why that failed, if it did.
func (t *task) identify() string {
	if t.link.token != "" {
		return ""
	}
	a := t.account
	var token string
	err := t.collect(t.request(bridge.Token, nil), t.now+3*replyTimeout, nil, &token)
	owner, isToken := wire.TokenOwner(token)
	switch {
	case a != t.account:
		return "the user has changed"
	case err != nil || !isToken:
		a.loaded = true
		reason := "token() did not return a page token; your backend gets one from POST /api/apps/" + t.setup.App + "/page-tokens"
		if err != nil {
			reason = "token() failed: " + err.Error()
		}
		t.warn(reason)
		return reason
	case a.known && a.owner != owner:
		t.leave()
	}
	if t.link.token = token; !t.account.known {
		t.claim(t.account, owner)
	}
	return ""
}

// converse holds one connection until it ends, and returns why it did.
func (t *task) converse(a *account) string {
	l := &t.link
	l.opened, l.closed, l.frames = false, nil, nil
	t.tell(bridge.Connect, wire.Path)
	defer func() {
		l.connected = false
		t.tell(bridge.Disconnect, nil)
	}()
	over := func() bool { return l.closed != nil || a != t.account }
	if t.wait(t.now+replyTimeout, func() bool { return l.opened || over() }) && !over() {
		l.told.place = t.place()
		t.tell(bridge.Send, wire.Message{Type: wire.Hello, Protocol: wire.Protocol, App: t.setup.App, Token: l.token, Tab: t.setup.Session.Tab, Place: new(l.told.place)})
		t.exchange(a, over)
	}
	if l.closed == nil {
		return "the server did not answer"
	}
	reason := cmp.Or(l.closed.Text, "the server cannot be reached")
	if l.closed.Code == wire.CloseToken {
		l.token = ""
	}
	if l.closed.Code >= wire.CloseBadFrame && (l.closed.Code != wire.CloseToken || !l.connected) {
		t.warn("the server refused the connection: " + reason)
	}
	return reason
}

// exchange trades messages until the socket closes or falls silent.
func (t *task) exchange(a *account, over func() bool) {
	l := &t.link
	hasWork := func() bool { return len(l.frames) > 0 || l.connected && a.outbox.hasRoom() || l.woken || over() }
	for deadline, expecting := t.now+replyTimeout, true; ; {
		timely := t.wait(deadline, hasWork)
		switch {
		case a != t.account:
			return
		case len(l.frames) > 0:
			frame := l.frames[0]
			l.frames = l.frames[1:]
			t.receive(a, frame)
			deadline, expecting = t.now+heartbeat, false
		case over() || !timely && expecting:
			return
		case !timely || l.woken:
			l.woken = false
			t.send(wire.Message{Type: wire.Ping})
			deadline, expecting = t.now+replyTimeout, true
		default:
			t.sendWaiting(a)
		}
	}
}

// send drops the message unless the server has welcomed the tab. What must
// arrive is in the outbox, or is asked for again by the server.
func (e *Engine) send(message wire.Message) {
	if e.link.connected {
		e.tell(bridge.Send, message)
	}
}

func (e *Engine) announce(state bridge.Link) {
	if told := e.link.told.state; told == nil || *told != state {
		e.link.told.state = &state
		e.tell(bridge.Connection, state)
	}
}

func (e *Engine) place() wire.Place {
	place := e.world.place
	path, _, _ := strings.Cut(strings.ReplaceAll(place.Route, "#", "?"), "?")
	return wire.Place{URL: e.vault.text(place.Origin + path), Title: e.vault.text(place.Title), Focused: place.Focused}
}
