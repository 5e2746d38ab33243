package console

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/bus"
	"github.com/stepwell-run/stepwell/server/internal/fault"
)

const (
	newsGap   = 250 * time.Millisecond // a busy server reloads a page's region no more often
	keepAlive = 25 * time.Second       // below the idle limit of common proxies
)

// live tells a page each time that a topic has news, and the page then loads its
// region again. It is a websocket because browsers allow only six event streams
// to one server, which six open consoles would use up.
func (c *Console) live(topic string) http.HandlerFunc {
	// A pattern reads the bracket of an IPv6 address as the start of a set.
	options := &websocket.AcceptOptions{OriginPatterns: []string{strings.ReplaceAll(c.Origin, "[", `\[`)}}
	return func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, options)
		if err != nil {
			return // Accept has answered
		}
		defer func() { _ = conn.CloseNow() }()
		_, ctx, stop, err := c.Auth.Watch(conn.CloseRead(c.Stopping), sessionSecret(r), auth.KindSession)
		if err == nil {
			defer stop()
			err = c.announce(ctx, conn, topic)
		}
		if fault.Is(err, fault.Unauthenticated) {
			_ = conn.Close(wire.CloseToken, "the session has ended")
		}
	}
}

// announce starts with news, to cover the time since the page was rendered.
func (c *Console) announce(ctx context.Context, conn *websocket.Conn, topic string) error {
	news, cancel := bus.Signal(c.Bus, topic)
	defer cancel()
	for message := "news"; ctx.Err() == nil; {
		if err := conn.Write(c.Stopping, websocket.MessageText, []byte(message)); err != nil {
			return err
		}
		select {
		case <-time.After(newsGap):
		case <-ctx.Done():
		}
		select {
		case <-news:
			message = "news"
		case <-time.After(keepAlive):
			message = "quiet"
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
