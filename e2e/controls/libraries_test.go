package controls

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/site"
	"github.com/stepwell-run/stepwell/flows/page"
)

// A library is a page made of controls from npm. Its flow "fill" sets them all.
type library struct {
	script, styles string
	// rounds are run in turn, so that each changes what the last one left.
	rounds []round
	// wrong tries values that must fail, after any round.
	wrong func(fixture)
}

// A round is the flow's arguments, and the app's own state afterwards.
type round struct{ args, state string }

func (l library) test(t *testing.T) {
	t.Parallel()
	s, body := newSite(t), `<div id="root"></div>`
	if l.styles != "" {
		css, err := os.ReadFile("../../node_modules/" + l.styles)
		if err != nil {
			t.Fatal(err)
		}
		s.File("/library.css", "text/css", string(css))
		body += `<link rel="stylesheet" href="/library.css">`
	}
	f := load(t, s, body, site.Bundle(t, source(t, l.script)))
	runs := 0
	repeat(f, len(l.rounds)-1, func() {
		r := l.rounds[runs%len(l.rounds)]
		f.succeeds("fill", r.args)
		f.has("app", json.RawMessage(r.state))
		if runs%25 == 0 {
			l.wrong(f)
		}
		runs++
	})
}

func TestMUI(t *testing.T) {
	library{
		script: "mui.jsx",
		rounds: []round{
			{
				`name: "Ada", country: "Germany", sizes: ["S", "L"], city: "Oslo", tags: ["red", "blue"], agree: true, plan: "Yearly", reason: "Late"`,
				`{"name": "Ada", "country": "de", "sizes": ["S", "L"], "city": "Oslo", "tags": ["blue", "red"], "agree": true, "plan": "yearly", "reason": "Late", "locked": "fr", "frozen": "red"}`,
			},
			{
				`name: "Grace", country: "jp", sizes: ["M"], city: "Paris, Texas", tags: ["blue", "green"], agree: false, plan: "monthly", reason: "Broken"`,
				`{"name": "Grace", "country": "jp", "sizes": ["M"], "city": "Paris, Texas", "tags": ["blue", "green"], "agree": false, "plan": "monthly", "reason": "Broken", "locked": "fr", "frozen": "red"}`,
			},
		},
		wrong: func(f fixture) {
			f.refuses("country", `value: "Atlantis"`, "there are France, Germany, Japan")
			f.refuses("country", `value: "Narnia"`, "is disabled")
			f.refuses("city", `value: "Atlantis"`, `no option "Atlantis"`)
			f.refuses("sizes", `value: ["M", "XXL"]`, `no option "XXL"`)
			f.loses("locked", `value: "Japan"`)
			f.loses("frozen", `value: "green"`)
			f.succeeds("edit", "")
			f.fails("name", `text: "Behind"`, page.ActionUnavailable, page.NoEffect, `"Reason for the return"`)
			f.succeeds("cancel", "")
		},
	}.test(t)
}

func TestElementPlus(t *testing.T) {
	library{
		script: "element-plus.js", styles: "element-plus/dist/index.css",
		rounds: []round{
			{
				`name: "Ada", amount: "12", day: "2030-01-31", country: "Germany", tags: ["red", "blue", "green"], city: "Osaka", item: "Item 1500", agree: true, alerts: true, reason: "Late"`,
				`{"name": "Ada", "amount": 12, "day": "2030-01-31", "country": "de", "tags": ["red", "blue", "green"], "city": "Osaka", "item": 1500, "agree": true, "alerts": true, "reason": "Late", "locked": "fr"}`,
			},
			{
				`name: "Grace", amount: "7", day: "2031-12-01", country: "Japan", tags: ["red"], city: "Lima", item: "Item 3", agree: false, alerts: false, reason: "Broken"`,
				`{"name": "Grace", "amount": 7, "day": "2031-12-01", "country": "jp", "tags": ["red"], "city": "Lima", "item": 3, "agree": false, "alerts": false, "reason": "Broken", "locked": "fr"}`,
			},
		},
		wrong: func(f fixture) {
			f.refuses("country", `value: "Atlantis"`, "there are France, Germany, Japan")
			f.refuses("city", `value: "Atlantis"`, `no option "Atlantis"`)
			f.loses("locked", `value: "Japan"`)
			f.loses("amount", `text: 500`)
			f.loses("day", `text: "someday"`)
		},
	}.test(t)
}

func TestWebAwesome(t *testing.T) {
	library{
		script: "web-awesome.js", styles: "@awesome.me/webawesome/dist/styles/themes/default.css",
		rounds: []round{
			{
				`name: "Ada", country: "Germany", tags: ["red", "blue"], agree: true, alerts: true, plan: "Yearly", volume: "7", reason: "Late"`,
				`{"name": "Ada", "country": "de", "tags": ["blue", "red"], "agree": true, "alerts": true, "plan": "yearly", "volume": 7, "reason": "Late"}`,
			},
			{
				`name: "Grace", country: "jp", tags: ["green"], agree: false, alerts: false, plan: "monthly", volume: "2", reason: "Broken"`,
				`{"name": "Grace", "country": "jp", "tags": ["green"], "agree": false, "alerts": false, "plan": "monthly", "volume": 2, "reason": "Broken"}`,
			},
		},
		wrong: func(f fixture) {
			f.refuses("country", `value: "Atlantis"`, "there are France, Germany, Japan")
			f.refuses("plan", `value: "Weekly"`, "there are Monthly, Yearly")
			f.refuses("volume", `text: 11`, "from 0 to 10")
			f.refuses("name", `text: "A name that is far too long"`, "the field takes 12")
			f.loses("locked", `value: "Japan"`)
		},
	}.test(t)
}

func TestRichTextEditors(t *testing.T) {
	var rounds []round
	for _, text := range []string{"Dear Ada,\nit has <b>shipped</b> & is on its way.", "Übergrößen 日本語 🙂", ""} {
		rounds = append(rounds, round{
			fmt.Sprintf("text: %q", text),
			fmt.Sprintf(`{"tiptap": %[1]q, "lexical": %[1]q, "quill": %[1]q, "plain": %[1]q}`, text),
		})
	}
	library{
		script: "editors.js", styles: "quill/dist/quill.snow.css", rounds: rounds,
		wrong: func(f fixture) {
			f.loses("limited", `text: "More than ten characters"`)
			f.fails("readonly", `text: "x"`, page.ActionUnavailable, page.NoEffect, "disabled")
		},
	}.test(t)
}

func TestMaskLibraries(t *testing.T) {
	library{
		script: "masks.js",
		rounds: []round{
			{`phone: "2025550143", amount: "1234.5", card: "4242424242424242", day: "31012030"`, `{"phone": "2025550143", "amount": 1234.5, "card": "4242424242424242", "day": "31/01/2030"}`},
			{`phone: "(303) 555-0100", amount: "7", card: "5555 5555 5555 4444", day: "01/12/2031"`, `{"phone": "3035550100", "amount": 7, "card": "5555555555554444", "day": "01/12/2031"}`},
		},
		wrong: func(f fixture) {
			f.loses("phone", `text: "call me"`)
			f.loses("phone", `text: "20255501439999"`)
			f.loses("card", `text: "4242"`)
			f.loses("amount", `text: 1.239`)
		},
	}.test(t)
}
