package controls

import (
	"net/http"
	"testing"
	"time"

	"github.com/stepwell-run/stepwell/flows/page"
)

// recordClicks declares every element that has an id, and counts its clicks in app.
const recordClicks = `
window.count = (element, id = element.id) => {
	declare(id, { element, timeout: 200 });
	element.addEventListener("click", () => { app[id] = (app[id] ?? 0) + 1; });
};
for (const element of document.querySelectorAll("[id]")) count(element);
`

func (f fixture) clicks(action string) {
	f.t.Helper()
	f.Run("delete app." + action)
	f.succeeds(action, "")
	f.has("app."+action, 1)
}

func (f fixture) cannotReach(action, why string) {
	f.t.Helper()
	f.Run("delete app." + action)
	f.fails(action, "", page.ActionUnavailable, page.NoEffect, why)
	f.has("app."+action, nil)
}

func TestActionThatRemovesItself(t *testing.T) {
	t.Parallel()
	f := open(t, `<button id="dismiss">Dismiss</button><input id="once">`, `
		const button = declare("dismiss", { expect: { check: () => !$("#dismiss") }, result: () => "dismissed" });
		$("#dismiss").onclick = ({ target }) => { target.remove(); button.dispose(); };
		const handler = sw.action({ id: "leave", desc: "Leave", async run() { handler.dispose(); await null; return { left: true }; } });
		const field = declare("once");
		$("#once").onchange = ({ target }) => { app.once = target.value; target.remove(); field.dispose(); };`)

	same(t, "data", string(f.succeeds("dismiss", "").Data), `"dismissed"`)
	same(t, "data", string(f.succeeds("leave", "").Data), `{"left":true}`)
	same(t, "the effect with nothing to read back", f.succeeds("once", `text: "x"`).Effect, page.Dispatched)
	f.has("app.once", "x")
	f.fails("leave", "", page.ActionNotFound, page.NoEffect, "")
}

func TestCovers(t *testing.T) {
	t.Parallel()
	f := open(t, `
		<button id="under" style="position: fixed; bottom: 10px">Pay</button>
		<aside class="cookies" style="position: fixed; inset: auto 0 0; height: 80px"><p style="height: 100%; margin: 0">We use cookies</p></aside>
		<button id="parent"><span style="position: relative; display: block">Child</span></button>
		<button id="helped" style="position: fixed; top: 0; right: 0">Under our panel</button>
		<div data-stepwell-ui="panel" style="position: fixed; top: 0; right: 0"><p style="width: 300px; height: 90px; margin: 0"></p></div>
		<button id="numb" style="pointer-events: none">Numb</button>
		<div inert><button id="frozen">Inert</button></div>
		<table><tr id="row"><td style="padding: 0"><button id="remove">Delete</button></table>
		<div id="card" style="display: inline-block">. <button id="inner">Delete</button> .</div>
		<dialog><h2>Are you sure?</h2><button id="yes">Yes</button></dialog>`, recordClicks+`
		declare("escape", { element: $("#yes"), primitive: "press" });`)

	f.cannotReach("under", `covered by <aside.cookies> "We use cookies"`)
	f.clicks("parent")
	f.clicks("helped")
	f.cannotReach("numb", "disabled")
	f.cannotReach("frozen", "disabled")
	f.clicks("row")
	f.clicks("card")
	f.has("[app.remove, app.inner]", []any{nil, nil})

	f.cannotReach("yes", "hidden")
	f.Run(`$("dialog").showModal()`)
	f.cannotReach("parent", `covered by <dialog> "Are you sure?"`)
	f.clicks("yes")
	f.succeeds("escape", `key: "Escape"`)
	f.clicks("parent")

	f.Run(`declare("under"); setTimeout(() => $("aside").remove(), 100)`)
	f.clicks("under")
}

func TestScrollingToATarget(t *testing.T) {
	t.Parallel()
	f := open(t, `<style>html { scroll-behavior: smooth } hr { height: 3000px }</style>
		<header style="position: sticky; top: 0; height: 120px; background: white">Header</header>
		<button id="first">First</button><hr>
		<section style="height: 200px; width: 300px; overflow: auto">
			<h2 style="position: sticky; top: 0; height: 130px; margin: 0; background: white">Tall header</h2>
			<hr><button id="nested">Nested</button><hr>
			<div style="width: 4000px; text-align: right"><button id="wide">Wide</button></div>
		</section><hr>
		<span id="boxless" style="display: contents"><button>No box</button></span>
		<button id="lost" style="position: fixed; left: -500px">Lost</button>`, recordClicks)

	for _, action := range []string{"nested", "wide", "boxless", "first"} {
		f.clicks(action)
	}
	f.Run(`scrollTo({ top: 100, behavior: "instant" })`)
	f.clicks("first")
	f.cannotReach("lost", "the edge of the window")
}

