package controls

import (
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/stepwell-run/stepwell/flows/page"
)

// recordChanges declares every element that has an id, and keeps its value in app at each change event.
const recordChanges = `
for (const { id } of document.querySelectorAll("[id]")) declare(id, { timeout: 5000 });
addEventListener("change", ({ target }) => {
	app[target.closest("[id]").id] = target.multiple ? [...target.selectedOptions].map((o) => o.value)
		: target.type === "checkbox" ? target.checked : target.value;
});`

func TestNativeFields(t *testing.T) {
	t.Parallel()
	f := open(t, `
		<input id="day" type="date"> <input id="at" type="datetime-local"> <input id="count" type="number">
		<input id="level" type="range" min="10" max="50" step="5"> <input id="colour" type="color">
		<input id="short" maxlength="3"> <textarea id="story"></textarea> <input id="upload" type="file">
		<input id="email" type="email"> <div id="two"><input><input></div>`,
		recordChanges+`declare("pair", { element: $("#two"), primitive: "type" });`)

	f.sets("day", `text: "2030-02-28"`, "2030-02-28")
	f.refuses("day", `text: "2030-02-30"`, "like 2030-12-31")
	f.refuses("day", `text: "28/02/2030"`, "like 2030-12-31")
	f.sets("day", `text: ""`, "")
	f.sets("at", `text: "2030-02-28T09:30"`, "2030-02-28T09:30")
	f.sets("count", `text: -12.5`, "-12.5")
	f.refuses("count", `text: "1,200"`, "must be a number")
	f.sets("level", `text: 45`, "45")
	f.refuses("level", `text: 44`, "from 10 to 50, in steps of 5")
	f.refuses("level", `text: 55`, "from 10 to 50")
	f.sets("colour", `text: "#aabbcc"`, "#aabbcc")
	f.refuses("colour", `text: "reddish"`, "like #1a2b3c")
	f.refuses("short", `text: "four"`, "the field takes 3")
	f.sets("email", `text: "ada@example.com"`, "ada@example.com")
	f.refuses("email", `text: "a\nb"`, "several lines")
	f.sets("story", `text: "\n<b>One</b>\n\n🙂 two"`, "\n<b>One</b>\n\n🙂 two")
	f.refuses("upload", "", "handoff")
	f.refuses("pair", `text: "x"`, "holds no single one")
}

func TestFieldsWithTheirOwnIdeas(t *testing.T) {
	t.Parallel()
	f := open(t, `<input id="keys"><input id="single"><input id="keyup"><input id="left"><input id="shout">
		<input id="cut"><input id="deaf" value="old"><input id="late"><form><input id="inline"></form>`, `
		for (const { id } of document.querySelectorAll("[id]")) declare(id, { keepFocus: id === "inline" });
		// Builds its value from keys, and never looks at what the field holds.
		app.keys = "99";
		$("#keys").value = "9-9";
		$("#keys").onkeydown = (event) => {
			event.preventDefault();
			if (event.key === "Backspace") app.keys = app.keys.slice(0, -1);
			else if (/^\d$/.test(event.key)) app.keys += event.key;
			event.target.value = [...app.keys].join("-");
		};
		$("#single").onbeforeinput = (event) => { if ([...event.data ?? ""].length > 1) event.preventDefault(); };
		$("#single").oninput = ({ target }) => { app.single = target.value; };
		$("#keyup").onkeyup = ({ target }) => { app.keyup = target.value; };
		$("#left").onblur = ({ target }) => { app.left = target.value = Math.min(target.value, 10).toFixed(2); };
		$("#shout").oninput = ({ target }) => { app.shout = target.value = target.value.toUpperCase(); };
		$("#cut").oninput = ({ target }) => { target.value = target.value.slice(0, 4); };
		$("#deaf").oninput = ({ target }) => { target.value = "old"; };
		$("#late").oninput = ({ target }) => {
			app.late = target.value;
			target.value = "";
			setTimeout(() => { target.value = app.late; }, 50);
		};
		$("#inline").onblur = ({ target }) => { target.value = "cancelled"; };
		$("form").onsubmit = (event) => { event.preventDefault(); app.submitted = $("#inline").value; };
		declare("enter", { element: $("#inline"), primitive: "press" });`)

	f.sets("keys", `text: "1234"`, "1234")
	f.sets("single", `text: "a 🙂 b"`, "a 🙂 b")
	f.sets("keyup", `text: "heard"`, "heard")
	f.sets("left", `text: 7`, "7.00")
	f.loses("left", `text: 70`)
	if notes := f.sets("shout", `text: "quiet"`, "QUIET").Notes; !strings.Contains(strings.Join(notes, ""), `"QUIET"`) {
		t.Errorf("the respelling is not reported: %q", notes)
	}
	f.loses("cut", `text: "too long"`)
	f.loses("deaf", `text: "new"`)
	f.sets("late", `text: "in time"`, "in time")
	f.succeeds("inline", `text: "kept"`)
	f.succeeds("enter", `key: "Enter"`)
	f.has("app.submitted", "kept")
}

