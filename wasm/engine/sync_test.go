package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/flows/wire"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// online gives the tab a server that is up, and Ada's token.
func online(t *tab) {
	t.setup.Sync, t.token, t.serverUp, t.acking = true, "ada.secret", true, true
	t.action("ping", `{"kind":"read"}`)
}

func offline(t *tab) { online(t); t.serverUp = false }

func (t *tab) frames(kind wire.Type) []wire.Message {
	return slices.DeleteFunc(slices.Clone(t.sent), func(m wire.Message) bool { return m.Type != kind })
}

func (t *tab) sentReceipts() (ids []string) {
	for _, message := range t.frames(wire.Receipt) {
		ids = append(ids, message.ID)
	}
	return ids
}

// remote makes a call as the server, and returns the receipt of its result.
func (t *tab) remote(id string, request wire.Request) page.Receipt {
	t.t.Helper()
	before := len(t.frames(wire.Result))
	t.push(wire.Message{Type: wire.Call, ID: id, Call: &request})
	t.until("the server got a result", func() bool { return len(t.frames(wire.Result)) > before })
	return with[page.Receipt](command{With: t.frames(wire.Result)[before].Receipt})
}

func TestReceiptsWaitOutAnOutageAndArriveOnceInOrder(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open(offline)
		var ids []string
		for range 200 {
			ids = append(ids, tab.execute("ping", nil).ID)
		}
		b.pass(120_000)
		last := tab.connects[len(tab.connects)-2:]
		equal(t, "backed off to between 7.5 and 15 s", last[1]-last[0] >= 7500 && last[1]-last[0] <= 15_010, true)

		tab.serverUp = true
		tab.send(bridge.Event{Type: bridge.Online})
		b.pass(500)
		equal(t, "sent", tab.sentReceipts(), ids)
		equal(t, "left in storage", len(b.storage), 0)
	})
}

func TestAReceiptLeavesOnlyOnItsAckAndOnlyWithItsUser(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		first := b.open(online)
		first.acking = false
		b.pass(50)
		id := first.execute("ping", nil).ID
		b.pass(50)
		equal(t, "sent", first.sentReceipts(), []string{id})

		bob := first.reload(online, func(tab *tab) { tab.token = "bob.secret" })
		b.pass(50)
		equal(t, "sent by another user", bob.sentReceipts(), nil)
		ada := bob.reload(online)
		b.pass(50)
		equal(t, "sent again", ada.sentReceipts(), []string{id})
		equal(t, "left in storage", len(b.storage), 0)
	})
}

func TestARejectedReceiptDoesNotHoldUpTheRest(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open(online)
		tab.acking = false
		b.pass(50)
		bad := tab.execute("ping", nil).ID
		b.pass(5)
		tab.acking = true
		tab.send(bridge.Event{Type: bridge.Frame, Text: "not JSON"})
		tab.push(wire.Message{Type: wire.Reject, ID: bad, Reason: "it has no action"})
		good := tab.execute("ping", nil).ID
		b.pass(50)
		equal(t, "sent", tab.sentReceipts(), []string{bad, good})
		equal(t, "left in storage", len(b.storage), 0)
		contains(t, toJSON(tab.warnings), "it has no action")
	})
}

func TestAFullOutboxDropsItsOldestAndSaysHowMany(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		limit := limittest.Number(t, "Receipts: Unsent receipts")
		for i := range limit - 1 {
			b.storage[fmt.Sprintf("ada/out/%024d-old%d", i, i)] = []byte(`{}`)
		}
		tab := b.open(offline)
		tab.execute("ping", nil)
		b.pass(10)
		equal(t, "at the limit", b.count("/out/"), limit)
		newest := tab.execute("ping", nil).ID
		tab.serverUp = true
		b.until("the outbox was empty", func() bool { return len(b.storage) == 0 })
		sent := tab.sentReceipts()
		equal(t, "sent", []any{len(sent), sent[0], sent[len(sent)-1]}, []any{limit - 999, "old1000", newest})
		equal(t, "dropped", tab.frames(wire.Dropped)[0].Count, 1000)
	})
}

