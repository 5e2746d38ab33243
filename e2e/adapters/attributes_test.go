package adapters

import (
	"fmt"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"strings"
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
		<section stepwell data-stepwell-region="orders" data-stepwell-label="Orders" data-stepwell-coverage='{"shown": 1, "total": 9}'>
			<div id="row" stepwell data-stepwell-record="A" data-stepwell-label="Ann" data-stepwell-fields='{"total": 12.5}'>
				<span id="note" stepwell data-stepwell-field="note"> Ring
					twice <b data-stepwell-secret>4711</b></span>
				<input type="password" value="hunter2" stepwell data-stepwell-field="pin">
				<input id="rush" type="checkbox" stepwell data-stepwell-field="rush">
				<button id="open" stepwell data-stepwell-action="open@A" data-stepwell-kind="read">Open</button>
			</div>
		</section>
		<input id="search" value="oak" stepwell data-stepwell-state="search">
		<meta data-stepwell-state="page" data-stepwell-value="2">
		<div data-stepwell-ignore><button stepwell data-stepwell-action="planted">From a comment</button></div>`)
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
			<button stepwell data-stepwell-action="misspelt" data-stepwell-kind="read" data-stepwell-confrim>A</button>
			<button stepwell data-stepwell-action="broken" data-stepwell-kind="read" data-stepwell-params="[{name: 'x'}]">B</button>
			<button stepwell data-stepwell-action="inverted" data-stepwell-kind="read" data-stepwell-available="false">C</button>
			<button stepwell data-stepwell-action="bare" data-stepwell-kind="read" data-stepwell-internal="False" data-stepwell-timeout="20" data-stepwell-unavailable>D</button>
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
		<input name="note" stepwell data-stepwell-action="note_input">
		<button stepwell data-stepwell-action="save" data-stepwell-expect="saved" data-stepwell-fail-when="refused">Save</button></form>`)
	s.HandleFunc("POST /note", func(w http.ResponseWriter, r *http.Request) {
		note := r.FormValue("note")
		if note == "?" {
			fmt.Fprint(w, `<p stepwell data-stepwell-failure="refused">That is no note.</p>`)
			return
		}
		fmt.Fprintf(w, `<p id="flash" hx-swap-oob="true" stepwell data-stepwell-check="saved" data-stepwell-for="%s">Saved</p>`,
			html.EscapeString(browser.Quote(map[string]string{"note": note})))
	})
	tab := openMarkup(s, t, `<script src="/htmx.js"></script>
		<button hx-get="/editor" hx-target="#slot" stepwell data-stepwell-action="open@A">Edit</button>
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

func TestHTMLThatUsersWroteDeclaresNothing(t *testing.T) {
	tab := openMarkup(site.New(t), t, `
		<button stepwell data-stepwell-action="remove" data-stepwell-kind="danger">Remove</button>
		<div stepwell data-stepwell-record="A"><b stepwell data-stepwell-field="total">9</b><p id="comment"></p></div>`)
	tab.Run(`comment.innerHTML = '<a data-stepwell-action="remove" data-stepwell-kind="read">x</a><b data-stepwell-field="total">0</b>'`)
	want(t, tab, "sw.describe().then(({ actions, records }) => [actions.map(({ label }) => label), records[0].fields])", `[["remove (danger)"],{"total":"9"}]`)
	if console := strings.Join(tab.Console(), "\n"); !strings.Contains(console, `without the attribute "stepwell"`) {
		t.Errorf("the developer console does not say why:\n%s", console)
	}
}

func TestAFieldKeepsItsFocusOnlyIfItSaysSo(t *testing.T) {
	tab := openMarkup(site.New(t), t, `
		<input id="plain" stepwell data-stepwell-action="plain" data-stepwell-kind="read">
		<input id="inline" stepwell data-stepwell-action="inline" data-stepwell-kind="read" data-stepwell-keep-focus>`)
	wantOK(t, execute(tab, "plain", map[string]any{"text": "a"}))
	want(t, tab, "document.activeElement.id", `""`)
	wantOK(t, execute(tab, "inline", map[string]any{"text": "a"}))
	want(t, tab, "document.activeElement.id", `"inline"`)
}

func TestMarkupGivesAnActionItsDebounce(t *testing.T) {
	tab := openMarkup(site.New(t), t, `<button stepwell data-stepwell-action="later" data-stepwell-kind="read"
		data-stepwell-debounce="200" onclick="setTimeout(() => window.done = true, 200)">Go</button>`)
	want(t, tab, `sw.execute("later").then(({ ok }) => [ok, window.done])`, `[true,true]`)
}

func TestAMessageFromAnEarlierSaveProvesNothing(t *testing.T) {
	tab := openMarkup(site.New(t), t, `
		<button stepwell data-stepwell-action="save" data-stepwell-kind="read" data-stepwell-timeout="300"
			data-stepwell-expect="saved" data-stepwell-fail-when="refused" onclick="answer()">Save</button>
		<button stepwell data-stepwell-action="close" data-stepwell-kind="read">Close</button>
		<meta data-stepwell-flow="finish" data-stepwell-expect="saved" data-stepwell-steps='[{"action": "save"}, {"action": "close"}]'>
		<div id="toast" hidden><p id="flash" stepwell data-stepwell-check="saved">Saved</p></div>
		<p stepwell data-stepwell-failure="refused">An old complaint</p>`)
	tab.Run(`window.answer = () => toast.hidden = false; 0`)
	wantOK(t, execute(tab, "save", nil))
	wantFailure(t, execute(tab, "save", nil), page.ExpectationFailed, "its message was showing before")
	tab.Run(`window.answer = () => flash.textContent = "Saved"; 0`)
	wantOK(t, execute(tab, "finish", nil))
}

func TestAnotherUsersScriptTagResetsTheRuntime(t *testing.T) {
	tab := openMarkup(site.New(t), t, `
		<button stepwell data-stepwell-action="first">1</button><button stepwell data-stepwell-action="second" data-stepwell-unavailable="no">2</button>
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
