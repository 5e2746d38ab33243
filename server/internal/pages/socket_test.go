package pages_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"go.uber.org/goleak"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/apitest"
	"github.com/stepwell-run/stepwell/internal/tabtest"
	"github.com/stepwell-run/stepwell/server/internal/auth"
	"github.com/stepwell-run/stepwell/server/internal/node"
	"github.com/stepwell-run/stepwell/server/internal/node/nodetest"
	"github.com/stepwell-run/stepwell/server/internal/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var ada = auth.Subject{App: "shop", User: "ada"}

// shop starts a server with one app, and returns a page token of ada's.
func shop(t testing.TB, options ...func(*node.Config)) (*nodetest.Server, string) {
	s := nodetest.Start(t, options...)
	s.PutApp("shop", tabtest.Origin)
	return s, s.PageToken("shop", "ada")
}

func wantClose(t *testing.T, tab *tabtest.Tab, code websocket.StatusCode, reason string) {
	t.Helper()
	if got := tab.AwaitClose(); got.Code != code || !strings.Contains(got.Reason, reason) {
		t.Errorf("closed with %d %q, want %d %q", got.Code, got.Reason, code, reason)
	}
}

func shortToken(s *nodetest.Server, life string) string {
	return s.Do(http.MethodPost, "/api/apps/shop/page-tokens", map[string]string{"user": "ada", "expiresIn": life}).Want(http.StatusCreated).Field("token").String()
}

func TestABadHelloIsClosedWithItsReason(t *testing.T) {
	s, token := shop(t)
	future := tabtest.Hello("shop", token, "t")
	future.Protocol = 99
	for _, c := range []struct {
		origin string
		first  any
		code   websocket.StatusCode
		reason string
	}{
		{"https://other.example", tabtest.Hello("shop", token, "t"), wire.CloseOrigin, `origin "https://other.example" is not registered`},
		{"", tabtest.Hello("shop", token, "t"), wire.CloseOrigin, "is not registered"},
		{tabtest.Origin, tabtest.Hello(strings.Repeat("é", 200), token, "t"), wire.CloseOrigin, `the token is for app "shop"`},
		{tabtest.Origin, tabtest.Hello("shop", "guess", "t"), wire.CloseToken, "not known"},
		{tabtest.Origin, tabtest.Hello("shop", shortToken(s, "1us"), "t"), wire.CloseToken, "expired"},
		{tabtest.Origin, tabtest.Hello("shop", s.Token, "t"), wire.CloseToken, `"page" is needed`},
		{tabtest.Origin, tabtest.Hello("shop", token, ""), wire.CloseBadFrame, "tab id"},
		{tabtest.Origin, future, wire.CloseProtocol, "protocol 99"},
		{tabtest.Origin, wire.Message{Type: wire.Ping}, wire.CloseBadFrame, "must be a hello"},
		{tabtest.Origin, map[string]any{"type": "hello", "protocol": "1"}, wire.CloseBadFrame, "protocol cannot be a JSON string"},
		{tabtest.Origin, tabtest.Hello("shop", strings.Repeat("x", 70_000), "t"), wire.CloseTooLarge, "limit"},
	} {
		tab := tabtest.Dial(t, s.URL, c.origin)
		tab.Send(c.first)
		wantClose(t, tab, c.code, c.reason)
	}
	if count := s.Get("/api/pages").Field("value.#").Int(); count != 0 {
		t.Errorf("%d refused tabs are listed", count)
	}
}

func TestABadFrameClosesOnlyItsOwnSocket(t *testing.T) {
	s, token := shop(t)
	bystander := tabtest.Connect(t, s.URL, "shop", token, "bystander")
	for frame, want := range map[string]websocket.CloseError{
		`{"type":`:             {Code: wire.CloseBadFrame, Reason: "not a JSON message"},
		`{"type":"welcome"}`:   {Code: wire.CloseBadFrame, Reason: `"welcome" is not expected`},
		`{"type":"catalogue"}`: {Code: wire.CloseBadFrame, Reason: "no catalogue"},
		"{\"type\":\"\xff\"}":  {Code: wire.CloseBadFrame, Reason: "UTF-8"},
		`{"type":"receipt","receipt":` + strings.Repeat("[", 100_000): {Code: wire.CloseBadFrame, Reason: "depth"},
		strings.Repeat(" ", wire.MaxFrameBytes+1):                     {Code: wire.CloseTooLarge, Reason: "4194304 bytes"},
	} {
		tab := tabtest.Connect(t, s.URL, "shop", token, "t")
		if err := tab.Conn.Write(t.Context(), websocket.MessageText, []byte(frame)); err != nil {
			t.Fatal(err)
		}
		wantClose(t, tab, want.Code, want.Reason)
	}
	bystander.Sync()
}

func TestLosingAccessClosesALiveSocket(t *testing.T) {
	s, token := shop(t)
	connect := func(token string) *tabtest.Tab { return tabtest.Connect(t, s.URL, "shop", token, store.NewID()) }
	expiring, revoked, moved := connect(shortToken(s, "2s")), connect(s.PageToken("shop", "bob")), connect(token)
	wantClose(t, expiring, wire.CloseToken, "expired")

	s.Do(http.MethodPost, "/api/apps/shop/revocations", `{"user": "bob"}`).Want(http.StatusOK)
	wantClose(t, revoked, wire.CloseToken, "revoked")

	moved.Sync()
	s.PutApp("shop", "https://new.example")
	wantClose(t, moved, wire.CloseOrigin, "not registered")

	s.PutApp("shop", tabtest.Origin)
	orphan := connect(token)
	s.Do(http.MethodDelete, "/api/apps/shop", nil).Want(http.StatusNoContent)
	wantClose(t, orphan, wire.CloseToken, "revoked")
	apitest.Eventually(t, "no tab is listed", func() bool { return s.Get("/api/pages").Field("value.#").Int() == 0 })
}

