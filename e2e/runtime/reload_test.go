package runtime

import (
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/flows/page"
)

const changeBOnce = `sw.execute("update_order_note", { orderId: "B", note: "new" }, { callId: "once" })`

func TestAReloadDuringTheSaveIsReportedAndNotRepeated(t *testing.T) {
	tab := openDesk(t, `{"saveUrl":"/hangs"}`)
	tab.Run(changeBOnce + `; 0`)
	tab.WaitUntil(`app.events.includes("save B")`)
	tab.Reload()
	first := call(t, awaitDesk(tab), `receipts[0]`, "STEP_FAILED/INTERRUPTED unknown 3/4", "may or may not have taken effect")
	if again := call(t, tab, changeBOnce, gist(first)); again.ID != first.ID {
		t.Errorf("the repeated call got another receipt")
	}
	expect(t, tab, `app.events`, []string{"filter", "open B", "type B", "save B"})
}

// The page reloads inside each step's own handler, and at each write to the
// journal. A model then repeats its call, and uses any handle that it gets.
func TestReloadingAtEveryPointNeverRepeatsAStep(t *testing.T) {
	url := deskURL(t, `{"open":"late","expectMs":2000}`)
	points := []string{`app.reloadAt = "filter"`, `app.reloadAt = "open B"`, `app.reloadAt = "type B"`, `app.reloadAt = "save B"`}
	for _, nth := range "123456" {
		points = append(points, `let left = `+string(nth)+`; const { put } = IDBObjectStore.prototype;
			IDBObjectStore.prototype.put = function (entry) { --left || location.reload(); return put.call(this, entry); }`)
	}
	outcomes := map[string]bool{}
	for _, point := range points {
		tab := awaitDesk(browser.Open(t, url))
		tab.Run(point + `; window.oldDocument = true; ` + changeBOnce + `; 0`)
		tab.WaitUntil(`!window.oldDocument`)
		r := browser.Eval[page.Receipt](awaitDesk(tab), changeBOnce+`.then((r) => window.last = r)`)
		outcomes[gist(r)] = true
		for i := range browser.Eval[int](tab, `app.events.length`) {
			if r.Flow.Steps[i].Effect == page.NoEffect {
				t.Errorf("%s: step %d ran, and is reported as untouched: %s", point, i+1, browser.Quote(r))
			}
		}
		tab.Run(`last.error?.resume && sw.resume(last.error.resume.runId)`)
		if events := browser.Eval[[]string](tab, `app.events`); len(slices.Compact(slices.Sorted(slices.Values(events)))) != len(events) {
			t.Errorf("%s: %s, and the page saw %q", point, gist(r), events)
		}
		tab.Close()
	}
	if seen := page.SortedKeys(outcomes); len(seen) < 4 {
		t.Errorf("the reloads reached only %s", strings.Join(seen, "; "))
	}
}

func TestOnlyOneCopyOfADuplicatedTabResumes(t *testing.T) {
	tab := openDesk(t, `{}`)
	call(t, tab, `(app.locked = true, `+changeB+`)`, "STEP_FAILED/ACTION_UNAVAILABLE none 3/4 resumable")
	// A window that a page opens starts with a copy of its sessionStorage, as a duplicated tab does.
	tab.Run(`app.locked = false; sessionStorage.setItem("desk", JSON.stringify(app)); window.twin = open(location.href); 0`)
	tab.WaitUntil(`twin.document.querySelector("main") && twin.` + offersResume)
	outcomes := `Promise.all([sw, twin.sw].map((each) => each.resume(last.error.resume.runId))).then((all) => all.map((r) => r.error?.code ?? "ok").sort())`
	expect(t, tab, outcomes, []string{"RESUME_NOT_FOUND", "ok"})
	expect(t, tab, `[app, twin.app].filter(({ events }) => events.includes("save B")).length`, 1)
	expect(t, tab, `Promise.all([`+offersResume+`, twin.`+offersResume+`])`, []bool{false, false})
}

