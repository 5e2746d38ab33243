package pages_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
)

func inMemory(t *testing.T) (*nodetest.Server, string) {
	s := nodetest.StartInMemory(t)
	s.PutApp("shop", tabtest.Origin)
	return s, s.PageToken("shop", "ada")
}

func hello(token, id string) string { return page.Text(tabtest.Hello("shop", token, id)) }

func TestLimitsOfAFrame(t *testing.T) {
	s, token := shop(t)
	connect := func() *tabtest.Tab { return tabtest.Connect(t, s.URL, "shop", token, "t") }
	limittest.Refuses(t, "Socket: A frame", "larger than", func(n int) error { return connect().Try(limittest.Spaced(n, `{"type":"moved"}`)) })
	limittest.RefusesNear(t, "Socket: Objects in a frame", "more than 200000 objects", func(n int) error {
		return connect().Try(`{"type":"result","description":{"records":[` + limittest.List(n, "{}") + `]}}`)
	})
	limittest.Refuses(t, "Socket: The hello", "larger than", func(n int) error {
		return tabtest.Dial(t, s.URL, tabtest.Origin).Try(limittest.Spaced(n, hello(token, "t")))
	})
	limittest.Refuses(t, "Socket: A tab's id", "1 to 128 bytes", func(n int) error {
		return tabtest.Dial(t, s.URL, tabtest.Origin).Try(hello(token, limittest.Pad(n, "…")))
	})
	limittest.Refuses(t, "Socket: A receipt's id", "rejected: id must be 1 to 128", func(n int) error {
		return connect().Try(page.Text(tabtest.Receipt(page.Receipt{ID: limittest.Pad(n, "…")})))
	})
	for limit, field := range map[string]string{"Socket: A tab's title": "title", "Socket: A tab's URL": "url"} {
		limittest.Keeps(t, limit, func(n int) int {
			tab := connect()
			tab.Send(map[string]any{"type": wire.Moved, "place": map[string]string{field: limittest.Letters(n)}})
			tab.Sync()
			return strings.Count(string(s.Get("/api/pages").Body), "é")
		})
	}
}

func TestLimitsOfSilenceAndOfNotReading(t *testing.T) {
	// deaf is a tab that has read all that it was sent, and reads no more until it is asked to.
	deaf := func(t *testing.T) (_ *tabtest.Tab, send func(bytes int)) {
		s, token := inMemory(t)
		tab := tabtest.DialWith(s.Client, tabtest.Origin)
		tab.Send(tabtest.Hello("shop", token, "t"))
		tab.Await(wire.Flows)
		listed, _ := s.Node.Pages.Tab(t.Context(), ada, "t")
		return tab, func(bytes int) { s.Node.Pages.Cancel(listed, strings.Repeat("x", bytes)); synctest.Wait() }
	}
	const ping = `{"type":"ping"}`
	limittest.Waits(t, "Socket: Time to send the hello", "", func(t *testing.T, d time.Duration) error {
		s, token := inMemory(t)
		tab := tabtest.DialWith(s.Client, tabtest.Origin)
		time.Sleep(d)
		return tab.Try(hello(token, "t"))
	})
	limittest.Waits(t, "Socket: Silence", "", func(t *testing.T, d time.Duration) error {
		tab, _ := deaf(t)
		time.Sleep(d)
		return tab.Try(ping)
	})
	limittest.Waits(t, "Socket: Time that a frame may go unread", "", func(t *testing.T, d time.Duration) error {
		tab, send := deaf(t)
		send(1)
		time.Sleep(d)
		return tab.Try(ping)
	})
	limittest.RefusesNear(t, "Socket: Frames that a tab has not read", "", func(n int) (err error) {
		synctest.Test(t, func(t *testing.T) {
			tab, send := deaf(t)
			send(1)
			for range 8 {
				send(n / 8)
			}
			err = tab.Try(ping)
		})
		return err
	})
}

func TestAUserHasOnlySoManyTabs(t *testing.T) {
	s, token := inMemory(t)
	connect := func(id int) error {
		tab := tabtest.DialWith(s.Client, tabtest.Origin)
		tab.Send(tabtest.Hello("shop", token, strconv.Itoa(id)))
		_, err := tab.Read()
		if err == nil {
			tab.Await(wire.Flows)
		}
		return err
	}
	connected := 0
	limittest.Refuses(t, "Socket: Connected tabs of one user", "10000 tabs", func(n int) (err error) {
		for ; connected < n && err == nil; connected++ {
			err = connect(connected)
		}
		return limittest.ErrorIf(err != nil, fmt.Sprint(int(websocket.CloseStatus(err)), err))
	})
	if err := connect(0); err != nil {
		t.Errorf("a tab that replaces its own socket was refused: %v", err)
	}
}