func TestVirtualisedList(t *testing.T) {
	t.Parallel()
	f := open(t, `<div id="list"><div style="position: relative; height: 200px; overflow: auto"></div></div>`, `
		const view = $("#list div");
		let rows = [];
		function draw() {
			for (const row of rows) row.dispose();
			view.innerHTML = '<div style="height: 200000px"></div>';
			rows = Array.from({ length: 10 }, (_, i) => {
				const n = Math.floor(view.scrollTop / 20) + i;
				const element = view.appendChild(document.createElement("div"));
				Object.assign(element, { textContent: n, style: "position: absolute; top: " + n * 20 + "px", onclick() { app.opened = n; } });
				return sw.action({ id: "open@" + n, desc: "Open", element });
			});
		}
		draw();
		view.onscroll = () => requestAnimationFrame(draw);
		declare("list", { primitive: "scroll" });
		sw.action({ id: "reveal", desc: "Reveal", params: [{ name: "n", type: "integer" }], run: ({ n }) => view.scrollTo(0, n * 20) });
		sw.flow({ id: "open_any", desc: "Open", params: [{ name: "n", type: "integer" }],
			steps: [{ action: "reveal", args: { n: "{{n}}" } }, { action: "open@{{n}}" }] });`)

	f.fails("open@15", "", page.ActionNotFound, page.NoEffect, "not loaded")
	f.succeeds("list", `to: "down"`)
	f.succeeds("open@15", "")
	f.has("app.opened", 15)
	f.succeeds("open_any", "n: 7654")
	f.has("app.opened", 7654)
	f.succeeds("list", `to: "bottom"`)
	f.succeeds("open@9999", "")
	f.has("app.opened", 9999)
}

func TestShadowRoots(t *testing.T) {
	t.Parallel()
	f := open(t, `<hr style="height: 3000px"><x-card>Slotted text</x-card>`, recordClicks+`
		const outer = $("x-card").attachShadow({ mode: "open" });
		outer.innerHTML = '<button id="slotted"><slot></slot></button><x-field></x-field><p role="alert"></p>';
		const inner = outer.querySelector("x-field").attachShadow({ mode: "open" });
		inner.innerHTML = "<input>";
		inner.firstChild.onchange = ({ target }) => { app.deep = outer.lastChild.textContent = target.value; };
		count(outer.firstChild);
		declare("deep", { element: $("x-card") });`)

	f.clicks("slotted")
	same(t, "alerts", f.sets("deep", `text: "found"`, "found").Changed.Page.Alerts, list{"found"})
	f.Run(`document.body.insertAdjacentHTML("beforeend", '<div id="veil" style="position: fixed; inset: 0"></div>')`)
	f.cannotReach("slotted", "covered by <div#veil>")
}

func TestFrames(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.HandleFunc("POST /save", func(http.ResponseWriter, *http.Request) { time.Sleep(150 * time.Millisecond) })
	s.Page("/inner", `<hr style="height: 900px"><input><button>Save</button><a href="#">Draw</a><p role="status"></p>`, `
		const [input, button, link, status] = document.querySelectorAll("input, button, a, p");
		input.oninput = (event) => { top.app.note = event instanceof InputEvent && input.value; };
		button.onclick = async () => { await fetch("/save", { method: "POST" }); status.textContent = "Saved " + input.value; };
		link.onclick = () => requestAnimationFrame(() => requestAnimationFrame(() => { top.app.drawn = true; }));`)
	f := load(t, s, `<hr style="height: 3000px"><iframe src="/inner" style="border: 30px solid; padding: 30px"></iframe>`, `
		for (const [id, selector] of Object.entries({ note: "input", save: "button", draw: "a" }))
			declare(id, { element: () => $("iframe").contentDocument.querySelector(selector) });`)

	for range 2 {
		f.sets("note", `text: "framed"`, "framed")
		same(t, "alerts", f.succeeds("save", "").Changed.Page.Alerts, list{"Saved framed"})
		f.has(`sw.execute("draw").then(() => app.drawn)`, true)
		f.Run(`app = {}; new Promise((loaded) => { $("iframe").onload = loaded; $("iframe").contentWindow.location.reload(); })`)
	}
	f.Run(`declare("save", { element: $("iframe").contentDocument.querySelector("button"), timeout: 100 })`)
	f.Run(`document.body.insertAdjacentHTML("beforeend", '<div id="veil" style="position: fixed; inset: 0"></div>')`)
	f.cannotReach("save", "covered by <div#veil>")
	f.Run(`$("iframe").style.visibility = "hidden"`)
	f.cannotReach("save", "hidden")
}