func TestResumeIsStaleAfterThePersonOpensAnotherOrder(t *testing.T) {
	tab := openDesk(t, `{}`)
	call(t, tab, `(app.locked = true, `+changeB+`)`, "STEP_FAILED/ACTION_UNAVAILABLE none 3/4 resumable")
	tab.Click("main > button:nth-of-type(2)")
	call(t, tab, `(app.locked = false, sw.resume(last.error.resume.runId))`, "RESUME_STALE none 3/4", "showed B and now shows A")
	expect(t, tab, `app.notes`, map[string]string{"A": "", "B": ""})
}

func TestResetReachesEveryTab(t *testing.T) {
	tab := openDesk(t, `{"saveUrl":"/hangs","idempotent":true}`)
	other := awaitDesk(tab.Profile.Open(browser.Eval[string](tab, `location.href`)))
	tab.Run(`window.running = ` + changeB + `; 0`)
	tab.WaitUntil(`app.events.includes("save B")`)
	other.Run(`sw.reset()`)
	call(t, tab, `running`, "STEP_FAILED/CANCELLED unknown 3/4")
	expect(t, tab, offersResume, false)
}

func TestFlowsRunAndResumeWhenStorageIsDeniedOrFull(t *testing.T) {
	url := deskURL(t, `{}`)
	for reason, sabotage := range map[string]func(*browser.Tab){
		"SecurityError": func(tab *browser.Tab) {
			beforeLoad(t, tab, `indexedDB.open = () => { throw new DOMException("denied", "SecurityError"); }`)
		},
		"QuotaExceededError": func(tab *browser.Tab) {
			tab.Navigate(strings.Replace(url, "/?", "/stepwell.js?", 1))
			quota := storage.OverrideQuotaForOriginParams{Origin: browser.Eval[string](tab, `origin`), QuotaSize: new(1.0)}
			if _, err := chromedp.Call(tab.Context, storage.OverrideQuotaForOrigin, quota); err != nil {
				t.Fatal(err)
			}
		},
	} {
		tab := browser.NewProfile(t).NewTab()
		sabotage(tab)
		tab.Navigate(url)
		r := call(t, awaitDesk(tab), `(app.locked = true, `+changeB+`)`, "STEP_FAILED/ACTION_UNAVAILABLE none 3/4 resumable")
		if len(r.Notes) != 1 || !strings.Contains(r.Notes[0], reason) {
			t.Errorf("%s: the receipt's notes are %q", reason, r.Notes)
		}
		wantConsole(t, tab, "will not survive a reload")
		call(t, tab, `(app.locked = false, sw.resume(last.error.resume.runId))`, "ok 4/4")
		expect(t, tab, offersResume, false)
	}
}

func TestACustomSelectIsNotStaleAfterAReload(t *testing.T) {
	tab := openPage(t, `<div id="size" role="combobox" tabindex="0" aria-expanded="false" aria-controls="list"></div>`, `
		const size = document.querySelector("#size");
		size.textContent = localStorage.size ?? "Small";
		size.onclick = () => {
			size.ariaExpanded = "true";
			size.insertAdjacentHTML("afterend", '<ul id="list" role="listbox"><li role="option" data-value="xl">Extra large</li></ul>');
			list.onclick = ({ target }) => {
				localStorage.size = size.textContent = target.textContent;
				size.ariaExpanded = "false";
				list.remove();
			};
		};
		sw.action({ id: "size", element: size });
		sw.action({ id: "order", run: () => {}, available: () => window.unlocked || "it is locked" });
		sw.flow({ id: "buy", steps: [{ action: "size", args: { value: "xl" } }, { action: "order" }] });`)
	tab.WaitUntil("window.sw && sw.ready")
	failed := call(t, tab, `sw.execute("buy")`, "STEP_FAILED/ACTION_UNAVAILABLE none 1/2 resumable")
	resume := "sw.resume(" + browser.Quote(failed.Error.Resume.RunID) + ")"
	tab.Reload()
	tab.WaitUntil("window.sw && sw.ready")
	call(t, tab, resume, "STEP_FAILED/ACTION_UNAVAILABLE none 1/2 resumable")
	tab.Run(`window.unlocked = true; size.textContent = "Small"`)
	call(t, tab, resume, "RESUME_STALE none 1/2", "the value of size has changed")
	tab.Run(`size.textContent = "Extra large"`)
	call(t, tab, resume, "ok 2/2")
}
