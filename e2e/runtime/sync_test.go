package runtime

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
	"github.com/stepwell-run/stepwell/internal/apitest"
)

// A shop is a plain page on an origin of its own, with a backend that hands it a page token.
type shop struct {
	*server.Server
	url   string
	token atomic.Value
}

const shopScript = `
	const $ = (selector) => document.querySelector(selector);
	window.sw = createStepwell({ server: %q, app: "shop", token: async () => (await fetch("/token")).text() });
	sw.on("connection", (state) => window.link = state);
	window.steps = [];
	for (const id of ["all", "open", "save"]) $("#" + id).addEventListener("click", () => steps.push(id));
	$("#open").onclick = () => $("#editor").hidden = false;
	$("#save").onclick = () => setTimeout(() => { $("output").value = $("#note").value; $("#editor").hidden = true; }, 20);
	sw.action({ id: "ping", kind: "read", run() {} });
	sw.flow({ id: "pings", steps: [{ action: "ping" }, { action: "ping" }] });
	sw.action({ id: "filter_all", element: $("#all") });
	sw.action({ id: "open_order@SO-1002", element: $("#open") });
	sw.action({ id: "note_input", element: $("#note") });
	sw.action({ id: "save_note", element: $("#save"), available: () => !$("#lock").checked || "saving is locked", expect: { check: () => $("#editor").hidden } });
	sw.flow({ id: "update_order_note", params: [{ name: "orderId" }, { name: "note" }], steps: [
		{ action: "filter_all" }, { action: "open_order@{{orderId}}" }, { action: "note_input", args: { text: "{{note}}" } }, { action: "save_note" }] });`

func newShop(t *testing.T, runtimeFromServer bool) *shop {
	s, web := &shop{Server: server.Start(t)}, site.New(t)
	s.PutApp("shop", web.URL)
	s.token.Store(s.PageToken("shop", "ada"))
	web.HandleFunc("GET /token", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, s.token.Load()) })
	web.File("/elsewhere", "text/html", "<!doctype html><title>Elsewhere</title>")
	from := map[bool]string{true: s.URL}[runtimeFromServer]
	s.url = web.Page("/", `<button id="all">All</button><button id="open">Open</button><input type="checkbox" id="lock"><output></output>
		<p id="editor" hidden><input id="note"><button id="save">Save</button></p>`,
		fmt.Sprintf(`import { createStepwell } from "%s/stepwell.js";`+shopScript, from, s.URL))
	return s
}

// awaitReceipts waits until the user's receipts are exactly those, in any order.
func (s *shop) awaitReceipts(user string, ids ...string) {
	s.T.Helper()
	apitest.Eventually(s.T, fmt.Sprintf("the server has %d receipts of %s", len(ids), user), func() bool {
		stored := s.Get("/api/receipts?app=shop&limit=500&user=" + user).Field("value.#.id")
		for _, id := range ids {
			if !strings.Contains(stored.Raw, `"`+id+`"`) {
				return false
			}
		}
		return len(stored.Array()) == len(ids)
	})
}

// lockAndResume is the whole story of the order flow, told through the built-in dialog.
func lockAndResume(t *testing.T, tab *browser.Tab, shownNote string) (ids []string) {
	approved := func(expression, wanted string) {
		t.Helper()
		tab.Run(`window.pending = ` + expression + `; 0`)
		tab.ClickElement(fmt.Sprintf(dialogButton, "yes"))
		r := call(t, tab, `pending`, wanted)
		if ids = append(ids, r.ID); len(r.Approvals) != 1 {
			t.Errorf("approvals: %v", r.Approvals)
		}
	}
	approved(`sw.execute("update_order_note", { orderId: "SO-1002", note: "first" })`, "ok 4/4")
	expect(t, tab, shownNote, "first")
	tab.Click("#lock")
	approved(`sw.execute("update_order_note", { orderId: "SO-1002", note: "second" })`, "STEP_FAILED/ACTION_UNAVAILABLE none 3/4 resumable")
	expect(t, tab, `last.error.step`, 4)
	expect(t, tab, offersResume, true)
	tab.Click("#lock")
	tab.Run(`window.touched = []; for (const type of ["click", "input"]) document.body.addEventListener(type, (e) => touched.push(e.target.id))`)
	approved(`sw.resume(last.error.resume.runId)`, "ok 4/4")
	expect(t, tab, `touched`, []string{"save"})
	expect(t, tab, shownNote, "second")
	expect(t, tab, offersResume, false)
	return ids
}

