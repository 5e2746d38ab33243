package engine_test

import (
	"testing"

	"github.com/stepwell-run/stepwell/wasm/bridge"
)

func TestAStepWaitsForItsActionToAppear(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		d.openMs = 150
		r := d.execute("update_order_note", changeNote)
		want(t, r, "ok: done done done done")
		if ms := r.Flow.Steps[2].Ms; ms < 145 || ms > 160 {
			t.Errorf("the editor took 150 ms of the page's time, and its step %v", ms)
		}
	})
}

func TestNothingIsTypedIntoAnotherRecordsEditor(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		d.edit("SO-1")
		d.openMs = 400
		want(t, d.execute("update_order_note", changeNote), "ok: done done done done")
		equal(t, "notes", d.notes, map[string]string{"SO-1": "", "SO-2": "Ring twice"})

		d.edit("SO-1")
		d.openMs, d.draft = 5000, "untouched"
		want(t, d.execute("update_order_note", changeNote), "STEP_FAILED/ACTION_UNAVAILABLE at 3, resumable: done done failed(none) pending", "it shows SO-1, not SO-2")
		equal(t, "the other draft", d.draft, "untouched")
	})
}

func TestObstaclesAreWaitedOutAndTheLastIsNamed(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		for phrase, obstacle := range map[string]bridge.Target{
			"not in the page": {Missing: true}, "is hidden": {Hidden: true}, "is disabled": {Disabled: true}, "still moving": {Moving: true},
			"covered by <div#banner>": {CoveredBy: "<div#banner>"}, "not available": {Unavailable: true}, "region": {OutOfRegion: true},
		} {
			tab.action("a", `{"kind":"read"}`, &control{target: func() bridge.Target { return obstacle }})
			r := tab.execute("a", nil)
			want(t, r, "ACTION_UNAVAILABLE(none)", phrase)
			equal(t, "waited two seconds", r.Ms >= 2000 && r.Ms < 2100, true)

			b.after(500, func() { obstacle = bridge.Target{} }) // without a trace in the page
			want(t, tab.execute("a", nil), "ok")
		}
	})
}

func TestTheAppsOwnReasonFailsAtOnce(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		r := b.openDesk().stopAtSave()
		contains(t, r.Error.Message, "update_order_note stopped at step 4 of 4 (save_note): saving is locked. Steps 1 to 3 have taken effect")
		contains(t, r.Error.Message, `call resume_flow with runId "`+r.Error.Resume.RunID+`"`)
		equal(t, "without waiting", r.Flow.Steps[3].Ms < 5, true)
	})
}

func TestARenamedActionIsNamedWithItsNearMatch(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		d.withdraw("filter_all")
		d.action("save_notes", `{}`)
		d.steps("f", "save_note")
		r := d.execute("f", nil)
		want(t, r, "STEP_FAILED/ACTION_NOT_FOUND at 1: failed(none)", `did you mean "save_notes"?`)
		equal(t, "nearest", r.Error.Nearest, []string{"save_notes"})
		equal(t, "undeclared", r.Error.Undeclared, true)
		equal(t, "reason", r.Error.Reason, `the page declares no action "save_note"; did you mean "save_notes"?`)
		want(t, d.execute("open_order@SO-3", nil), "ACTION_NOT_FOUND(none)", `no row "SO-3"`)
		want(t, d.execute("open_order", nil), "INVALID_PARAMS(none)", "record is required")
		want(t, d.execute("filter_all", nil), "ACTION_NOT_FOUND(none)", "declared it earlier")
	})
}

func TestAFailedExpectationGivesAHandleOnlyIfIdempotent(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		for risky, wanted := range map[bool]string{
			false: "STEP_FAILED/EXPECTATION_FAILED at 4, resumable: done done done failed(unknown)",
			true:  "STEP_FAILED/EXPECTATION_FAILED at 4: done done done failed(unknown)",
		} {
			d := newDesk()
			d.risky, d.broken = risky, true
			b.open(d.mount)
			want(t, d.execute("update_order_note", changeNote), wanted, `"The editor is closed" did not come true`)
		}
	})
}

