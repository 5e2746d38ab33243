package pages_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/node"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

// FuzzFrame sends any frame from a welcomed tab, with a new id in place of each "ID". The
// server takes it or says what is wrong with it, and answers each receipt. Whatever it took,
// the API gives back and the console shows as text.
func FuzzFrame(f *testing.F) {
	for _, seed := range []string{
		`{"type":"ping"}`, `{"type":"hello"}`, `[]`, `{"type":"dropped","id":"ID","count":3}`, `{"type":"result","id":"1","description":{"actions":[]}}`,
		`{"type":"moved","place":{"url":"javascript:<xss>","title":"<xss>","focused":true}}`, `{"type":"progress","id":"1","step":{"index":1}}`,
		`{"type":"catalogue","catalogue":{"checks":["<xss>"],"tools":[{"id":"a","desc":"<xss>","kind":"read","rows":2,"inputSchema":{"required":["n"],"properties":{"n":{"type":"string"}}}},
			{"id":"f","flow":{"steps":2,"actions":["a"],"unmatched":[{"index":1,"action":"b","nearest":["a"]}]}}]}}`,
		`{"type":"receipt","id":"ID","receipt":{"ok":true,"id":"ID","action":"a@<xss>","at":1,"ms":2.5,"callId":"c","args":{"n":[1]},"data":{"k":"<xss>"},"notes":["n"],
			"approvals":[{"action":"a","kind":"write","answer":"approved","ms":1}],"changed":{"observed":true,"state":{"s":{"old":1,"new":2}},
			"records":{"added":["r"],"updated":{"r":{"f":{"new":"x"}}}},"page":{"route":{"new":"/"},"fieldErrors":[{"field":"f","message":"m"}]}}}}`,
		`{"type":"receipt","id":"ID","unattributed":true,"receipt":{"id":"ID","action":"f","resumed":"h","flow":{"completed":1,"total":2,"steps":[{"index":1,"status":"done","ms":1},
			{"index":2,"action":"b","status":"failed","flow":{"steps":[]}}]},"error":{"code":"STEP_FAILED","cause":"ACTION_NOT_FOUND","step":2,"message":"<xss>","resume":{"runId":"h","from":2}}}}`,
	} {
		f.Add([]byte(seed))
	}
	s, token := shop(f, func(c *node.Config) { c.Log = slog.New(slog.DiscardHandler) })
	session := s.As("").Do(http.MethodPost, "/signin", "token="+s.Token, "Content-Type", "application/x-www-form-urlencoded").Header.Get("Set-Cookie")
	cookie, _, _ := strings.Cut(session, ";")

	f.Fuzz(func(t *testing.T, frame []byte) {
		client, id := s.Client, store.NewID()
		client.T, frame = t, bytes.ReplaceAll(frame, []byte(`"ID"`), []byte(`"`+id+`"`))
		tab := tabtest.Dial(t, s.URL, tabtest.Origin)
		tab.Send(tabtest.Hello("shop", token, id))
		if err := tab.Conn.Write(t.Context(), websocket.MessageText, frame); err != nil {
			t.Fatal(err)
		}
		tab.Send(wire.Message{Type: wire.Ping})
		var sent wire.Message
		_ = json.Unmarshal(frame, &sent) // the server closes the socket if that fails
		open, acked := awaitVerdict(t, tab, sent)
		if open && !json.Valid(frame) {
			t.Fatal("the server took a frame that is not JSON")
		}
		pages := []string{"/pages/tab?app=shop&user=ada&id=" + id}
		if acked && sent.Type == wire.Receipt && sent.ID == id {
			pages = append(pages, "/receipts/"+id)
			wantJSON(t, client.Get("/api/receipts/"+id), id)
		}
		if open {
			wantJSON(t, client.Get("/api/pages"), id)
		}
		for _, path := range pages {
			if html := client.Do(http.MethodGet, path, nil, "Cookie", cookie).Want(http.StatusOK).Body; bytes.Contains(html, []byte("<xss")) {
				t.Fatalf("%s shows the tab's text as markup: %s", path, html)
			}
		}
	})
}

// awaitVerdict reads until the server has closed the socket, or has answered both the frame and the ping after it.
func awaitVerdict(t *testing.T, tab *tabtest.Tab, sent wire.Message) (open, acked bool) {
	for ponged, owed := false, sent.Type == wire.Receipt || sent.Type == wire.Dropped; !ponged || owed; {
		m, err := tab.Read()
		if closed, ok := errors.AsType[websocket.CloseError](err); ok && closed.Code == wire.CloseBadFrame && closed.Reason != "" {
			return false, false
		}
		switch {
		case err != nil:
			t.Fatal(err)
		case m.Type == wire.Pong:
			ponged = true
		case m.Type == wire.Ack || m.Type == wire.Reject:
			acked = m.Type == wire.Ack
			if !owed || acked && m.IDs[0] != sent.ID || !acked && (m.ID != sent.ID || m.Reason == "") {
				t.Fatalf("the answer is %+v", m)
			}
			owed = false
		}
	}
	return true, acked
}

func wantJSON(t *testing.T, got apitest.Response, id string) {
	t.Helper()
	if !json.Valid(got.Body) || !bytes.Contains(got.Body, []byte(id)) {
		t.Fatalf("want JSON with %s in it, and got %s", id, got.Body)
	}
}
