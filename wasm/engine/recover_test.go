package engine_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

func withCallID(call bridge.Call, id string) bridge.Call {
	call.CallID = id
	return call
}

func TestAReloadDuringAStepIsReportedAndNeverRepeated(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		d.start(callOf("update_order_note", changeNote))
		b.until("the save began", func() bool { return len(d.dispatched) == 4 })
		equal(t, "what another tab makes of a live run", len(b.open().receipts), 0)

		d.reload(d.mount)
		b.pass(5000)
		equal(t, "receipts and dispatches", []int{len(d.receipts), len(d.dispatched)}, []int{1, 0})
		want(t, d.receipts[0], "STEP_FAILED/INTERRUPTED at 4, resumable: done done done failed(unknown)")
		equal(t, "observed", d.receipts[0].Changed.Observed, false)
		want(t, d.call(resumeOf(d.receipts[0])), "ok: done done done done")
		equal(t, "dispatched", d.dispatched, []string{"save_note"})
	})
}

// dieAfter runs that many tasks of the flow, ends the tab, and has a model repeat
// its call in the next document and use any handle that it gets.
func dieAfter(t *testing.T, b *browser, tasks int, killed bool) (outcome page.Receipt, finished bool) {
	clear(b.storage)
	d := newDesk()
	d.risky, d.openMs = true, 60
	first := b.open(d.mount)
	call := withCallID(callOf("update_order_note", changeNote), "call-1")
	first.start(call)
	b.until("enough tasks had run", func() bool { tasks--; return tasks < 0 || len(first.receipts) > 0 })
	first.killed = killed

	second := first.reload(d.mount)
	defer second.close()
	r := second.call(call)
	for i := range first.dispatched {
		equal(t, "a dispatched step is never reported as untouched", r.Flow.Steps[i].Effect != page.NoEffect, true)
	}
	if r.Error != nil && r.Error.Resume != nil {
		second.call(resumeOf(r))
	}
	b.pass(10)
	all := append(first.dispatched, second.dispatched...)
	equal(t, "no step twice", len(slices.Compact(slices.Sorted(slices.Values(all)))), len(all))
	return r, len(first.receipts) > 0
}

func TestDyingAtAnyMomentNeverRepeatsARiskyStep(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		for _, killed := range []bool{false, true} {
			outcomes := ""
			for tasks, finished := 0, false; !finished; tasks++ {
				var r page.Receipt
				r, finished = dieAfter(t, b, tasks, killed)
				outcomes += gist(r) + toJSON(r.Error) + "\n"
			}
			contains(t, outcomes, "ok: done done done done")
			contains(t, outcomes, "STEP_FAILED/INTERRUPTED at 1: failed(unknown) pending pending pending")
			contains(t, outcomes, "STEP_FAILED/INTERRUPTED at 3, resumable: done done failed(none) pending")
			contains(t, outcomes, "STEP_FAILED/INTERRUPTED at 4: done done done failed(unknown)")
			equal(t, "reads and two writes in doubt", strings.Contains(outcomes, "Steps 1 to 4 may or may not"), killed)
			equal(t, "two writes in doubt", strings.Contains(outcomes, "Steps 3 to 4 may or may not"), killed)
		}
	})
}

func TestAKilledBrowserLeavesAtMostTwoWritesInDoubt(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		steps, most := []string{"read", "write", "read", "write", "write", "read", "read", "write", "write"}, 0
		declare := func(tab *tab) {
			tab.action("read", `{"kind":"read"}`)
			tab.action("write", `{}`)
			tab.steps("mixed", steps...)
		}
		for dispatched := 1; dispatched <= len(steps); dispatched++ {
			first := b.open(declare)
			first.start(callOf("mixed", nil))
			b.until("the step was dispatched", func() bool { return len(first.dispatched) >= dispatched })
			first.killed = true
			second, writes := first.reload(declare), 0
			for i, step := range second.receipts[0].Flow.Steps {
				equal(t, "a dispatched step is reported as untouched", i < dispatched && step.Effect == page.NoEffect, false)
				if step.Effect == page.Unknown && step.Action == "write" {
					writes++
				}
			}
			most = max(most, writes)
			b.pass(10)
			second.close()
		}
		equal(t, "the most writes in doubt", most, 2)
	})
}

func TestAFlowGoesOnInTheDocumentThatItNavigatedTo(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		leave := func() *tab {
			tab := b.open()
			tab.action("next", `{"expect":{"check":"arrived"}}`, &control{do: func(args) (any, error) { tab.activity.Leaving = true; return nil, nil }})
			tab.flow("wizard", `{"params":[{"name":"name"}],"steps":[{"action":"next","navigates":true},{"action":"name","args":{"text":"{{name}}"}}]}`)
			tab.start(withCallID(callOf("wizard", args{"name": "Ada"}), "call"+toJSON(b.now)))
			b.pass(100)
			return tab
		}
		name := ""
		secondPage := func(navigated bool) func(*tab) {
			return func(tab *tab) {
				tab.setup.Navigated = navigated
				tab.navigate("/step2")
				tab.checks["arrived"] = func() bridge.Verdict { return bridge.Verdict{Holds: true} }
				tab.action("name", `{}`, &control{value: &name})
			}
		}

		first := leave()
		first.close()
		stranger := b.open(secondPage(true))
		second := first.reload(secondPage(true))
		b.pass(100)
		equal(t, "receipts", []int{len(first.receipts), len(stranger.receipts), len(second.receipts)}, []int{0, 0, 1})
		want(t, second.receipts[0], "ok: done done")
		equal(t, "result", []any{name, len(second.questions), second.receipts[0].Flow.Steps[0].Effect}, []any{"Ada", 0, page.Verified})
		equal(t, "route", second.receipts[0].Changed.Page.Route, &page.Change{Old: "/orders", New: "/step2"})

		reloaded := leave().reload(secondPage(false))
		want(t, reloaded.receipts[0], "STEP_FAILED/INTERRUPTED at 1: failed(unknown) pending")

		stuck := leave()
		b.pass(11_000)
		want(t, stuck.receipts[0], "STEP_FAILED/NOT_SETTLED at 1: failed(unknown) pending", "should load another page")
	})
}

