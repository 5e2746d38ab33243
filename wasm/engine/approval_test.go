package engine_test

import (
	"errors"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// asks returns how many questions a successful call takes.
func (t *tab) asks(action string, given args) int {
	t.t.Helper()
	before := len(t.questions)
	if r := t.execute(action, given); !r.OK {
		t.t.Fatal(r.Error.Message)
	}
	return len(t.questions) - before
}

func TestWhoIsAskedAndWhatAGrantCovers(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		tab.answer.Remember = true
		for spec, wanted := range map[string][]int{
			`{"kind":"read"}`: {0, 0}, `{}`: {1, 0}, `{"kind":"danger"}`: {1, 1}, `{"kind":"read","confirm":true}`: {1, 1},
		} {
			tab.action("a", spec)
			equal(t, spec, []int{tab.asks("a", nil), tab.asks("a", nil)}, wanted)
		}

		tab.action("tag@1", `{"desc":"Tag one"}`)
		tab.action("tag@2", `{"desc":"Tag two"}`)
		equal(t, "rows share a grant", []int{tab.asks("tag@1", nil), tab.asks("tag", args{"record": 2})}, []int{1, 0})

		tab.steps("inner", "tag@1")
		tab.steps("outer", "inner")
		equal(t, "a flow", []int{tab.asks("outer", nil), tab.asks("outer", nil)}, []int{1, 0})
		tab.steps("inner", "tag@1", "tag@2")
		equal(t, "after a nested flow changed", tab.asks("outer", nil), 1)
	})
}

func TestAGrantLastsForTheTabAndItsUser(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		as := func(user string) func(*tab) {
			return func(tab *tab) { tab.setup.User = user; tab.action("a", `{}`) }
		}
		tab := b.open(as("ada"))
		tab.answer.Remember = true
		equal(t, "first", tab.asks("a", nil), 1)
		tab = tab.reload(as("ada"))
		equal(t, "after a reload", tab.asks("a", nil), 0)
		equal(t, "in another tab", b.open(as("ada")).asks("a", nil), 1)
		tab = tab.reload(as("bob"))
		tab.answer.Remember = true
		equal(t, "for another user", tab.asks("a", nil), 1)
		tab.send(bridge.Event{Type: bridge.Reset})
		equal(t, "after a reset", tab.asks("a", nil), 1)
	})
}

func TestDangerIsAskedAboutWhereverItHides(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		tab.action("look", `{"kind":"read"}`)
		tab.action("delete@1", `{"kind":"danger"}`)
		tab.steps("inner", "delete@1")
		tab.flow("nested", `{"kind":"write","steps":[{"action":"look"},{"action":"inner"}]}`)
		tab.flow("slotted", `{"kind":"read","params":[{"name":"what"}],"steps":[{"action":"{{what}}"}]}`)
		tab.flow("by_row", `{"params":[{"name":"id"}],"steps":[{"action":"delete@{{id}}"}]}`)
		for action, given := range map[string]args{"nested": nil, "slotted": {"what": "delete@1"}, "by_row": {"id": "1"}} {
			equal(t, action+" as described", tab.tool(action).Kind, page.Danger)
			equal(t, action+" questions", tab.asks(action, given), 1)
			last := tab.questions[len(tab.questions)-1]
			equal(t, action+" question", []any{last.Action, last.Kind, last.CanRemember}, []any{action, page.Danger, false})
		}
		equal(t, "a slot that only reads", tab.asks("slotted", args{"what": "look"}), 0)
	})
}

func TestAStepAsksAgainOnlyIfItWasNotWhatThePersonSaw(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab, late := b.open(), ""
		tab.answer.Remember = true
		tab.action("open", `{}`, &control{do: func(args) (any, error) { tab.action("late", late); return nil, nil }})
		tab.steps("f", "open", "late")
		run := func(spec string) int {
			late = spec
			tab.withdraw("late")
			return tab.asks("f", nil)
		}
		equal(t, "confirm, listed in the question", run(`{"confirm":true}`), 1)
		equal(t, "confirm, under a grant", run(`{"confirm":true}`), 1)
		equal(t, "the step's question", tab.questions[1].Within, "f")
		equal(t, "a write, under a grant", run(`{}`), 0)
		equal(t, "riskier than granted", run(`{"kind":"danger"}`), 1)
	})
}

func TestRefusalRunsNothingAndIsNeverOptional(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		d.answer.Approved = false
		want(t, d.execute("update_order_note", changeNote), "PERMISSION_DENIED(none): pending pending pending pending", "refused", "Do not try again")
		d.answer = nil
		want(t, d.execute("update_order_note", changeNote), "PERMISSION_DENIED(none): pending pending pending pending", "did not answer")
		equal(t, "dispatches and scrolls", len(d.dispatched)+len(d.reached), 0)

		d.answer = &bridge.Answer{Approved: true}
		d.action("open", `{}`, &control{do: func(args) (any, error) {
			d.answer.Approved = false
			d.action("wipe", `{"kind":"danger"}`, &control{})
			return nil, nil
		}})
		d.flow("f", `{"steps":[{"action":"open"},{"action":"wipe","optional":true},{"action":"filter_all"}]}`)
		want(t, d.execute("f", nil), "STEP_FAILED/PERMISSION_DENIED at 2, resumable: done failed(none) pending")
		equal(t, "dispatched", d.dispatched, []string{"open"})
		lacks(t, d.reached, "wipe")
	})
}

func TestNothingRunsIfThePreviewThrowsOrTheRecordChangesMeanwhile(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		d.action("refund", `{}`, &control{hooks: map[string]func(any) any{"preview": func(any) any { return errors.New("no such order") }}})
		want(t, d.execute("refund", nil), "ACTION_UNAVAILABLE(none)", "preview failed", "no such order")
		equal(t, "questions", len(d.questions), 0)

		d.edit("SO-1")
		b.after(5, func() { d.edit("SO-2") }) // while the person reads the question
		want(t, d.execute("save_note", nil), "ACTION_UNAVAILABLE(none)", "it was meant for SO-1, and now shows SO-2")
		equal(t, "dispatches", len(d.dispatched), 0)
	})
}