func TestFailWhenEndsTheWaitEarlyAndTheDeadlineGetsALastCheck(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab, reason, trueAt := b.open(), "", 0.0
		hooks := holds("expect.check", func() bool { return b.now >= trueAt })
		hooks["expect.failWhen"] = func(any) any { return bridge.Verdict{Reason: reason} }
		tab.action("save", `{"kind":"read","expect":{"timeout":120}}`, &control{hooks: hooks})

		trueAt = b.now + 121 // after the last poll, and just before the deadline
		want(t, tab.execute("save", nil), "ok")

		trueAt = b.now + 1000
		b.after(30, func() { reason = "the server said 409"; tab.changed() })
		r := tab.execute("save", nil)
		want(t, r, "EXPECTATION_FAILED(unknown)", "the server said 409")
		equal(t, "ended at once", r.Ms < 35, true)
	})
}

func TestSettleHoldsForTheStepsOwnRequests(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab, requestMs, looks := b.open(), 3000.0, 0
		request := func(args) (any, error) {
			tab.activity = bridge.Activity{Requests: []string{"POST /orders"}}
			tab.after(requestMs, func() { tab.activity = bridge.Activity{Failed: []string{"POST /orders (500)"}}; tab.changed() })
			return nil, nil
		}
		tab.action("send", `{"kind":"read"}`, &control{do: request})
		tab.action("claimed", `{"kind":"read","expect":{}}`, &control{do: request, hooks: holds("expect.check", func() bool { looks++; return looks > 1 })})

		r := tab.execute("send", nil)
		equal(t, "waited, and noted the failure", []any{r.Ms > 3000, r.Notes}, []any{true, []string{"a request failed: POST /orders (500)"}})
		requestMs = 60_000
		want(t, tab.execute("send", nil), "NOT_SETTLED(unknown)", "POST /orders was still pending after 10 s")
		r = tab.execute("claimed", nil)
		equal(t, "a claim that comes true does not wait", r.OK && r.Ms < 10, true)
	})
}

func TestAPageThatNeverIdlesIsGivenUpOn(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		tab.idleMs = 1e9
		tab.action("a", `{"kind":"read"}`)
		tab.steps("f", "a")
		r := tab.execute("f", nil)
		want(t, r, "ok: done")
		equal(t, "settled", r.Flow.Steps[0].Settled, new(false))
		equal(t, "after 600 ms", r.Ms >= 600 && r.Ms < 610, true)
	})
}

func TestATypedValueIsReadBack(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab, value, shown := b.open(), "", ""
		tab.action("field", `{"kind":"read"}`, &control{value: &value, do: func(args) (any, error) { value = shown; return nil, nil }})
		for _, c := range []struct {
			typed, shown string
			harmless     bool
		}{
			{"5551234567", "(555) 123-4567", true}, {"555-123-4567", "555 123 4567", true}, {"1234.5", "$1,234.50", true},
			{"1234.5", "1.234,50 €", true}, {"-5", "-5.00", true}, {"de89 3704", "DE89 3704", true}, {" padded ", "padded", true},
			{"de893704", "DE89 3704", true}, {"4111111111111111", "4111 1111 1111 1111", true}, {"1000", "1,000", true}, {"0.5", ".5", true},
			{"hello!", "hello", false}, {"john.doe", "johndoe", false}, {"1.5", "15", false}, {"-5", "5", false}, {"text", "", false},
			{"1234", "12.34", false}, {"1234.567", "1,234.57", false}, {"007", "7", false}, {"1,5", "15", false}, {"a b", "ab", false}, {"", "kept", false},
			{"1,000", "1,000.00", true}, {"555 1234567", "(555) 123-4567", true}, {"1/2/2030", "12/20/30", false}, {"1,000", "1", false}, {"a1", "a1b", false},
			{"+44 207 946 0958", "+44 20 7946 0958", true}, {"1:30", "13:0", false},
		} {
			shown = c.shown
			if r := tab.execute("field", args{"text": c.typed}); r.OK != c.harmless || r.OK && len(r.Notes) != 1 {
				t.Errorf("typed %q and shown %q: %s", c.typed, c.shown, toJSON(r))
			}
		}
	})
}