func TestARoutersNavigationCountsToo(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		tab.action("late", `{}`, &control{do: func(args) (any, error) { tab.after(80, func() { tab.navigate("/step2") }); return nil, nil }})
		tab.action("at_once", `{}`, &control{do: func(args) (any, error) { tab.navigate("/step3"); return nil, nil }})
		tab.flow("f", `{"steps":[{"action":"late","navigates":true},{"action":"at_once","navigates":true}]}`)
		want(t, tab.execute("f", nil), "ok: done done")
	})
}

func TestANestedFlowThatWasDeclaredLateNavigatesAtItsEnd(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		first := b.open()
		first.action("a", `{}`)
		first.action("next", `{}`, &control{do: func(args) (any, error) { first.activity.Leaving = true; return nil, nil }})
		first.flow("outer", `{"steps":[{"action":"a"},{"action":"inner","navigates":true},{"action":"b"}]}`)
		b.after(200, func() { first.steps("inner", "a", "next") })
		first.start(callOf("outer", nil))
		b.pass(400)
		second := first.reload(func(tab *tab) { tab.setup.Navigated = true; tab.action("b", `{}`) })
		b.pass(100)
		equal(t, "receipts", len(second.receipts), 1)
		want(t, second.receipts[0], "ok: done done[done done] done")
	})
}

func TestOnlyOneStepOfANestedFlowIsTakenToNavigate(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		tab.action("a", `{}`)
		tab.action("next", `{}`, &control{do: func(args) (any, error) { tab.navigate("/step2"); return nil, nil }})
		tab.flow("deepest", `{"steps":[{"action":"next","navigates":true}]}`)
		tab.steps("inner", "deepest", "a")
		tab.flow("outer", `{"steps":[{"action":"inner","navigates":true}]}`)
		want(t, tab.execute("outer", nil), "ok: done[done[done] done]")
	})
}

func TestAStepThatStaysOnItsRouteWaitsForAPageLoadThatMayFollow(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		tab.checks["there"] = func() bridge.Verdict { return bridge.Verdict{Holds: true} }
		tab.action("orders", `{}`, &control{do: func(args) (any, error) { tab.activity.Routed = true; return nil, nil }})
		tab.flow("f", `{"steps":[{"action":"orders","navigates":true},{"action":"orders","navigates":true,"expect":{"check":"there"}}]}`)
		r := tab.execute("f", nil)
		want(t, r, "ok: done done")
		equal(t, "waited, and with a claim did not", []bool{r.Flow.Steps[0].Ms >= 2000, r.Flow.Steps[1].Ms < 10}, []bool{true, true})
	})
}

func TestACallIDRunsOnce(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		call := withCallID(callOf("update_order_note", changeNote), "call-1")
		other := withCallID(callOf("update_order_note", args{"orderId": "SO-1", "note": "x"}), "call-1")
		elsewhere := b.openDesk()
		_, first := d.start(call)
		_, joined := d.start(call)
		b.pass(20)
		_, fromOtherTab := elsewhere.start(call)
		want(t, d.call(other), "INVALID_PARAMS(none)", "callId was already used")

		id := first().ID
		equal(t, "joined, in both tabs, and stored", []string{joined().ID, fromOtherTab().ID, d.call(call).ID}, []string{id, id, id})
		equal(t, "dispatched", append(d.dispatched, elsewhere.dispatched...), allSteps)

		d.reload(d.mount)
		equal(t, "after a reload", d.call(call).ID, id)
		want(t, d.call(other), "INVALID_PARAMS(none)", "callId was already used")
		equal(t, "still stored", d.call(call).ID, id)
		b.unreadable = true
		want(t, d.call(call), "RUNTIME_UNAVAILABLE(none)", "could not say whether this callId was used")
		equal(t, "dispatched since", d.dispatched, nil)
	})
}

func TestFullStorageIsReportedAndFlowsStillRun(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		b.full = true
		r := d.execute("update_order_note", changeNote)
		want(t, r, "ok: done done done done")
		equal(t, "notes and warnings", []int{len(r.Notes), len(d.warnings)}, []int{1, 1})
		contains(t, r.Notes[0], "QuotaExceededError")
	})
}

func TestAReloadWhileAFlowWaitsForItsOwnClaimLeavesItUnknown(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		tab.action("a", `{}`)
		tab.flow("f", `{"steps":[{"action":"a"}],"expect":{"check":"never"}}`)
		tab.start(callOf("f", nil))
		b.pass(500)
		want(t, tab.reload().receipts[0], "INTERRUPTED(unknown): done", "may or may not have taken effect")
	})
}
