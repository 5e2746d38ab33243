package engine_test

import (
	"errors"
	"hash/fnv"
	"strconv"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

func TestResumeFinishesWithoutRepeating(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		equal(t, "before any failure", d.tool(page.ResumeAction).ID, "")
		failed := d.stopAtSave()
		contains(t, toJSON(d.tool(page.ResumeAction).InputSchema), failed.Error.Resume.RunID)

		r := d.call(resumeOf(failed))
		want(t, r, "ok: done done done done")
		equal(t, "dispatched", d.dispatched, []string{"save_note"})
		equal(t, "note", d.notes["SO-2"], "Ring twice")
		equal(t, "receipt", []any{r.Action, r.Resumed, r.ID != failed.ID}, []any{"update_order_note", failed.Error.Resume.RunID, true})
		equal(t, "asked again", []bool{d.questions[1].Resuming, d.questions[1].Steps[2].Done, d.questions[1].Steps[3].Done}, []bool{true, true, false})
		equal(t, "afterwards", d.tool(page.ResumeAction).ID, "")
		want(t, d.call(resumeOf(failed)), "RESUME_NOT_FOUND(none)")
		equal(t, "stored", len(b.storage), 0)
	})
}

func TestAHandleOutlivesFailedAndRefusedResumes(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		failed := d.stopAtSave()
		d.answer.Approved = false
		want(t, d.call(resumeOf(failed)), "PERMISSION_DENIED(none), resumable: done done done failed(none)")
		d.answer.Approved, d.broken = true, true
		want(t, d.call(resumeOf(failed)), "STEP_FAILED/EXPECTATION_FAILED at 4, resumable: done done done failed(unknown)")
		d.broken, d.locked = false, true
		again := d.call(resumeOf(failed))
		equal(t, "the handle", again.Error.Resume, failed.Error.Resume)
		d.locked = false
		want(t, d.call(resumeOf(failed)), "ok: done done done done")
		equal(t, "the operation id of both saves", d.acts[3].OperationID, d.acts[4].OperationID)
	})
}

func TestAResumeWhoseRiskyStepEndsUnknownUsesUpTheHandle(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := newDesk()
		d.risky = true
		b.open(d.mount)
		failed := d.stopAtSave()
		d.broken = true
		want(t, d.call(resumeOf(failed)), "STEP_FAILED/EXPECTATION_FAILED at 4: done done done failed(unknown)")
		want(t, d.call(resumeOf(failed)), "RESUME_NOT_FOUND(none)")
		equal(t, "dispatched", d.dispatched, []string{"save_note"})
	})
}

func TestTwoResumesAtOnceRunTheStepOnce(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		failed := d.stopAtSave()
		twin := newDesk()
		twin.editing, twin.draft = d.editing, d.draft
		b.open(twin.mount)

		_, first := d.start(resumeOf(failed))
		_, second := d.start(resumeOf(failed))
		b.pass(5)
		want(t, twin.call(resumeOf(failed)), "RESUME_NOT_FOUND(none)")
		want(t, first(), "ok: done done done done")
		equal(t, "the second caller's receipt", second().ID, first().ID)
		equal(t, "dispatched", append(d.dispatched, twin.dispatched...), []string{"save_note"})
	})
}

func TestResumeIsStaleIfWhatTheStepsLeftHasMoved(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		for phrase, move := range map[string]func(*desk){
			"showed SO-2 and now shows SO-1":      func(d *desk) { d.edit("SO-1") },
			"the value of note_input has changed": func(d *desk) { d.draft = "the person's own words" },
			"note_input is no longer in the page": func(d *desk) { d.withdraw("note_input", "save_note") },
			`the state "filter" has changed`:      func(d *desk) { d.setState("filter", "open") },
			"was at /orders and is now at /other": func(d *desk) { d.navigate("/other") },
			"is declared differently":             func(d *desk) { d.steps("update_order_note", "filter_all") },
			"has changed since":                   func(d *desk) { d.after(5, func() { d.edit("SO-1") }) }, // during the question
		} {
			d := b.openDesk()
			failed := d.stopAtSave()
			move(d)
			want(t, d.call(resumeOf(failed)), "RESUME_STALE(none): done done done failed(none)", phrase)
			equal(t, "dispatched", d.dispatched, nil)
		}

		d := b.openDesk()
		failed := d.stopAtSave()
		d.draft = "for a moment"
		equal(t, "while it is different", d.call(resumeOf(failed)).Error.Code, page.ResumeStale)
		d.draft = "Ring twice"
		d.setState("clock", "what no step touched may move")
		want(t, d.call(resumeOf(failed)), "ok: done done done done")
	})
}

