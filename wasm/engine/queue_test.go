package engine_test

import (
	"testing"

	"github.com/stepwell-run/stepwell/wasm/bridge"
)

func TestCallsRunOneAfterAnother(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		_, first := d.start(callOf("update_order_note", changeNote))
		_, second := d.start(callOf("update_order_note", args{"orderId": "SO-1", "note": "Second"}))
		equal(t, "ok", []bool{second().OK, first().OK}, []bool{true, true})
		equal(t, "order", d.dispatched, append(allSteps[:4:4], "filter_all", "open_order@SO-1", "note_input", "save_note"))
		equal(t, "notes", d.notes, map[string]string{"SO-1": "Second", "SO-2": "Ring twice"})
	})
}

func TestCancellingAtEachStage(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		for afterMs, wanted := range map[float64]string{
			5:   "CANCELLED(none): pending pending pending pending",
			50:  "STEP_FAILED/CANCELLED at 3, resumable: done done failed(none) pending",
			200: "STEP_FAILED/CANCELLED at 4, resumable: done done done failed(unknown)",
		} {
			d := b.openDesk()
			d.openMs = 100
			running, first := d.start(callOf("update_order_note", changeNote))
			queued, second := d.start(callOf("filter_all", nil))
			d.send(bridge.Event{Type: bridge.Cancel, Ticket: queued})
			want(t, second(), "CANCELLED(none)", "before it started")
			b.pass(afterMs)
			d.send(bridge.Event{Type: bridge.Cancel, Ticket: running})
			want(t, first(), wanted)
			want(t, d.execute("filter_all", nil), "ok")
		}
	})
}
