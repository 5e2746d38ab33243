package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

func TestAFlowHasOneApprovalAndOneReceipt(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		call := callOf("update_order_note", changeNote)
		call.Progress = true
		r := d.call(call)

		want(t, r, "ok: done done done done")
		equal(t, "dispatched", d.dispatched, allSteps)
		equal(t, "questions and receipts", []int{len(d.questions), len(d.receipts), len(d.progress)}, []int{1, 1, 8})
		equal(t, "values shown", d.questions[0].Args, []bridge.Labelled{{Label: "Order", Value: "SO-2"}, {Label: "note", Value: "Ring twice"}})
		equal(t, "second step shown", d.questions[0].Steps[1].Action, "open_order@SO-2")
		equal(t, "effects", []page.Effect{r.Flow.Steps[0].Effect, r.Flow.Steps[2].Effect, r.Flow.Steps[3].Effect}, []page.Effect{"dispatched", "verified", "verified"})
		equal(t, "changes", toJSON(r.Changed), `{"observed":true,"records":{"updated":{"SO-2":{"note":{"old":"old","new":"Ring twice"}}}},`+
			`"state":{"filter":{"old":"open","new":"all"}},"actions":{},"page":{}}`)
		if ms := r.Flow.Steps[3].Ms; ms > 255 {
			t.Errorf("the save took 250 ms of the page's time, and its step %v", ms)
		}
		b.pass(10)
		equal(t, "left behind", []int{len(b.storage), len(b.locks)}, []int{0, 0})
	})
}

func TestSlotsKeepTheirTypeAndAreFilledOnce(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		tab.action("set", `{"params":[{"name":"n","type":"integer"},{"name":"list","type":"array"},{"name":"empty"},{"name":"absent","optional":true}]}`)
		tab.flow("f", `{"params":[{"name":"n","type":"integer"},{"name":"s"},{"name":"e"},{"name":"o","optional":true}],
			"steps":[{"action":"set","args":{"n":"{{n}}","list":[{"deep":"{{ s }}: {{n}}"}],"empty":"{{e}}","absent":"{{o}}"}}]}`)
		want(t, tab.execute("f", args{"n": 7, "s": "{{n}}", "e": ""}), "ok: done")
		equal(t, "arguments", toJSON(tab.acts[0].Args), `{"empty":"","list":[{"deep":"{{n}}: 7"}],"n":7}`)
	})
}

func TestNestedFlowsReportAndKeepTheirOwnClaims(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		claims := map[string]bool{"inner": true, "step": true, "outer": true}
		tab := b.open()
		tab.action("a", `{}`)
		for name := range claims {
			tab.checks[name] = func() bridge.Verdict { return bridge.Verdict{Holds: claims[name]} }
		}
		tab.flow("inner", `{"steps":[{"action":"a"},{"action":"a"}],"expect":{"check":"inner"}}`)
		tab.flow("outer", `{"steps":[{"action":"inner","expect":{"check":"step"}},{"action":"a"}],"expect":{"check":"outer"}}`)
		want(t, tab.execute("outer", nil), "ok: done[done done] done")

		for name, wanted := range map[string]string{
			"inner": "STEP_FAILED/EXPECTATION_FAILED at 1: failed[done done] pending",
			"step":  "STEP_FAILED/EXPECTATION_FAILED at 1: failed[done done] pending",
			"outer": "EXPECTATION_FAILED(unknown): done[done done] done",
		} {
			claims[name] = false
			want(t, tab.execute("outer", nil), wanted, `"`+name+`" did not come true within 2 s`)
			claims[name] = true
		}
	})
}

func TestCyclesAndOversizeFlowsAreRefusedBeforeTheFirstStep(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		tab.action("a", `{}`)
		tab.steps("ping", "a", "pong")
		tab.steps("pong", "ping")
		tab.steps("depth1", "a")
		for depth := 2; depth <= 9; depth++ {
			tab.steps(fmt.Sprint("depth", depth), fmt.Sprint("depth", depth-1))
		}
		tab.steps("half", strings.Fields(strings.Repeat("a ", 249))...)
		tab.steps("full", "half", "half")
		tab.steps("over", "half", "half", "a")
		tab.flow("typo", `{"params":[{"name":"orderId"}],"steps":[{"action":"a"},{"action":"open@{{orderID}}"}]}`)
		tab.steps("around_typo", "a", "typo")

		want(t, tab.execute("ping", nil), "INVALID_DECLARATION(none)", "pong leads back to ping")
		want(t, tab.execute("depth9", nil), "LIMIT_EXCEEDED(none)", "more than 8 deep")
		want(t, tab.execute("over", nil), "LIMIT_EXCEEDED(none)", "more than 500 steps")
		want(t, tab.execute("around_typo", nil), "INVALID_DECLARATION(none)", `steps[1].action has the slot {{orderID}}, which is not a param; did you mean "orderId"?`)
		equal(t, "steps and questions", len(tab.dispatched)+len(tab.questions), 0)

		equal(t, "at the limits", []bool{tab.execute("depth8", nil).OK, tab.execute("full", nil).OK}, []bool{true, true})
		if perStep := b.everStored.Len() / len(tab.dispatched); perStep > 600 {
			t.Errorf("the journal wrote %d bytes for each step, so it grows faster than the flow", perStep)
		}
	})
}

