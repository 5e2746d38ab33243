package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// A desk is the order desk, reduced to what the engine can see of it.
type desk struct {
	*tab
	notes          map[string]string
	editing, draft string
	locked, broken bool
	openMs, saveMs float64
	// risky declares the save as not idempotent.
	risky bool
}

var (
	changeNote = args{"orderId": "SO-2", "note": "Ring twice"}
	allSteps   = []string{"filter_all", "open_order@SO-2", "note_input", "save_note"}
)

func newDesk() *desk { return &desk{notes: map[string]string{"SO-1": "", "SO-2": "old"}, saveMs: 250} }

func (b *browser) openDesk(prepare ...func(*tab)) *desk {
	d := newDesk()
	b.open(append(prepare, d.mount)...)
	return d
}

// mount declares the desk in a document, as it was in the last one.
func (d *desk) mount(t *tab) {
	d.tab = t
	t.setState("filter", "open")
	t.action("filter_all", `{"kind":"read"}`, &control{do: func(args) (any, error) { t.setState("filter", "all"); return nil, nil }})
	for id, note := range d.notes {
		t.setRecord(id, args{"note": note})
		t.action("open_order@"+id, `{"kind":"read"}`, &control{do: func(args) (any, error) {
			t.after(d.openMs, func() { d.draft = d.notes[id]; d.edit(id) })
			return nil, nil
		}})
	}
	t.flow("update_order_note", fmt.Sprintf(`{"desc":"Change a note",
		"params":[{"name":"orderId","label":"Order"},{"name":"note","minLength":1}],
		"steps":[{"action":"filter_all"},{"action":"open_order@{{orderId}}"},
			{"action":"note_input","args":{"text":"{{note}}"}},{"action":"save_note","idempotent":%t}]}`, !d.risky),
		&control{hooks: map[string]func(any) any{"params[0].options": func(any) any { return page.SortedKeys(d.notes) }}})
	if d.editing != "" {
		t.setState("filter", "all")
		d.edit(d.editing)
	}
}

func (d *desk) edit(id string) {
	d.editing = id
	d.action("note_input", `{}`, &control{value: &d.draft, record: true, target: func() bridge.Target { return bridge.Target{Record: &d.editing} }})
	d.action("save_note", `{"expect":{"desc":"The editor is closed"}}`, &control{
		record: true,
		target: func() bridge.Target {
			return bridge.Target{Record: &d.editing, Reason: map[bool]string{true: "saving is locked"}[d.locked]}
		},
		do: func(args) (any, error) {
			document := d.tab
			d.after(d.saveMs, func() { d.save(document) })
			return nil, nil
		},
		hooks: holds("expect.check", func() bool { return d.editing == "" }),
	})
}

func (d *desk) save(document *tab) {
	if !d.broken && !document.dead {
		d.notes[d.editing] = d.draft
		d.setRecord(d.editing, args{"note": d.draft})
		d.editing = ""
		d.withdraw("note_input", "save_note")
	}
}

// stopAtSave runs the flow with saving locked, and unlocks it again.
func (d *desk) stopAtSave() page.Receipt {
	d.t.Helper()
	d.locked = true
	failed := d.execute("update_order_note", changeNote)
	want(d.t, failed, "STEP_FAILED/ACTION_UNAVAILABLE at 4, resumable: done done done failed(none)")
	d.locked, d.dispatched = false, nil
	return failed
}

func holds(path string, claim func() bool) map[string]func(any) any {
	return map[string]func(any) any{path: func(any) any { return bridge.Verdict{Holds: claim()} }}
}

// gist puts a receipt in one line: its outcome, and the status of each step.
func gist(r page.Receipt) string {
	text := "ok"
	if e := r.Error; e != nil {
		if text = string(e.Code); e.Cause != "" {
			text += fmt.Sprintf("/%s at %d", e.Cause, e.Step)
		} else {
			text += "(" + string(e.Effect) + ")"
		}
		if e.Resume != nil {
			text += ", resumable"
		}
	}
	if r.Flow != nil {
		text += ": " + gistOfSteps(r.Flow)
	}
	return text
}

func gistOfSteps(flow *page.FlowReport) string {
	var words []string
	for _, step := range flow.Steps {
		word := string(step.Status)
		if step.Flow != nil {
			word += "[" + gistOfSteps(step.Flow) + "]"
		} else if step.Status == page.Failed {
			word += "(" + string(step.Effect) + ")"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// want checks a receipt's gist, and that its message has each phrase.
func want(t *testing.T, r page.Receipt, wanted string, phrases ...string) {
	t.Helper()
	if got := gist(r); got != wanted || r.OK != (r.Error == nil) {
		t.Fatalf("got  %s\nwant %s\n%s", got, wanted, toJSON(r))
	}
	for _, phrase := range phrases {
		contains(t, r.Error.Message, phrase)
	}
}

func contains(t *testing.T, text, phrase string) {
	t.Helper()
	if !strings.Contains(text, phrase) {
		t.Errorf("%q is not in: %s", phrase, text)
	}
}

func lacks(t *testing.T, text, phrase string) {
	t.Helper()
	if strings.Contains(text, phrase) {
		t.Errorf("%q is in: %s", phrase, text)
	}
}

func equal[T any](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
