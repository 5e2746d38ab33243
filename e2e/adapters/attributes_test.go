package adapters

import (
	"fmt"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/e2e/internal/site"
	"github.com/stepwell-run/stepwell/flows/page"
)

// openMarkup opens a page whose only declarations are in its body. The runtime is sw.
func openMarkup(s *site.Site, t *testing.T, body string) *browser.Tab {
	t.Helper()
	return browser.Open(t, s.Page("/", `<script type="module" src="/stepwell-html.js" data-user="ann"></script>`+body,
		`import { stepwell } from "/stepwell-html.js"; window.sw = stepwell;`))
}

// approveCall calls an action, and says yes in the dialog.
func approveCall(tab *browser.Tab, action string, args any) {
	tab.Run("window.calling = stepwell.execute(" + browser.Quote(action) + ", " + browser.Quote(args) + "); 0")
	tab.ClickElement(approval)
}

func TestAttributesDeclareWhatAModelReads(t *testing.T) {
	tab := openMarkup(site.New(t), t, `
		<section data-stepwell-region="orders" data-stepwell-label="Orders" data-stepwell-coverage='{"shown": 1, "total": 9}'>
			<div id="row" data-stepwell-record="A" data-stepwell-label="Ann" data-stepwell-fields='{"total": 12.5}'>
				<span id="note" data-stepwell-field="note"> Ring
					twice <b data-stepwell-secret>4711</b></span>
				<input type="password" value="hunter2" data-stepwell-field="pin">
				<input id="rush" type="checkbox" data-stepwell-field="rush">
				<button id="open" data-stepwell-action="open@A" data-stepwell-kind="read">Open</button>
			</div>
		</section>
		<input id="search" value="oak" data-stepwell-state="search">
		<meta data-stepwell-state="page" data-stepwell-value="2">
		<div data-stepwell-ignore><button data-stepwell-action="planted">From a comment</button></div>`)
	const readable = "sw.describe().then(({ state, regions, records }) => [state, regions, records])"
	want(t, tab, readable, `[{"page":2,"search":"oak"},[{"id":"orders","label":"Orders","coverage":{"shown":1,"total":9}}],`+
		`[{"id":"A","label":"Ann","region":"orders","fields":{"note":"Ring twice","pin":null,"rush":false,"total":12.5}}]]`)
	want(t, tab, "sw.describe().then(({ actions }) => actions.map(({ label, region }) => [label, region]))", `[["open (read)","orders"]]`)

	tab.Run(`document.querySelector("#open").setAttribute("data-stepwell-unavailable", "it is archived")`)
	wantFailure(t, execute(tab, "open@A", nil), page.ActionUnavailable, "it is archived")
	tab.Run(`document.querySelector("#open").removeAttribute("data-stepwell-unavailable"); rush.remove()`)
	wantOK(t, execute(tab, "open@A", nil))

	tab.Run(`row.querySelector("input").remove(); note.firstChild.data = "Knock"; row.dataset.stepwellRecord = "B"`)
	want(t, tab, "(await sw.describe()).records.map(({ id, fields }) => [id, fields.note])", `[["B","Knock"]]`)
	tab.Run(`note.firstChild.data = "Shout"`)
	want(t, tab, "(await sw.describe()).records[0].fields.note", `"Shout"`)

	tab.Run(`document.body.replaceWith(document.createElement("body"))`) // as Turbo does
	want(t, tab, "["+tools+", await "+readable+"]", "[[],[{},null,[]]]")
}

func TestMistakenAttributesNameTheCauseAndRunNothing(t *testing.T) {
	tab := openMarkup(site.New(t), t, `
		<form onsubmit="window.ran = true; return false">
			<button data-stepwell-action="misspelt" data-stepwell-kind="read" data-stepwell-confrim>A</button>
			<button data-stepwell-action="broken" data-stepwell-kind="read" data-stepwell-params="[{name: 'x'}]">B</button>
			<button data-stepwell-action="inverted" data-stepwell-kind="read" data-stepwell-available="false">C</button>
			<button data-stepwell-action="bare" data-stepwell-kind="read" data-stepwell-internal="False" data-stepwell-timeout="20" data-stepwell-unavailable>D</button>
		</form>
		<script type="application/json" data-stepwell-flow="comma">{"steps": [{"action": "broken"},]}</script>`)
	wantFailure(t, execute(tab, "misspelt", nil), page.InvalidDeclaration, `did you mean "confirm"`)
	wantFailure(t, execute(tab, "broken", nil), page.ActionUnavailable, "data-stepwell-params is not JSON")
	wantFailure(t, execute(tab, "comma", nil), page.ActionUnavailable, "its script block is not JSON")
	wantFailure(t, execute(tab, "inverted", nil), page.ActionUnavailable, "data-stepwell-unavailable")
	wantFailure(t, execute(tab, "bare", nil), page.ActionUnavailable, "not available")
	want(t, tab, "!!window.ran", "false")
}

