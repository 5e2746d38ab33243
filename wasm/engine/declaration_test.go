package engine_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/wasm/bridge"
	"github.com/stepwell-run/stepwell/wasm/engine"
)

func TestABadDeclarationNamesItsFieldAndFix(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		for spec, phrase := range map[string]string{
			`{"kind":"dangerous"}`:                        "kind must be one of read, write, danger",
			`{"description":"x"}`:                         `description is not a known field; did you mean "desc"?`,
			`{"params":{"name":"x"}}`:                     "params must be an array, not object",
			`{"params":[{"name":"n","min":1}]}`:           "params[0].type must be number or integer to have min or max",
			`{"params":[{"name":"n"},{"name":"n"}]}`:      "params[1].name is used twice",
			`{"params":[{"name":"n","options":[1]}]}`:     "params[0].options[0] is of type number",
			`{"params":[{"name":"n","minLength":"one"}]}`: "params.minLength must be a whole number, not string",
			`{"expect":{"desc":"x"}}`:                     "expect.check is required",
			`{"steps":[{"action":"x"}]}`:                  "declare it with flow()",
			`{"run":"save()"}`:                            "run must be a function",
			`{"timeout":-1}`:                              "timeout must be between 0 and",
		} {
			tab.action("a", spec)
			want(t, tab.execute("a", nil), "INVALID_DECLARATION(none)", phrase)
			contains(t, tab.warnings[len(tab.warnings)-1], phrase)
			equal(t, "offered", tab.tool("a").ID, "")
		}
		tab.action("a", `{}`, &control{handler: true, hooks: holds("availabke", nil)})
		want(t, tab.execute("a", nil), "INVALID_DECLARATION(none)", `did you mean "available"?`)
		tab.action("has space", `{}`)
		want(t, tab.execute("has space", nil), "INVALID_DECLARATION(none)", "id must be made of letters")
		tab.action("a", `{}`)
		want(t, tab.execute("a", nil), "ok")
	})
}

func TestEveryViolationIsReportedTogetherBeforeAnyQuestion(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		tab.action("a", `{"params":[{"name":"none"},{"name":"throws"},{"name":"taken"},{"name":"zip","pattern":"^\\d{5}$"},
			{"name":"n","type":"integer","max":5},{"name":"day","format":"date"},{"name":"needed"}]}`,
			&control{handler: true, hooks: map[string]func(any) any{
				"params[0].options":  func(any) any { return nil },
				"params[1].options":  func(any) any { return errors.New("offline") },
				"params[2].validate": func(any) any { return bridge.Verdict{Reason: "it is in use"} },
			}})
		r := tab.execute("a", args{"none": "x", "throws": "x", "taken": "x", "zip": "123", "n": 6, "day": "2026-02-30", "neded": "x"})
		want(t, r, "INVALID_PARAMS(none)", "none has no options", "options failed: offline", "it is in use", "zip must match",
			"n must be at most 5", "day must be a real date", "needed is required", `neded is not a param; did you mean "needed"?`)
		equal(t, "problems and questions", []int{len(r.Error.Problems), len(tab.questions)}, []int{8, 0})
		equal(t, "available", tab.tool("a").Reason, "none has no options at the moment")
	})
}

func TestDescribeShowsToolsAsAModelNeedsThem(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		d := b.openDesk()
		d.action("helper", `{"internal":true}`)
		d.steps("uses_helper", "helper")
		flow := d.tool("update_order_note")
		equal(t, "label", flow.Label, "update_order_note (flow: 4 steps / write)")
		equal(t, "outline", flow.Flow, &page.Outline{Steps: 4})
		equal(t, "schema", toJSON(flow.InputSchema), `{"additionalProperties":false,"properties":{"note":{"minLength":1,"type":"string"},`+
			`"orderId":{"description":"Order","enum":["SO-1","SO-2"],"type":"string"}},"required":["orderId","note"],"type":"object"}`)
		contains(t, toJSON(d.tool("open_order").InputSchema), `"record":{"description":"The id of the row","enum":["SO-1","SO-2"]`)

		equal(t, "an internal action", d.tool("helper").ID, "")
		want(t, d.execute("helper", nil), "ACTION_NOT_FOUND(none)", "only as a step")
		want(t, d.execute("uses_helper", nil), "ok: done")

		d.steps("renamed", "filter_al")
		contains(t, toJSON(d.describe(page.Query{Developer: true})), `"unmatched":[{"index":1,"action":"filter_al","nearest":["filter_all"]}]`)
	})
}

func TestRecordsArePagedSearchedAndSummarizedWithinBounds(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		load := func(args) (any, error) {
			for i := range 500 {
				tab.setRecord(fmt.Sprint("R", i), args{"name": fmt.Sprint("Café ", i%100)})
			}
			tab.setState("log", strings.Repeat("x", 50_000))
			return nil, nil
		}
		tab.action("load", `{"kind":"read"}`, &control{do: load})
		changed := tab.execute("load", nil).Changed
		equal(t, "listed and omitted", []int{len(changed.Records.Added), changed.Omitted}, []int{20, 480})
		contains(t, changed.State["log"].New.(string), "… (49500 more characters)")

		seen := 0
		for query := (page.Query{Budget: 4000}); ; {
			part := tab.describe(query)
			equal(t, "first of the page", part.Records[0].ID, fmt.Sprint("R", seen))
			equal(t, "within the budget", len(toJSON(part.Records))+len(toJSON(part.State)) < 4100, true)
			if seen += len(part.Records); part.Next == "" {
				break
			}
			query.Cursor = part.Next
		}
		equal(t, "records", seen, 500)
		equal(t, "found", tab.describe(page.Query{Search: "CAFÉ 42"}).TotalRecords, 15) // five named Café 42, and R420 to R429
	})
}

// FuzzInbox feeds a running engine anything at all. It may complain, but not crash.
// FuzzInbox hands the engine two messages in the middle of a flow. Whatever they hold,
// it answers with commands that a host can read, and then still runs a call.
func FuzzInbox(f *testing.F) {
	for _, body := range []string{
		`{"type":"execute","ticket":"1","call":{"action":"f","args":{"x":"y"}}}`, `{"type":"execute"}`, `{"type":"start"}`, `nonsense`,
		`[{"key":"k","value":{"head":{}}}]`, `{"type":"describe","query":{"cursor":"-1","budget":-5}}`, `{"type":"failed","id":7,"text":"x"}`,
		`{"type":"frame","text":"{\"type\":\"call\",\"id\":\"1\",\"call\":{\"flow\":{}}}"}`, `{"type":"reset"}`, `{"type":"leaving"}`,
	} {
		f.Add(`{"declared":[{"ids":[],"spec":null},{"ids":["f"],"flow":true,"spec":{"steps":[{"action":"{{"}]}}]}`, body, body, 0)
		f.Add(`{"withdrawn":["filter_all"],"state":{"k":"{"},"records":[{"id":"1","fields":"[]"}]}`, body, body, 7)
	}
	f.Fuzz(func(t *testing.T, changes, first, second string, replyTo int) {
		d := newBrowser(t, func() handler { return engine.New().Handle }).openDesk(online)
		_, receipt := d.start(callOf("update_order_note", changeNote))
		for _, m := range []bridge.Message{{Changes: []byte(changes), ReplyTo: replyTo, Body: []byte(first)}, {Body: []byte(second)}} {
			d.deliver(m)
		}
		d.send(bridge.Event{Type: bridge.Reset})
		receipt()
		d.action("still_here", `{"kind":"read"}`)
		equal(t, "a later call", d.execute("still_here", nil).OK, true)
	})
}
