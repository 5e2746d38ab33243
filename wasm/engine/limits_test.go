package engine_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
	"github.com/stepwell-run/stepwell/internal/limittest"
	"github.com/stepwell-run/stepwell/wasm/bridge"
)

// failure gives a receipt's code and message, and nil if it is ok.
func failure(r page.Receipt) error {
	if r.OK {
		return nil
	}
	return fmt.Errorf("%s %s", r.Error.Code, r.Error.Message)
}

// withData declares the action "give", whose handler returns the value.
func (t *tab) withData(data any) *tab {
	t.action("give", `{}`, &control{handler: true, do: func(args) (any, error) { return data, nil }})
	return t
}

func TestLimitsOfADeclaration(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab, pad := b.open(), limittest.Pad
		tab.action("a", `{}`)
		declared := func(id, spec string) error { tab.action(id, spec); return failure(tab.execute(id, nil)) }
		limittest.Refuses(t, "Page: An action's id", "512", func(n int) error { return declared(pad(n, "…"), `{}`) })
		limittest.Refuses(t, "Page: An action's description", "4096", func(n int) error { return declared("b", `{"desc":"`+pad(n, "…")+`"}`) })
		limittest.Refuses(t, "Page: An action's timeout", "timeout", func(n int) error { return declared("b", fmt.Sprintf(`{"timeout":%d000}`, n)) })
		limittest.Refuses(t, "Page: An action's params", "100", func(n int) error {
			return declared("b", `{"params":[`+limittest.List(n, `{"name":"p#","optional":true}`)+`]}`)
		})
		limittest.Refuses(t, "Page: Options that a schema spells out", "none", func(n int) error {
			tab.action("pick", `{"params":[{"name":"p","options":[`+limittest.List(n, `"option#"`)+`]}]}`)
			want(t, tab.execute("pick", args{"p": "other"}), "INVALID_PARAMS(none)")
			return limittest.ErrorIf(strings.Count(toJSON(tab.tool("pick").InputSchema), `"option`) != n, "none is listed")
		})
		limittest.Refuses(t, "Page: Steps of a flow, nested ones included", "more than 500 steps", func(n int) error {
			tab.steps("inner", slices.Repeat([]string{"a"}, n-2)...)
			tab.steps("outer", "inner", "a")
			return failure(tab.execute("outer", nil))
		})
		limittest.Refuses(t, "Page: Nesting of flows", "more than 8 deep", func(n int) error {
			for name := "a"; len(name) <= n; name += "a" {
				tab.steps(name+"a", name)
			}
			return failure(tab.execute(strings.Repeat("a", n+1), nil))
		})
	})
}

func TestAPageDeclaresOnlySoMuch(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		var rows, records int
		// complaint hands the declarations over, and returns what the engine says of them.
		complaint := func() error {
			tab.warnings = nil
			tab.send(bridge.Event{Type: bridge.Tick})
			return limittest.ErrorIf(tab.warnings != nil, fmt.Sprint(tab.warnings))
		}
		limittest.Refuses(t, "Page: Actions, rows included", "more than 100000 actions", func(n int) error {
			tab.action(fmt.Sprint("open@", n-1), `{}`)
			for group := &tab.changes.Declared[0]; rows < n-1; rows++ {
				group.IDs = append(group.IDs, fmt.Sprint("open@", rows))
			}
			rows = n
			return complaint()
		})
		limittest.Refuses(t, "Page: Records", "more than 100000 records", func(n int) error {
			for ; records < n; records++ {
				tab.setRecord(strconv.Itoa(records), args{})
			}
			return complaint()
		})
		want(t, tab.execute(fmt.Sprint("open@", rows-2), nil), "ok")
		equal(t, "records", tab.describe(page.Query{}).TotalRecords, records-1)
	})
}

func TestLimitsOfACall(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		tab.action("a", `{"kind":"read","params":[{"name":"s","optional":true}]}`)
		limittest.Refuses(t, "Page: Arguments of a call", "the limit is 1048576", func(n int) error {
			return failure(tab.call(bridge.Call{Action: "a", Args: []byte(limittest.Pad(n, `{"s":"…"}`))}))
		})
		want(t, tab.call(bridge.Call{Action: "a", Args: []byte(`[1]`)}), "INVALID_PARAMS(none)", "must be an object")
		limittest.Refuses(t, "Page: A callId", "longer than 512", func(n int) error {
			return failure(tab.call(withCallID(callOf("a", nil), limittest.Pad(n, "…"))))
		})
		limittest.Refuses(t, "Page: Calls waiting for their turn", "1000 calls are already waiting", func(n int) error {
			b.pass(10)
			for range n - 1 {
				tab.start(callOf("a", nil))
			}
			return failure(tab.execute("a", nil))
		})
	})
}

