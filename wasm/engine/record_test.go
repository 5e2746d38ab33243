package engine_test

import (
	"testing"

	"github.com/stepwell-run/stepwell/wasm/bridge"
)

const typeNote = `{"action":"note_input","args":{"text":"new"}},{"action":"save_note"}`

func TestARowInsideAnEditorWaitsForTheRightRecord(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		d.edit("SO-1")
		d.openMs = 300
		var removedFrom string
		d.action("remove_line@1", `{}`, &control{
			record: true,
			target: func() bridge.Target { return bridge.Target{Record: &d.editing} },
			do:     func(args) (any, error) { removedFrom = d.editing; return nil, nil },
		})
		d.steps("trim", "open_order@SO-2", "remove_line@1")
		want(t, d.execute("trim", nil), "ok: done done")
		equal(t, "the order that lost a line", removedFrom, "SO-2")
	})
}

func TestALaterRowOfTheSameListReplacesAnEarlierOne(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		d.openMs = 300
		d.action("view_order@SO-1", `{}`, &control{do: func(args) (any, error) { d.edit("SO-1"); return nil, nil }})
		d.action("open_customer@ann", `{}`)
		d.action("tag", `{}`, &control{record: true, target: func() bridge.Target { return bridge.Target{Record: new("ann")} }})
		d.flow("copy", `{"steps":[{"action":"open_customer@ann"},{"action":"view_order@SO-1"},{"action":"open_order@SO-2"},`+typeNote+`,{"action":"tag"}]}`)
		want(t, d.execute("copy", nil), "ok: done done done done done done")
		equal(t, "notes", d.notes, map[string]string{"SO-1": "", "SO-2": "new"})
	})
}

func TestAResumeRemembersARowThatWasNamedInAnArgument(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		d.edit("SO-1")
		d.openMs = 60_000
		d.flow("note", `{"steps":[{"action":"open_order","args":{"record":"SO-2"}},`+typeNote+`]}`)
		const stopped = "STEP_FAILED/ACTION_UNAVAILABLE at 2, resumable: done failed(none) pending"
		failed := d.execute("note", nil)
		want(t, failed, stopped, "it shows SO-1, not SO-2")
		again := d.call(resumeOf(failed))
		want(t, again, stopped, "it shows SO-1, not SO-2")
		equal(t, "the first step", again.Flow.Steps[0].Action, "open_order@SO-2")
	})
}

func TestAnApprovalIsForWhatWasShowingWhenItWasAsked(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		d.edit("SO-1")
		d.action("remove", `{}`)
		d.flow("note", `{"steps":[`+typeNote+`]}`, &control{record: true, target: func() bridge.Target { return bridge.Target{Record: &d.editing} }})

		d.after(5, func() { d.edit("SO-2") })
		want(t, d.execute("note", nil), "ACTION_UNAVAILABLE(none): pending pending", "it was meant for SO-1, and now shows SO-2")
		d.after(5, func() { d.navigate("/orders/SO-3") })
		want(t, d.execute("remove", nil), "ACTION_UNAVAILABLE(none)", "the page went to /orders/SO-3")
		equal(t, "dispatched", d.dispatched, nil)
	})
}

func TestAFlowStopsWhenItsRecordMovesToOneThatItDoesNotName(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		d.edit("SO-1")
		showing := func() *control {
			return &control{record: true, target: func() bridge.Target { return bridge.Target{Record: &d.editing} }}
		}
		d.action("tag", `{}`, &control{takes: 300})
		d.action("remove", `{"kind":"danger"}`)
		d.flow("discard", `{"steps":[{"action":"tag"},{"action":"remove","optional":true}]}`, showing())
		d.after(200, func() { d.edit("SO-2") })
		failed := d.execute("discard", nil)
		want(t, failed, "STEP_FAILED/ACTION_UNAVAILABLE at 2, resumable: done failed(none)", "discard was meant for SO-1, and the page now shows SO-2")
		want(t, d.call(resumeOf(failed)), "RESUME_STALE(none): done failed(none)")
		equal(t, "dispatched", d.dispatched, []string{"tag"})
		d.edit("SO-1")
		want(t, d.call(resumeOf(failed)), "ok: done done")

		d.flow("copy", `{"steps":[{"action":"open_order@SO-2"},`+typeNote+`,{"action":"filter_all"}]}`, showing())
		want(t, d.execute("copy", nil), "ok: done done done done")
	})
}

func TestASkippedRowDoesNotLeaveTheNextStepToAnotherRecord(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		d.edit("SO-1")
		d.flow("note", `{"steps":[{"action":"open_order@SO-3","optional":true},`+typeNote+`]}`)
		want(t, d.execute("note", nil), "STEP_FAILED/ACTION_UNAVAILABLE at 2: skipped failed(none) pending", "it shows SO-1, not SO-3")
		d.flow("note", `{"steps":[{"action":"dismiss@tip","optional":true},`+typeNote+`]}`)
		want(t, d.execute("note", nil), "ok: skipped done done")
	})
}