func TestOptionalSkipsOnlyWhatIsAbsentOrUnavailable(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		tab.action("off", `{}`, &control{target: func() bridge.Target { return bridge.Target{Reason: "not today"} }})
		tab.action("throws", `{}`, &control{handler: true, do: func(args) (any, error) { return nil, errors.New("boom") }})
		tab.flow("f", `{"steps":[{"action":"absent","optional":true,"timeout":50},{"action":"off","optional":true},{"action":"throws","optional":true}]}`)
		r := tab.execute("f", nil)
		want(t, r, "STEP_FAILED/EXECUTION_FAILED at 3: skipped skipped failed(unknown)", "boom", "may or may not have taken effect")
		equal(t, "why it was skipped", r.Flow.Steps[1].Note, "not today")
		equal(t, "completed", r.Flow.Completed, 2)
	})
}

func TestAHandlerThatHangsTimesOutAndTheNextCallWorks(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		tab.action("hangs", `{}`, &control{handler: true, hangs: true})
		tab.action("sum", `{"kind":"read"}`, &control{handler: true, do: func(args) (any, error) { return args{"sum": 3}, nil }})
		want(t, tab.execute("hangs", nil), "EXECUTION_FAILED(unknown)", "did not finish within 30 s")
		equal(t, "data", string(tab.execute("sum", nil).Data), `{"sum":3}`)
	})
}

func TestResultIsReadAfterExpectAndOversizeDataIsLeftOut(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab, id := b.open(), ""
		hooks := holds("expect.check", func() bool { return id != "" })
		hooks["result"] = func(any) any { return bridge.Outcome{Data: []byte(toJSON(id))} }
		tab.action("create", `{}`, &control{do: func(args) (any, error) { tab.after(300, func() { id = "SO-9" }); return nil, nil }})
		tab.flow("f", `{"steps":[{"action":"create"}],"expect":{}}`, &control{hooks: hooks})
		equal(t, "data", string(tab.execute("f", nil).Data), `"SO-9"`)

		for size, kept := range map[int]bool{page.MaxDataBytes - 2: true, page.MaxDataBytes - 1: false} {
			tab.action("big", `{}`, &control{handler: true, do: func(args) (any, error) { return strings.Repeat("x", size), nil }})
			r := tab.execute("big", nil)
			equal(t, "ok, data and note", []bool{r.OK, r.Data != nil, r.Notes == nil}, []bool{true, kept, kept})
		}
	})
}

func TestAHandoffWaitsForThePerson(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab, signed := b.open(), ""
		tab.checks["signed"] = func() bridge.Verdict { return bridge.Verdict{Holds: signed != ""} }
		tab.action("signature", `{}`, &control{value: &signed})
		tab.flow("f", `{"steps":[{"action":"signature","handoff":true,"expect":{"check":"signed"}}]}`)
		tab.flow("unconfirmed", `{"steps":[{"action":"signature","handoff":true}]}`)
		b.after(60_000, func() { signed = "A. Person" })
		want(t, tab.execute("f", nil), "ok: done")
		equal(t, "left to the person", []any{tab.acts[0].Handoff, signed}, []any{true, "A. Person"})
		want(t, tab.execute("unconfirmed", nil), "STEP_FAILED/INVALID_DECLARATION at 1: failed(none)", "a handoff needs an expect")
	})
}

func TestNumbersAmongLiveOptionsSuitAStringParam(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		tab.action("open", `{"params":[{"name":"id"}]}`, &control{handler: true, hooks: map[string]func(any) any{"params[0].options": func(any) any { return []int{42} }}})
		want(t, tab.execute("open", args{"id": "42"}), "ok")
		want(t, tab.execute("open", args{"id": "43"}), "INVALID_PARAMS(none)", "must be one of")
		contains(t, toJSON(tab.tool("open").InputSchema), `"enum":["42"]`)
	})
}
