// Package tabtest plays a tab on a real socket, for tests of the server's side.
package tabtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

// Origin is where these tabs say that they were served from. Nothing is ever sent to it.
const Origin = "https://app.example.com"

// Tab is the page's end of a socket. Its methods fail the test when they cannot do their job.
type Tab struct {
	Conn *websocket.Conn
	t    testing.TB
}

// Dial opens a socket to the server at url, and says nothing.
func Dial(t testing.TB, url, origin string) *Tab {
	t.Helper()
	return DialWith(apitest.Client{T: t, URL: url}, origin)
}

// DialWith is Dial through a client's transport.
func DialWith(c apitest.Client, origin string) *Tab {
	t := c.T
	t.Helper()
	conn, _, err := websocket.Dial(t.Context(), c.URL+wire.Path, &websocket.DialOptions{HTTPClient: c.HTTP, HTTPHeader: http.Header{"Origin": {origin}}})
	if err != nil {
		t.Fatal(err)
	}
	conn.SetReadLimit(wire.MaxFrameBytes)
	t.Cleanup(func() { _ = conn.CloseNow() })
	return &Tab{conn, t}
}

// Hello returns the first frame of a tab.
func Hello(app, token, id string) wire.Message {
	return wire.Message{Type: wire.Hello, Protocol: wire.Protocol, App: app, Token: token, Tab: id, Place: &wire.Place{URL: Origin + "/orders", Title: "Orders"}}
}

// Connect returns a tab from Origin that has been welcomed and offers the actions.
func Connect(t testing.TB, url, app, token, id string, actions ...string) *Tab {
	t.Helper()
	tab := Dial(t, url, Origin)
	tab.Send(Hello(app, token, id))
	tab.Await(wire.Welcome)
	tab.Offer(actions...)
	return tab
}

// Offer replaces the tab's catalogue, and returns once the server has it.
func (tab *Tab) Offer(actions ...string) {
	tab.t.Helper()
	catalogue := &page.Catalogue{Tools: []page.Tool{}}
	for _, id := range actions {
		catalogue.Tools = append(catalogue.Tools, page.Tool{ID: id, Label: id, Kind: "write", Available: true})
	}
	tab.Send(wire.Message{Type: wire.Catalogue, Catalogue: catalogue})
	tab.Sync()
}

// Send sends v as JSON.
func (tab *Tab) Send(v any) {
	tab.t.Helper()
	if err := wsjson.Write(tab.t.Context(), tab.Conn, v); err != nil {
		tab.t.Fatal(err)
	}
}

// Try sends a frame as it is, and then a ping. It returns nil on the pong, or else the
// code and reason with which the server closed the socket.
func (tab *Tab) Try(frame string) error {
	for _, text := range []string{frame, `{"type":"ping"}`} {
		_ = tab.Conn.Write(tab.t.Context(), websocket.MessageText, []byte(text)) // reading tells why it failed
	}
	for {
		m, err := tab.Read()
		if closed, ok := errors.AsType[websocket.CloseError](err); ok {
			return fmt.Errorf("%d %s", int(closed.Code), closed.Reason)
		} else if m.Type == wire.Reject {
			return errors.New("rejected: " + m.Reason)
		} else if err != nil || m.Type == wire.Pong {
			return err
		}
	}
}

// Sync returns once the server has read everything sent so far.
func (tab *Tab) Sync() {
	tab.t.Helper()
	tab.Send(wire.Message{Type: wire.Ping})
	tab.Await(wire.Pong)
}

// Read returns the next message.
func (tab *Tab) Read() (m wire.Message, err error) {
	ctx, cancel := context.WithTimeout(tab.t.Context(), apitest.Patience)
	defer cancel()
	err = wsjson.Read(ctx, tab.Conn, &m)
	return m, err
}

// Await returns the next message of one type, and discards those before it.
func (tab *Tab) Await(kind wire.Type) wire.Message {
	tab.t.Helper()
	for {
		m, err := tab.Read()
		if err != nil {
			tab.t.Fatalf("waiting for %s: %v", kind, err)
		} else if m.Type == kind {
			return m
		}
	}
}

// AwaitClose returns the code and reason with which the server closes the socket.
func (tab *Tab) AwaitClose() websocket.CloseError {
	tab.t.Helper()
	for {
		if _, err := tab.Read(); err != nil {
			closed, ok := errors.AsType[websocket.CloseError](err)
			if !ok {
				tab.t.Fatalf("the socket ended without a reason: %v", err)
			}
			return closed
		}
	}
}

// Receipt returns the frame that delivers r.
func Receipt(r page.Receipt) wire.Message {
	text, err := json.Marshal(r)
	if err != nil {
		panic(err)
	}
	return wire.Message{Type: wire.Receipt, ID: r.ID, Receipt: text}
}

// Deliver sends a receipt and waits for its acknowledgement.
func (tab *Tab) Deliver(r page.Receipt) {
	tab.t.Helper()
	tab.Send(Receipt(r))
	tab.Await(wire.Ack)
}

// Answer ends a call as a page does: with its result, and the copy to store.
func (tab *Tab) Answer(call wire.Message, r page.Receipt) {
	tab.t.Helper()
	r.CallID, r.Action = call.ID, call.Call.Action
	stored := Receipt(r)
	tab.Send(wire.Message{Type: wire.Result, ID: call.ID, Receipt: stored.Receipt})
	tab.Send(stored)
}
