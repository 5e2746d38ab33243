package console

import (
	"cmp"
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
	textGap   = 50 * time.Millisecond
	keepAlive = 25 * time.Second // below the idle limit of common proxies
)

// A feed starts to gather news for one page, until stop is called.
type feed func(*http.Request) (n news, stop func())

// news says when a page should load its region again.
type news struct {
	changed <-chan struct{}
	// every, unless it is zero, is for changes that nothing announces.
	every time.Duration
	// written, unless it is nil, holds text that is not stored yet.
	written *streams
}

func (c *Console) topic(name string) feed {
	return func(*http.Request) (news, func()) {
		changed, cancel := bus.Signal(c.Bus, name)
		return news{changed: changed}, cancel
	}
}

// every is the feed of pages about all runs, which change too often to announce each change.
func every(interval time.Duration) feed {
	return func(*http.Request) (news, func()) { return news{every: interval}, func() {} }
}

// live tells a page each time that a feed has news, and the page then loads its
// region again. It is a websocket because browsers allow only six event streams
// to one server, which six open consoles would use up.
func (c *Console) live(follow feed) http.HandlerFunc {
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
			n, unfollow := follow(r)
			defer unfollow()
			err = c.announce(ctx, conn, n)
		}
		if fault.Is(err, fault.Unauthenticated) {
			_ = conn.Close(wire.CloseToken, "the session has ended")
		}
	}
}

// announce starts with news, to cover the time since the page was rendered.
func (c *Console) announce(ctx context.Context, conn *websocket.Conn, n news) error {
	var written <-chan struct{}
	if n.written != nil {
		written = n.written.ready
	}
	tick := time.NewTicker(cmp.Or(n.every, keepAlive))
	defer tick.Stop()
	for message, gap := "news", newsGap; ctx.Err() == nil; {
		if err := conn.Write(c.Stopping, websocket.MessageText, []byte(message)); err != nil {
			return err
		}
		select {
		case <-time.After(gap):
		case <-ctx.Done():
		}
		message, gap = "news", newsGap
		select {
		case <-n.changed:
		case <-written:
			message, gap = n.written.take(), textGap
		case <-tick.C:
			if n.every == 0 {
				message = "quiet"
			}
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}