func TestTheDemo(t *testing.T) {
	tab := browser.Open(t, server.Start(t, "--demo").URL+"/demo/")
	tab.WaitText("SO-1001")
	lockAndResume(t, tab, `document.querySelector("#SO-1002 .note").textContent`)
}

func TestAPageOnAnotherOriginNeedsOneImportAndAToken(t *testing.T) {
	s := newShop(t, true)
	s.awaitReceipts("ada", lockAndResume(t, browser.Open(t, s.url), `document.querySelector("output").value`)...)
}

func TestReceiptsOutliveTheServerAndTheirTab(t *testing.T) {
	s := newShop(t, false)
	s.Kill()
	tab := browser.Open(t, s.url)
	ids := browser.Eval[[]string](tab, `Promise.all(Array.from({ length: 200 }, () => sw.execute("pings").then((r) => r.ok && r.id)))`)
	tab.Close()

	s.Restart()
	tab.Profile.Open(s.url)
	tab.Profile.Open(s.url)
	s.awaitReceipts("ada", ids...)
}

func TestAnotherUserSeesNoHandleAndSendsNoReceiptOfTheFirst(t *testing.T) {
	s := newShop(t, false)
	adas, bobs := s.token.Load(), s.PageToken("shop", "bob")
	s.Kill()
	tab := browser.Open(t, s.url)
	tab.Run(`sw.flow({ id: "stops", steps: [{ action: "ping" }, { action: "off" }] }); sw.action({ id: "off", kind: "read", available: "no", run() {} }); 0`)
	failed := call(t, tab, `sw.execute("stops")`, "STEP_FAILED/ACTION_UNAVAILABLE none 1/2 resumable")

	s.token.Store(bobs)
	tab.Reload()
	s.Restart()
	expect(t, tab, offersResume, false)
	refused := call(t, tab, `sw.resume(`+browser.Quote(failed.Error.Resume.RunID)+`)`, "RESUME_NOT_FOUND none")
	s.awaitReceipts("bob", refused.ID)
	s.awaitReceipts("ada")

	s.token.Store(adas)
	tab.Run(`sw.reset()`)
	s.awaitReceipts("ada", failed.ID)
}

func TestARefusedConnectionSaysWhyAndFlowsStillRun(t *testing.T) {
	s := newShop(t, false)
	good := s.token.Load()
	s.token.Store("forged.token")
	tab := browser.Open(t, s.url)
	tab.WaitUntil(`link.reason.includes("token")`)
	call(t, tab, `sw.execute("pings")`, "ok 2/2")

	s.PutApp("shop", "https://elsewhere.example")
	s.token.Store(good)
	tab.WaitUntil(`link.reason.includes(origin)`)
	wantConsole(t, tab, "Stepwell: the server refused the connection")
}

func TestAPageBackFromTheCacheGetsANewSocket(t *testing.T) {
	s := newShop(t, false)
	tab := browser.NewProfile(t).NewTab()
	// These sockets stay out of the browser's way, and so come back from its cache dead but reading OPEN.
	beforeLoad(t, tab, `window.sockets = [];
		window.WebSocket = class extends WebSocket { constructor(url) { super(url); sockets.push(this); } };
		addEventListener("pagehide", () => {
			const socket = sockets.at(-1);
			window.lateClose = socket?.onclose && (() => socket.dispatchEvent(new CloseEvent("close", { code: 1006 })));
			if (!socket) return;
			socket.addEventListener("close", (event) => event.isTrusted && event.stopImmediatePropagation(), { capture: true });
			socket.close();
			Object.defineProperty(socket, "readyState", { value: WebSocket.OPEN });
		});
		addEventListener("pageshow", (event) => window.restored = event.persisted);`)
	tab.Navigate(s.url)
	tab.WaitUntil(`link.connected`)
	tab.Run(`location.href = "/elsewhere"`)
	tab.WaitUntil(`document.title === "Elsewhere"`)
	tab.Run(`history.back()`)
	tab.WaitUntil(`restored && sockets.length === 2 && sockets[1].readyState === WebSocket.OPEN`)

	tab.Run(`lateClose()`)
	s.awaitReceipts("ada", call(t, tab, `sw.execute("pings")`, "ok 2/2").ID)
	expect(t, tab, `[sockets.length, Number(link.connected)]`, []int{2, 1})
}