func TestAClaimThatHoldsAtOnceDoesNotVouchForAPendingWrite(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		saved, rollsBack := true, true
		tab.action("save", `{"expect":{}}`, &control{
			hooks: holds("expect.check", func() bool { return saved }),
			do: func(args) (any, error) {
				saved, tab.activity = true, bridge.Activity{Requests: []string{"GET /events", "POST /note"}}
				tab.after(300, func() {
					saved, tab.activity = !rollsBack, bridge.Activity{Requests: []string{"GET /events"}, Failed: []string{"POST /note (500)"}}
				})
				return nil, nil
			},
		})
		want(t, tab.execute("save", nil), "EXPECTATION_FAILED(unknown)")

		rollsBack = false
		r := tab.execute("save", nil)
		equal(t, "effect and notes", []any{string(r.Effect), r.Notes}, []any{"dispatched", []string{"a request failed: POST /note (500)"}})
	})
}

func TestAWriteThatFailsBeforeThePageSettlesIsNotVerified(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		tab.action("save", `{"expect":{}}`, &control{
			hooks: holds("expect.check", func() bool { return true }),
			do: func(args) (any, error) {
				tab.activity.Failed = []string{"POST /note (no answer)"}
				tab.navigate("/" + toJSON(b.now))
				return nil, nil
			},
		})
		tab.flow("f", `{"steps":[{"action":"save"},{"action":"save","navigates":true}]}`)
		r := tab.execute("f", nil)
		want(t, r, "ok: done done")
		for _, step := range r.Flow.Steps {
			equal(t, "effect and note", []string{string(step.Effect), step.Note}, []string{"dispatched", "a request failed: POST /note (no answer)"})
		}
	})
}

func TestTheLastSavesErrorDoesNotFailTheNextOne(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		for _, step := range []string{`{"action":"save"}`, `{"action":"save","navigates":true}`} {
			tab, lastError, nextError := b.open(), "the server is down", ""
			hooks := holds("expect.check", func() bool { return lastError == "" })
			hooks["expect.failWhen"] = func(any) any { return bridge.Verdict{Reason: lastError} }
			tab.action("save", `{"expect":{}}`, &control{hooks: hooks, do: func(args) (any, error) {
				tab.activity = bridge.Activity{Requests: []string{"POST /note"}}
				tab.after(300, func() { lastError, tab.activity = nextError, bridge.Activity{Routed: nextError == ""} })
				return nil, nil
			}})
			tab.flow("f", `{"steps":[`+step+`]}`)
			want(t, tab.execute("f", nil), "ok: done")
			nextError = "the note is too long"
			want(t, tab.execute("f", nil), "STEP_FAILED/EXPECTATION_FAILED at 1: failed(unknown)", nextError)
		}
	})
}

func TestANewErrorDoesNotWaitForARequest(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab, reason := b.open(), ""
		hooks := holds("expect.check", func() bool { return false })
		hooks["expect.failWhen"] = func(any) any { return bridge.Verdict{Reason: reason} }
		tab.action("save", `{"expect":{}}`, &control{hooks: hooks, do: func(args) (any, error) {
			reason, tab.activity.Requests = "a name is required", []string{"POST /telemetry"}
			return nil, nil
		}})
		want(t, tab.execute("save", nil), "EXPECTATION_FAILED(unknown)", "a name is required")
	})
}

func TestAValueThatLateDataReplacesIsNotSaved(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab, note, loaded := b.open(), "", false
		tab.checks["typed"] = func() bridge.Verdict { return bridge.Verdict{Holds: true} }
		tab.action("note", `{}`, &control{value: &note, do: func(args) (any, error) {
			loaded = false
			tab.after(150, func() { note, loaded = "old", true })
			return nil, nil
		}})
		tab.action("save", `{}`, &control{target: func() bridge.Target { return bridge.Target{Disabled: !loaded} }})
		tab.flow("f", `{"steps":[{"action":"note","args":{"text":"new"}},{"action":"save"}]}`)
		failed := tab.execute("f", nil)
		want(t, failed, "STEP_FAILED/ACTION_UNAVAILABLE at 2, resumable: done failed(none)", "replaced the value of note")
		want(t, tab.call(resumeOf(failed)), "RESUME_STALE(none): done failed(none)")
		equal(t, "dispatched", tab.dispatched, []string{"note"})

		tab.flow("scan", `{"steps":[{"action":"note","args":{"text":"new"},"expect":{"check":"typed"}},{"action":"save"}]}`)
		want(t, tab.execute("scan", nil), "ok: done done")
	})
}