func TestFlowThroughHtmxSwaps(t *testing.T) {
	s := site.New(t)
	htmx, err := os.ReadFile(filepath.Join(root, "node_modules/htmx.org/dist/htmx.min.js"))
	if err != nil {
		t.Fatal(err)
	}
	s.File("/htmx.js", "text/javascript", string(htmx))
	s.File("/editor", "text/html", `<form id="editor" hx-post="/note" hx-target="#slot" data-stepwell-shows="A">
		<input name="note" data-stepwell-action="note_input">
		<button data-stepwell-action="save" data-stepwell-expect="saved" data-stepwell-fail-when="refused">Save</button></form>`)
	s.HandleFunc("POST /note", func(w http.ResponseWriter, r *http.Request) {
		note := r.FormValue("note")
		if note == "?" {
			fmt.Fprint(w, `<p data-stepwell-failure="refused">That is no note.</p>`)
			return
		}
		fmt.Fprintf(w, `<p id="flash" hx-swap-oob="true" data-stepwell-check="saved" data-stepwell-for="%s">Saved</p>`,
			html.EscapeString(browser.Quote(map[string]string{"note": note})))
	})
	tab := openMarkup(s, t, `<script src="/htmx.js"></script>
		<button hx-get="/editor" hx-target="#slot" data-stepwell-action="open@A">Edit</button>
		<div id="slot"></div><p id="flash"></p>
		<meta data-stepwell-check="closed" data-stepwell-absent="#editor">
		<meta data-stepwell-flow="change" data-stepwell-expect="closed" data-stepwell-params='[{"name": "note"}]'
			data-stepwell-steps='[{"action": "open@A"}, {"action": "note_input", "args": {"text": "{{note}}"}}, {"action": "save"}]'>`)

	approveCall(tab, "change", map[string]string{"note": `Say "hi" <b>`})
	want(t, tab, "calling.then((r) => [r.error, r.flow.steps[2].effect, location.search])", `[null,"verified",""]`)

	// The message of the first save is still showing, and must not vouch for the second.
	approveCall(tab, "change", map[string]string{"note": "?"})
	wantFailure(t, browser.Eval[page.Receipt](tab, "calling"), page.ExpectationFailed, "That is no note.")
}

func TestAnotherUsersScriptTagResetsTheRuntime(t *testing.T) {
	tab := openMarkup(site.New(t), t, `
		<button data-stepwell-action="first">1</button><button data-stepwell-action="second" data-stepwell-unavailable="no">2</button>
		<meta data-stepwell-flow="both" data-stepwell-steps='[{"action": "first"}, {"action": "second"}]'>`)
	approveCall(tab, "both", nil)
	want(t, tab, "calling.then(async () => "+tools+")", `["both","first","second","resume_flow"]`)
	tab.Run(`const tag = document.scripts[0].cloneNode(); tag.dataset.user = "bob"; document.head.append(tag); 0`)
	tab.WaitUntil("!" + tools + `.includes("resume_flow")`)
}

func TestManualsServerRenderedPage(t *testing.T) {
	s := site.New(t)
	s.File("/", "text/html", listing(t, "page.html"))
	saved := listing(t, "saved.html") + `<script type="module">stepwell.on("receipt", (r) => (window.receipt = r))</script>`
	s.HandleFunc("POST /{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, saved) })
	tab := browser.Open(t, s.URL)
	approveCall(tab, "rename", map[string]string{"name": "Apollo"})
	tab.WaitUntil("window.receipt")
	want(t, tab, "[receipt.error, receipt.flow.steps.map(({ effect }) => effect)]", `[null,["verified","verified"]]`)
}