func TestResumeInsideNestedFlows(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab, failures := b.open(), 0
		for _, id := range []string{"before", "clear", "after"} {
			tab.action(id, `{}`)
		}
		tab.action("add", `{}`, &control{handler: true, do: func(args) (any, error) {
			if failures--; failures >= 0 {
				return nil, errors.New("timeout")
			}
			return nil, nil
		}})
		tab.steps("refill", "clear", "missing")
		tab.flow("outer", `{"steps":[{"action":"before"},{"action":"refill","idempotent":true},{"action":"after"}]}`)

		failed := tab.execute("outer", nil)
		want(t, failed, "STEP_FAILED/ACTION_NOT_FOUND at 2, resumable: done failed[done failed(none)] pending", "step 2.2")
		tab.action("missing", `{}`)
		want(t, tab.call(resumeOf(failed)), "ok: done done[done done] done")
		equal(t, "a step that touched nothing goes on", tab.dispatched, []string{"before", "clear", "missing", "after"})

		tab.steps("refill", "clear", "add")
		tab.dispatched, failures = nil, 1
		want(t, tab.call(resumeOf(tab.execute("outer", nil))), "ok: done done[done done] done")
		equal(t, "only the whole nested flow is safe to repeat", tab.dispatched, []string{"before", "clear", "add", "clear", "add", "after"})
	})
}

func TestAHandleIsItsUsersAndExpires(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		as := func(user string) func(*tab) { return func(tab *tab) { tab.setup.User = user } }
		d := b.openDesk(as("ada"))
		failed := d.stopAtSave()
		d.reload(as("bob"), d.mount)
		equal(t, "another user's tools", d.tool(page.ResumeAction).ID, "")
		want(t, d.call(resumeOf(failed)), "RESUME_NOT_FOUND(none)")

		d.reload(as("ada"), d.mount)
		equal(t, "her own, after two reloads", d.tool(page.ResumeAction).ID, page.ResumeAction)
		b.now += 25 * 3_600_000
		equal(t, "a day later", d.tool(page.ResumeAction).ID, "")
		want(t, d.call(resumeOf(failed)), "RESUME_NOT_FOUND(none)")

		failed = d.stopAtSave()
		d.send(bridge.Event{Type: bridge.Reset})
		want(t, d.call(resumeOf(failed)), "RESUME_NOT_FOUND(none)")
	})
}

func TestWhatMovesWhileAStepFailsIsNotTakenAsLeftBehind(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		for phrase, move := range map[string]func(*desk){
			"the value of note_input has changed": func(d *desk) { d.draft = "old" }, // as a form resets
			"showed SO-2 and now shows SO-1":      func(d *desk) { d.edit("SO-1") },
			"was at /orders and is now at /back":  func(d *desk) { d.navigate("/back"); d.sight.Disturbed = true },
		} {
			d := b.openDesk()
			d.broken = true
			d.after(500, func() { move(d) })
			failed := d.execute("update_order_note", changeNote)
			d.broken, d.dispatched = false, nil
			want(t, d.call(resumeOf(failed)), "RESUME_STALE(none): done done done failed(unknown)", phrase)
			equal(t, "dispatched", d.dispatched, nil)
		}
	})
}

func TestARouteThatTheAppChangesLateDoesNotMakeAResumeStale(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		d.openMs = 150
		d.after(100, func() { d.navigate("/orders/2") })
		d.flow("f", `{"steps":[{"action":"open_order@SO-2"},{"action":"save_note"}]}`)
		d.locked = true
		failed := d.execute("f", nil)
		d.locked = false
		want(t, d.call(resumeOf(failed)), "ok: done done")
	})
}

func TestAValueThatALaterStepUsedUpDoesNotMakeAResumeStale(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab, tag := b.open(), ""
		tab.action("tag", `{}`, &control{value: &tag})
		tab.action("add", `{}`, &control{do: func(args) (any, error) { tag = ""; return nil, nil }})
		tab.flow("f", `{"steps":[{"action":"tag","args":{"text":"urgent"}},{"action":"add"},{"action":"save"}]}`)
		failed := tab.execute("f", nil)
		tab.action("save", `{}`)
		want(t, tab.call(resumeOf(failed)), "ok: done done done")
	})
}

func TestResumeTellsApartRoutesThatAreShownAlike(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk(func(tab *tab) { tab.navigate("/issue?key=PROJ-1") })
		failed := d.stopAtSave()
		d.navigate("/issue?key=PROJ-2")
		want(t, d.call(resumeOf(failed)), "RESUME_STALE(none): done done done failed(none)", "address has changed")
		lacks(t, d.leaked(), "PROJ")
		guess := fnv.New64a()
		_, _ = guess.Write([]byte("/issue?key=PROJ-1"))
		lacks(t, d.leaked(), strconv.FormatUint(guess.Sum64(), 36))
		d.reload(d.mount, func(tab *tab) { tab.navigate("/issue?key=PROJ-2") })
		d.navigate("/issue?key=PROJ-1")
		want(t, d.call(resumeOf(failed)), "ok: done done done done")
	})
}
