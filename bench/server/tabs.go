package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/auth"
)

func init() { rows["idle-tabs"] = idleTabs }

const tabOrigin = "https://app.example.com"

// connectTabs opens one tab for each of count users, with a catalogue of 20 actions.
func (s client) connectTabs(ctx context.Context, count int) (chan tab, error) {
	if err := s.call(http.MethodPut, "/api/apps/shop", fmt.Sprintf(`{"origins": [%q]}`, tabOrigin), nil); err != nil {
		return nil, err
	}
	tabs := make(chan tab, count)
	return tabs, repeat(32, count, func(n int) error {
		conn, err := s.connectTab(ctx, fmt.Sprint("user-", n), 20)
		tabs <- conn
		return err
	})
}

// A tab is a websocket, and the connection under it.
type tab struct {
	*websocket.Conn
	transport net.Conn
}

func (s client) connectTab(ctx context.Context, user string, actions int) (t tab, err error) {
	var token auth.Issued
	if err := s.call(http.MethodPost, "/api/apps/shop/page-tokens", fmt.Sprintf(`{"user": %q}`, user), &token); err != nil {
		return t, err
	}
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { t.transport = got.Conn }})
	conn, _, err := websocket.Dial(traced, s.url+wire.Path, &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {tabOrigin}}})
	if t.Conn = conn; err != nil {
		return t, err
	}
	for _, m := range []wire.Message{
		{Type: wire.Hello, Protocol: wire.Protocol, App: "shop", Token: token.Secret, Tab: "tab"},
		{Type: wire.Catalogue, Catalogue: catalogueOf(actions)},
		{Type: wire.Ping},
	} {
		if err := wsjson.Write(ctx, conn, m); err != nil {
			return t, err
		}
	}
	return t, awaitFrame(ctx, conn, wire.Pong)
}

func catalogueOf(actions int) *page.Catalogue {
	tools := make([]page.Tool, actions)
	for i := range tools {
		tools[i] = page.Tool{ID: fmt.Sprint("action_", i), Desc: "Do one thing to an order", Kind: page.Read, Available: true, InputSchema: map[string]any{"type": "object"}}
	}
	return &page.Catalogue{Tools: tools}
}

func awaitFrame(ctx context.Context, conn *websocket.Conn, kind wire.Type) error {
	for {
		var m wire.Message
		if err := wsjson.Read(ctx, conn, &m); err != nil || m.Type == kind {
			return err
		}
	}
}

// idleTabs weighs a server in a process of its own, so the tabs' ends do not count.
func idleTabs(ctx context.Context, dir string) ([]line, error) {
	const count = 10_000
	s, err := startProcess(dir)
	if err != nil {
		return nil, err
	}
	defer s.kill()
	before, err := s.megabytes()
	if err != nil {
		return nil, err
	}
	tabs, err := s.connectTabs(ctx, count)
	if err != nil {
		return nil, err
	}
	after, err := s.megabytes()
	if err == nil { // each must still be connected
		err = repeat(32, count, func(int) error {
			conn := (<-tabs).Conn
			return errors.Join(wsjson.Write(ctx, conn, wire.Message{Type: wire.Ping}), awaitFrame(ctx, conn, wire.Pong))
		})
	}
	each := 1000 * (after - before) / count
	return []line{{Work: "10,000 idle tabs", Ours: fmt.Sprintf("%.0f KB each", each), Target: "under 64 KB", Met: each < 64}}, err
}