func TestLimitsOfTime(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		limittest.Refuses(t, "Page: Life of a resume handle", "", func(seconds int) error {
			d := b.openDesk()
			defer d.close()
			failed := d.stopAtSave()
			b.now += float64(seconds)*1000 - 500
			return failure(d.call(resumeOf(failed)))
		})
		limittest.Refuses(t, "Page: Time for the person to approve", "did not answer", func(seconds int) error {
			tab := b.open()
			tab.thinksMs = float64(seconds)*1000 - 500
			tab.action("a", `{}`)
			return failure(tab.execute("a", nil))
		})
		limittest.Refuses(t, "Page: Time for the person to do a handoff", "did not come true", func(seconds int) error {
			tab, done := b.open(), b.now+float64(seconds)*1000-500
			tab.checks["signed"] = func() bridge.Verdict { return bridge.Verdict{Holds: b.now >= done} }
			tab.action("sign", `{"handoff":true,"expect":{"check":"signed"}}`, &control{})
			return failure(tab.execute("sign", nil))
		})
		limittest.Refuses(t, "Page: Time for a handler or a primitive", "did not finish within 30 s", func(seconds int) error {
			tab := b.open()
			tab.action("slow", `{}`, &control{handler: true, takes: float64(seconds)*1000 - 500})
			return failure(tab.execute("slow", nil))
		})
	})
}

func TestLimitsOfADescription(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		for limit, query := range map[string]page.Query{"Page: State and records in one description": {}, "Page: A description's budget": {Budget: 1 << 30}} {
			limittest.RefusesNear(t, limit, "1 record follows", func(n int) error {
				tab := b.open()
				for _, id := range []string{"a", "b"} {
					tab.setRecord(id, args{"text": strings.Repeat("x", n/2)})
				}
				next := tab.describe(query).Next
				return limittest.ErrorIf(next != "", page.Count(len(tab.describe(page.Query{Cursor: next}).Records), "record")+" follows")
			})
		}
	})
}

func TestLimitsOfAReceipt(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		tab := b.open()
		changed := func(change func()) page.Changes {
			tab.action("change", `{}`, &control{do: func(args) (any, error) { change(); return nil, nil }})
			return tab.execute("change", nil).Changed
		}
		shown := func(value any) error {
			got := changed(func() { tab.setState("s", value) }).State["s"].New
			return limittest.ErrorIf(toJSON(got) != toJSON(value), strings.ReplaceAll(page.Text(got), "é", ""))
		}
		limittest.Refuses(t, "Receipts: A text", "(1 more character)", func(n int) error { return shown(limittest.Letters(n)) })
		limittest.Refuses(t, "Receipts: A structure", "(1 more character)", func(n int) error { return shown([]string{strings.Repeat("é", n-len(`[""]`))}) })
		limittest.Refuses(t, "Receipts: data", "left out", func(n int) error {
			r := tab.withData(json.RawMessage(limittest.Pad(n, `"…"`))).execute("give", nil)
			return cmp.Or(failure(r), limittest.ErrorIf(len(r.Data) != n, fmt.Sprint(r.Notes)))
		})
		limittest.Keeps(t, "Receipts: Each list of changes, alerts or field errors", func(n int) int {
			got := changed(func() {
				for i := range n {
					tab.setRecord(fmt.Sprint(n, "-", i), args{})
				}
			})
			equal(t, "listed and counted", len(got.Records.Added)+got.Omitted, n)
			return len(got.Records.Added)
		})
	})
}

func TestOnlySoManySecretsAreRemembered(t *testing.T) {
	scenario(t, func(t *testing.T, b *browser) {
		limittest.Keeps(t, "Page: Secrets remembered for redaction", func(n int) int {
			tab, secrets := b.open(), strings.Split(limittest.List(n, "pin-#-end"), ",")
			tab.action("sign_in", `{"params":[{"name":"pin","secret":true}]}`)
			for _, secret := range secrets {
				tab.secrets = map[string]string{"pin": secret}
				want(t, tab.execute("sign_in", nil), "ok")
			}
			return strings.Count(string(tab.withData(secrets).execute("give", nil).Data), "[secret]")
		})
	})
}
