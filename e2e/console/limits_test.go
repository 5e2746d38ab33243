package console

import (
	"fmt"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/server"
	"github.com/stepwell-run/stepwell/internal/limittest"
)

func TestTheEditorUndoesOnlySoManySteps(t *testing.T) {
	t.Parallel()
	s := server.Start(t)
	createFlow(s, "pair", twoNodes)
	d := editFlow(t, s, "editor", "pair")
	const limit = "Console: Steps of undo in the editor"
	edits, undone := limittest.Number(t, limit)+1, 0
	d.selectNode("a")
	// Typing in one field is one step, so two fields take turns. The edits queue up, and none is drawn before the last.
	d.Run(fmt.Sprintf(`window.fields = ["description", "value"].map((name) => () => document.querySelector("[name='definition.nodes[0]." + name + "']"));
		for (let i = 1; i <= %d; i++) Object.assign(fields[i %% 2](), { value: -i }).dispatchEvent(new Event("input", { bubbles: true }));`, edits))
	limittest.Keeps(t, limit, func(n int) int {
		d.Run(fmt.Sprintf(`for (let i = %d; i < %d; i++) document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "z", ctrlKey: true, bubbles: true }))`, undone, n))
		undone = n
		return edits - browser.Eval[int](d.settled().Tab, `Math.max(0, ...fields.map((field) => -field().value))`)
	})
	d.press("Save")
}

func TestLargeGraphsAreLaidOutInPlainRows(t *testing.T) {
	t.Parallel()
	s := server.Start(t)
	tab := browser.Open(t, s.URL+"/flows")
	tab.Type("[name=token]", s.NewToken("viewer")+"\r")
	tab.WaitText("Flows")
	// show draws a first node that leads to each of the others, of which the first few form a chain.
	// A proper layout puts that node above the middle of the others, and a plain one at the left.
	show := func(others, chained int) error {
		name, edges := fmt.Sprint("f", others, "-", chained), limittest.List(others, `{"from":"a","to":"n#"}`)
		for i := 1; i < chained; i++ {
			edges += fmt.Sprintf(`,{"from":"n%d","to":"n%d"}`, i-1, i)
		}
		createFlow(s, name, `{"flowKind":"workflow","entry":"a","edges":[`+edges+`],
			"nodes":[{"id":"a","type":"transform","value":1},`+limittest.List(others, `{"id":"n#","type":"transform","value":1}`)+`]}`)
		tab.Navigate(s.URL + "/flows/" + name)
		tab.WaitUntil(fmt.Sprintf(`document.querySelectorAll("flow-picture .box").length === %d`, others+1))
		return limittest.ErrorIf(browser.Eval[bool](tab, `((lefts) => lefts[0] === Math.min(...lefts))(
			[...document.querySelectorAll("flow-picture .box")].map((box) => box.getBoundingClientRect().left))`), "plain rows")
	}
	limittest.Refuses(t, "Console: Nodes of a graph that is laid out to avoid crossings", "plain", func(n int) error { return show(n-1, 0) })
	limittest.Refuses(t, "Console: Rows that its edges span", "plain", func(n int) error {
		const chained = 60 // their edges from the first node span 1, 2 and so on, and those between them 1 each
		return show(chained+n-chained*(chained+1)/2-(chained-1), chained)
	})
}