func TestWorkDoneBeforeThereIsAToken(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		noToken := func(tab *tab) { online(tab); tab.token = "" }
		closed := b.open(noToken)
		orphan := closed.execute("ping", nil).ID
		contains(t, closed.warnings[0], "token() failed: the backend is down")

		tab := closed.reload(noToken)
		own := tab.execute("ping", nil).ID
		tab.token = "ada.secret"
		b.pass(20_000)
		unattributed := map[string]bool{}
		for _, message := range tab.frames(wire.Receipt) {
			unattributed[message.ID] = message.Unattributed
		}
		equal(t, "unattributed", unattributed, map[string]bool{own: false, orphan: true})
		equal(t, "left in storage", len(b.storage), 0)
	})
}

func TestAnExpiredTokenIsReplacedAndANewUserEndsTheOldOnesWork(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk(online)
		d.stopAtSave()
		expire := func(next string) {
			d.token = next
			d.send(bridge.Event{Type: bridge.Closed, Code: wire.CloseToken, Text: "the token has expired"})
			b.pass(2000)
			hellos := d.frames(wire.Hello)
			equal(t, "the token in use", hellos[len(hellos)-1].Token, next)
		}
		expire("ada.fresh")
		equal(t, "her handle", d.tool(page.ResumeAction).ID, page.ResumeAction)
		expire("bob.secret")
		equal(t, "his tools", d.tool(page.ResumeAction).ID, "")
		equal(t, "warnings", d.warnings, nil)
	})
}

func TestASilentSocketIsReplaced(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open(online)
		b.pass(100_000)
		equal(t, "while it answers pings", []any{len(tab.connects), tab.link.Connected}, []any{1, true})
		tab.serverUp = false
		b.pass(31_000)
		equal(t, "once it does not", []any{len(tab.connects) > 1, tab.link.Connected}, []any{true, false})
	})
}

func TestTheServerCallsAndHostsFlowsButCannotApprove(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk(online)
		b.pass(50)
		request := wire.Request{Action: "update_order_note", Args: changeNote}
		r := d.remote("1", request)
		want(t, r, "ok: done done done done")
		equal(t, "receipt", []any{r.CallID, r.Via, d.remote("1", request).ID}, []any{"1", "server", r.ID})
		equal(t, "questions and progress", []int{len(d.questions), len(d.frames(wire.Progress))}, []int{1, 8})

		hosted := page.Flow{Action: page.Action{ID: "hosted", Kind: page.Read}, Steps: []page.Step{{Action: "open_order@SO-1"}, {Action: "save_note"}}}
		d.push(wire.Message{Type: wire.Flows, Flows: []page.Flow{hosted}})
		b.pass(100)
		catalogues := d.frames(wire.Catalogue)
		catalogue := catalogues[len(catalogues)-1].Catalogue
		equal(t, "offered", []bool{catalogue.Offers("hosted"), catalogue.Offers("open_order@SO-1"), catalogue.Offers("note_input")}, []bool{true, true, false})
		contains(t, toJSON(catalogue), `"id":"note_input"`)

		d.answer.Approved = false
		want(t, d.remote("2", wire.Request{Action: "hosted"}), "PERMISSION_DENIED(none): pending pending")
		want(t, d.remote("3", wire.Request{Action: "ping", Ask: true}), "PERMISSION_DENIED(none)")
		hosted.Steps = []page.Step{{Action: "ping"}}
		want(t, d.remote("4", wire.Request{Action: "hosted", Flow: &hosted}), "ok: done")

		d.answer = nil
		b.after(100, func() { d.push(wire.Message{Type: wire.Cancel, ID: "5"}) })
		want(t, d.remote("5", request), "CANCELLED(none): pending pending pending pending")
	})
}

func TestAReceiptTooLargeForAFrameIsSentWithoutItsData(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open(online)
		tab.action("a", `{"kind":"read","params":[{"name":"a"},{"name":"b"},{"name":"c"}]}`)
		step := `{"action":"a","args":{"a":"{{text}}","b":"{{text}}","c":"{{text}}"}}`
		tab.flow("long", `{"params":[{"name":"text"}],"steps":[`+strings.Repeat(step+",", 499)+step+`]}`)
		r := tab.execute("long", args{"text": strings.Repeat("<", 500)})
		b.pass(50)
		sent := toJSON(tab.sent)
		contains(t, sent, r.ID)
		equal(t, "over a frame: the caller's, the server's", []bool{len(toJSON(r)) > wire.MaxFrameBytes, len(sent) > wire.MaxFrameBytes}, []bool{true, false})
	})
}