func TestOneBadReceiptDoesNotBlockTheRest(t *testing.T) {
	s, token := shop(t)
	tabtest.Connect(t, s.URL, "shop", s.PageToken("shop", "bob"), "t").Deliver(page.Receipt{ID: "bobs", Action: "pay"})
	tab := tabtest.Connect(t, s.URL, "shop", token, "t")
	tab.Send(tabtest.Receipt(page.Receipt{ID: "first"}))
	bad := map[string][2]string{
		"typed":   {`{"id": "typed", "ok": "yes"}`, "receipt.ok cannot be a JSON string"},
		"list":    {`[]`, "must be a JSON object"},
		"renamed": {`{"id": "other"}`, "must equal"},
		"a/b":     {`{"id": "a/b"}`, "id must be"},
		"bobs":    {`{"id": "bobs"}`, "another user's"},
		"deep":    {`{"id": "deep",` + strings.Repeat(`"flow": {"steps": [{`, 50) + strings.Repeat(`}]}`, 50) + `}`, "nests deeper"},
	}
	for id, c := range bad {
		tab.Send(wire.Message{Type: wire.Receipt, ID: id, Receipt: []byte(c[0])})
	}
	tab.Send(tabtest.Receipt(page.Receipt{ID: "first", Action: "changed"}))
	tab.Send(tabtest.Receipt(page.Receipt{ID: "last"}))
	var acked []string
	for len(bad) > 0 || len(acked) < 3 {
		m, err := tab.Read()
		if err != nil {
			t.Fatal(err)
		}
		if acked = append(acked, m.IDs...); m.Type == wire.Reject && !strings.Contains(m.Reason, bad[m.ID][1]) {
			t.Errorf("%s was rejected with %q", m.ID, m.Reason)
		}
		delete(bad, m.ID)
	}
	stored := s.Get("/api/receipts").Field("value.#.[id,user,action]").Raw
	if !slices.Equal(acked, []string{"first", "first", "last"}) || stored != `[["last","ada",""],["first","ada",""],["bobs","bob","pay"]]` {
		t.Errorf("acknowledged %v and stored %s", acked, stored)
	}
}

func TestAReceiptThatCannotBeStoredIsNotAcknowledged(t *testing.T) {
	s, token := shop(t, nodetest.SQLite)
	limitPages := func(pages int) {
		if err := s.Node.DB.Write(t.Context(), func(tx *store.Tx) error {
			_, err := tx.Exec(fmt.Sprint("PRAGMA max_page_count = ", pages))
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
	large := page.Receipt{ID: "large", Notes: []string{strings.Repeat("x", 500_000)}}
	tab := tabtest.Connect(t, s.URL, "shop", token, "t")
	limitPages(1)
	tab.Send(tabtest.Receipt(large))
	m, err := tab.Read()
	for ; err == nil && m.Type != wire.Ack; m, err = tab.Read() {
		t.Log("got", m.Type)
	}
	if websocket.CloseStatus(err) != websocket.StatusTryAgainLater || !strings.Contains(err.Error(), "disk is full") {
		t.Fatalf("got %+v, %v", m, err)
	}
	limitPages(100_000)
	tabtest.Connect(t, s.URL, "shop", token, "t").Deliver(large)
	s.Get("/api/receipts/large")
}

func TestLossesCountOnceAndUnattributedReceiptsHaveNoUser(t *testing.T) {
	s, token := shop(t)
	tab := tabtest.Connect(t, s.URL, "shop", token, "t")
	nobodys := tabtest.Receipt(page.Receipt{ID: "r"})
	nobodys.Unattributed = true
	for _, m := range slices.Repeat([]wire.Message{{Type: wire.Dropped, ID: "d", Count: 7}, nobodys}, 2) {
		tab.Send(m)
		tab.Await(wire.Ack)
	}
	if got := s.Get("/api/lostReceipts").Field("value.#.count").Raw; got != "[7]" {
		t.Errorf("losses are %s", got)
	}
	if s.Get("/api/receipts/r").Field("user").Exists() {
		t.Error("the receipt was given a user")
	}
	s.As(token).Do(http.MethodGet, "/api/receipts/r", nil).Want(http.StatusNotFound)
}

func TestATabThatDoesNotReadIsDroppedAndHoldsUpNobody(t *testing.T) {
	s, token := shop(t)
	other := tabtest.Connect(t, s.URL, "shop", token, "other")
	tabtest.Connect(t, s.URL, "shop", token, "deaf")
	deaf, _ := s.Node.Pages.Tab(t.Context(), ada, "deaf")
	for range 48 {
		s.Node.Pages.Cancel(deaf, strings.Repeat("x", 1<<20))
	}
	other.Deliver(page.Receipt{ID: "r"})
	apitest.Eventually(t, "the tab is dropped", func() bool {
		_, connected := s.Node.Pages.Tab(t.Context(), ada, "deaf")
		return !connected
	})
}
