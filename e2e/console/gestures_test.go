package console

import (
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
)

// designer works the editor, and waits after each gesture until the server's answer shows.
type designer struct {
	*browser.Tab
	t *testing.T
}

func design(t *testing.T, tab *browser.Tab, name, kind string) designer {
	t.Helper()
	press(t, tab, "Flows")
	press(t, tab, "New flow")
	fill(t, tab, "name", name)
	tab.Click("[name=kind][value=" + kind + "]")
	press(t, tab, "Continue")
	return designer{tab, t}.settled()
}

func (d designer) settled() designer {
	d.t.Helper()
	d.WaitUntil(`document.readyState === "complete" && document.getElementById("editor-frame").ariaBusy !== "true"`)
	return d
}

func (d designer) press(text string) {
	d.t.Helper()
	press(d.t, d.Tab, text)
	d.settled()
}

// fill and choose take a path inside the definition.
func (d designer) fill(path, text string) {
	d.t.Helper()
	fill(d.t, d.Tab, "definition."+path, text)
}

func (d designer) choose(path, label string) {
	d.t.Helper()
	choose(d.t, d.Tab, "definition."+path, label)
	d.settled()
}

func node(id string) string { return `document.querySelector(".node[data-node=` + id + `]")` }

func (d designer) selectNode(id string) {
	d.t.Helper()
	d.middleOf(node(id))
	d.ClickElement(node(id))
	d.WaitUntil(`document.querySelector("#form-pane [name$='].id']").value === ` + browser.Quote(id))
	d.settled()
}

// middleOf waits until an element holds still.
func (d designer) middleOf(element string) [2]float64 {
	d.t.Helper()
	d.WaitUntil(`await (async (place) => place() === await new Promise((done) => setTimeout(() => done(place()), 80)))(
		() => JSON.stringify(` + element + `.getBoundingClientRect()))`)
	return browser.Eval[[2]float64](d.Tab, `((box) => [box.x + box.width / 2, box.y + box.height / 2])(`+element+`.getBoundingClientRect())`)
}

func (d designer) drag(from, to [2]float64) {
	d.t.Helper()
	for i, event := range []input.DispatchMouseEventType{input.DispatchMouseEventTypeMousePressed, input.DispatchMouseEventTypeMouseMoved,
		input.DispatchMouseEventTypeMouseMoved, input.DispatchMouseEventTypeMouseReleased} {
		share := min(float64(i)/2, 1)
		params := input.DispatchMouseEventParams{
			Type: event, X: from[0] + share*(to[0]-from[0]), Y: from[1] + share*(to[1]-from[1]), Button: input.MouseButtonLeft, Buttons: 1, ClickCount: 1,
		}
		if _, err := chromedp.Call(d.Context, input.DispatchMouseEvent, params); err != nil {
			d.t.Fatal(err)
		}
	}
	d.settled()
}

const yamlText = `document.querySelector("yaml-view").shadowRoot.querySelector(".cm-content")`

func (d designer) keys(text string) {
	d.t.Helper()
	if _, err := chromedp.Run(d.Context, chromedp.KeyEvent(text)); err != nil {
		d.t.Fatal(err)
	}
	d.settled()
}
