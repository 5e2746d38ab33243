package pages_test

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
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

func TestAUsersTabsDeclareOnlySoMuch(t *testing.T) {
	s, _ := shop(t)
	const tabs = 16
	declare := func(user string, id, size int, desc string) error {
		catalogue := page.Catalogue{Tools: []page.Tool{{ID: "a", Label: limittest.Pad(size, desc+"…")}}}
		tab := tabtest.Connect(t, s.URL, "shop", s.PageToken("shop", user), strconv.Itoa(id))
		return tab.Try(page.Text(wire.Message{Type: wire.Catalogue, Catalogue: &catalogue}))
	}
	var full string
	limittest.RefusesNear(t, "Socket: Catalogues of one user's tabs", "32 MiB together", func(n int) (err error) {
		full = strconv.Itoa(n)
		for id := range tabs {
			err = cmp.Or(err, declare(full, id, n/tabs, fmt.Sprint(n, "-", id)))
		}
		return err
	})
	n, _ := strconv.Atoi(full)
	for what, err := range map[string]error{
		"a catalogue that the server has":   declare(full, tabs, n/tabs, full+"-1"),
		"one that takes another's place":    declare(full, 0, n/tabs, "new"),
		"the catalogue of a different user": declare("bo", 0, n/tabs, "bo"),
	} {
		if err != nil {
			t.Errorf("%s was refused: %v", what, err)
		}
	}
}

func TestOnlySoManyOfAUsersBulkyFramesAreReadAtOnce(t *testing.T) {
	limittest.Keeps(t, "Socket: One user's frames of over 64 KiB at once", func(n int) (atOnce int) {
		synctest.Test(t, func(t *testing.T) {
			s, token := inMemory(t)
			var read atomic.Int64
			var tabs sync.WaitGroup
			begin := func(token string, id int) {
				tab := tabtest.DialWith(s.Client, tabtest.Origin)
				tab.Send(tabtest.Hello("shop", token, strconv.Itoa(id)))
				tab.Await(wire.Flows)
				tabs.Go(func() {
					frame, _ := tab.Conn.Writer(t.Context(), websocket.MessageText)
					_, _ = io.WriteString(frame, limittest.Spaced(256<<10, `{"type":"ping"}`))
					read.Add(1)
					time.Sleep(time.Second)
					_ = frame.Close()
					tab.Await(wire.Pong)
				})
			}
			for id := range n {
				begin(token, id)
			}
			begin(s.PageToken("shop", "bo"), 0)
			synctest.Wait()
			atOnce = int(read.Load()) - 1
			tabs.Wait()
		})
		return atOnce
	})
}