func TestEventsComeInAPersonsOrder(t *testing.T) {
	t.Parallel()
	f := open(t, `<input id="field"><button id="button"><b>Go</b></button><div id="menu"><p id="item">Menu</p></div>`, `
		window.heard = [];
		for (const type of "pointerdown mousedown focus pointerup mouseup click keydown keypress beforeinput input keyup change blur".split(" "))
			addEventListener(type, ({ target }) => target.id && heard.push(type), true);
		for (const type of ["mouseenter", "mouseleave"]) $("#menu").addEventListener(type, () => { app.menu = type; });
		$("#field").onkeydown = (event) => { if (event.ctrlKey) app.chord = event.key; };
		declare("field");
		declare("button");
		declare("item", { primitive: "hover" });
		declare("key", { element: $("#field"), primitive: "press" });`)

	f.succeeds("field", `text: "ab"`)
	f.has("heard.splice(0)", strings.Fields("focus keydown keypress beforeinput input keyup change blur"))
	f.succeeds("item", "")
	f.has("app.menu", "mouseenter")
	f.succeeds("button", "")
	f.has("heard.splice(0)", strings.Fields("pointerdown mousedown pointerup mouseup click"))
	f.has("app.menu", "mouseleave")
	for _, key := range []string{"End", "Backspace", "C", "Control+s", "Tab"} {
		f.succeeds("key", `key: "`+key+`"`)
	}
	f.has(`[$("#field").value, app.chord, document.activeElement.id]`, list{"aC", "s", "button"})
}

func TestChecks(t *testing.T) {
	t.Parallel()
	f := open(t, `
		<input id="gone" type="checkbox" hidden><label for="gone">Hidden input</label>
		<label><input id="clipped" type="checkbox" style="position: absolute; width: 1px; height: 1px; clip-path: inset(50%)">
			<a href="/terms">The terms</a></label>
		<span id="wrapped"><input type="checkbox" style="opacity: 0; width: 0; height: 0">Wrapped</span>
		<input id="unseen" type="checkbox" hidden> <input id="stuck" type="checkbox"> <input id="radio" type="radio" value="a">
		<div id="toggle"><button role="switch" aria-checked="mixed">Switch</button><input type="checkbox" aria-hidden="true"></div>
		<div id="mute">Tells nothing</div>`,
		recordChanges+`
		declare("unseen", { timeout: 50 });
		declare("mute", { primitive: "check" });
		$("#stuck").onclick = (event) => event.preventDefault();
		$("#toggle button").onclick = ({ target }) => { app.toggle = target.ariaChecked = String(target.ariaChecked !== "true"); };`)

	for _, action := range []string{"gone", "clipped", "wrapped"} {
		f.sets(action, "checked: true", true)
		f.sets(action, "checked: true", true)
		f.sets(action, "checked: false", false)
	}
	f.sets("toggle", "checked: false", "false")
	f.sets("toggle", "checked: true", "true")
	f.sets("radio", "checked: true", "a")
	f.refuses("radio", "checked: false", "checking another")
	f.refuses("mute", "checked: false", "aria-checked")
	f.loses("stuck", "checked: true")
	f.fails("unseen", "checked: true", page.ActionUnavailable, page.NoEffect, "hidden")
}

func TestFieldsCommitInAHiddenTab(t *testing.T) {
	t.Parallel()
	f := open(t, `<input id="left"><div id="rich" contenteditable>Old</div>`+pickersHTML, source(t, "pickers.js")+`
		declare("left");
		declare("rich");
		app.blurs = 0;
		$("#left").onblur = ({ target }) => { app.left = target.value; app.blurs++; };
		$("#rich").onblur = ({ target }) => { app.rich = target.textContent; };`)
	f.hide()

	f.sets("left", `text: "unseen"`, "unseen")
	f.has("app.blurs", 1)
	f.sets("rich", `text: "New"`, "New")
	f.sets("fruit", `value: "Plum"`, "Plum")
	f.sets("row", `value: "Row 700"`, "Row 700")
}

// hide minimises the tab's window.
func (f fixture) hide() {
	f.t.Helper()
	window, err := chromedp.Call(f.Context, cdpbrowser.GetWindowForTarget, cdpbrowser.GetWindowForTargetParams{})
	if err == nil {
		minimised := &cdpbrowser.Bounds{WindowState: cdpbrowser.WindowStateMinimized}
		_, err = chromedp.Call(f.Context, cdpbrowser.SetWindowBounds, cdpbrowser.SetWindowBoundsParams{WindowID: window.WindowID, Bounds: minimised})
	}
	if err != nil {
		f.t.Fatal(err)
	}
	f.WaitUntil("document.hidden")
}
