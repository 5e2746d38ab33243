package controls

import (
	"strings"
	"testing"

	"github.com/stepwell-run/stepwell/e2e/internal/browser"
	"github.com/stepwell-run/stepwell/flows/page"
)

func TestAlerts(t *testing.T) {
	t.Parallel()
	f := open(t, `<p role="alert">From before</p><p id="status" role="status"></p><ul aria-live="polite"><li>Old toast</ul>
		<div id="folded" hidden><p role="alert">Unfolded</p></div><p id="clock" role="timer" aria-live="polite"></p>`, `
		const add = (to, html) => $(to).insertAdjacentHTML("beforeend", html);
		sw.action({ id: "save", desc: "Save", async run() {
			$("#status").textContent = "Saving";
			$("#clock").textContent = "0:59";
			$("#folded").hidden = false;
			add("ul", "<li><h4>Card declined</h4>Try <b>another</b> one</li>");
			add("body", '<div id="brief"><p role="alert">Gone at once</p></div><p role="alert" hidden>Never shown</p>');
			await new Promise((resolve) => setTimeout(resolve));
			$("#brief").remove();
			$("#status").firstChild.data = "Saved";
		} });
		sw.action({ id: "nothing", desc: "Nothing", run() {} });
		sw.action({ id: "flood", desc: "Flood", run() { for (let i = 0; i < 5000; i++) add("ul", "<li>" + i + "x".repeat(600)); } });`)

	same(t, "alerts", f.succeeds("save", "").Changed.Page.Alerts, list{"Saved", "Unfolded", "Card declined Try another one", "Gone at once"})
	same(t, "the next call's alerts", f.succeeds("nothing", "").Changed.Page.Alerts, nil)
	flood := f.succeeds("flood", "").Changed
	if len(flood.Page.Alerts) != 20 || flood.Omitted == 0 || len(flood.Page.Alerts[0]) > 550 {
		t.Errorf("a flood gave %d alerts, and %d left out", len(flood.Page.Alerts), flood.Omitted)
	}
}

func TestFieldErrors(t *testing.T) {
	t.Parallel()
	f := open(t, `
		<form><label>Street <input id="street" required></label><button id="native">Send</button></form>
		<form id="own" novalidate>
			<label for="zip">Postcode</label><input id="zip" aria-describedby="hint" aria-errormessage="why">
			<p id="hint">Five digits</p><p id="why" role="alert"></p>
			<input name="phone" aria-describedby="phone-why"><p id="phone-why">Add the area code</p>
			<button id="custom">Send</button>
		</form>
		<input aria-label="Elsewhere" aria-invalid="true">`, `
		for (const id of ["native", "custom", "zip"]) declare(id);
		$("#street").setCustomValidity("Give a street");
		$("#zip").oninput = ({ target }) => { target.ariaInvalid = false; };
		$("#own").onsubmit = (event) => {
			event.preventDefault();
			if (app.refused) return;
			app.refused = $("[name=phone]").ariaInvalid = $("#zip").ariaInvalid = true;
			$("#why").textContent = "No such postcode";
		};
		sw.flow({ id: "mend", desc: "Mend", steps: [{ action: "custom" }, { action: "zip", args: { text: "10115" } }] });`)

	same(t, "errors", f.succeeds("native", "").Changed.Page.FieldErrors, []page.FieldError{{Field: "Street", Message: "Give a street"}})
	both := []page.FieldError{{Field: "Postcode", Message: "No such postcode"}, {Field: "phone", Message: "Add the area code"}}
	for range 2 {
		same(t, "the page", f.succeeds("custom", "").Changed.Page, page.PageChanges{FieldErrors: both})
	}
	same(t, "errors that remain", f.succeeds("mend", "").Changed.Page.FieldErrors, both[1:])
}

// A secret that straddles the point where a text is cut must not leave its first half behind.
func TestSecretsAreRedactedBeforeClipping(t *testing.T) {
	t.Parallel()
	f := open(t, `<div id="root"></div><input id="user" aria-describedby="why"><p id="why"></p><x-login></x-login>`, `
		$("x-login").attachShadow({ mode: "open" }).innerHTML = '<input type="password">';
		window.add = (html, value) => { $("#root").innerHTML = html; $("#root input").value = value; };
		sw.action({ id: "leak", desc: "Leak", run() {
			const text = "x".repeat(488) + window.secret + " was refused";
			$("#user").ariaInvalid = true;
			$("#why").textContent = text;
			document.body.append(Object.assign(document.createElement("p"), { role: "alert", textContent: "!" + text }));
			throw new Error(text);
		} });
		declare("shown", { element: () => $("#root input") });`)

	for name, fill := range map[string]func(secret string){
		"filled without an event": func(secret string) { f.Run(`add('<p><input type="password">', "` + secret + `")`) },
		"marked on a wrapper":     func(secret string) { f.Run(`add("<p data-stepwell-secret>PIN <input><input>", "` + secret + `")`) },
		"a card number":           func(secret string) { f.Run(`add('<input autocomplete="cc-number">', "` + secret + `")`) },
		"made a password later": func(secret string) {
			f.Run(`add("<input>", "` + secret + `")`)
			f.Run(`$("#root input").type = "password"`)
		},
		"revealed": func(secret string) {
			f.Run(`add('<input type="password">', "` + secret + `")`)
			f.Run(`$("#root input").type = "text"`)
			f.has(`sw.describe().then(({ actions }) => actions.find(({ id }) => id === "shown").inputSchema.properties)`, map[string]any{})
		},
		"typed, then cleared by the app": func(secret string) {
			f.Run(`add('<input type="password">', "")`)
			f.Type("#root input", secret)
			f.Run(`$("#root input").value = ""`)
		},
		"autofilled in a shadow root": func(secret string) {
			f.Run(`Object.assign($("x-login").shadowRoot.firstChild, { value: "` + secret + `" }).dispatchEvent(new Event("input", { composed: true }))`)
		},
	} {
		secret := "hunter2  " + name
		fill(secret)
		f.Run("secret = " + browser.Quote(secret))
		receipt := f.fails("leak", "", page.ExecutionFailed, page.Unknown, "xxx")
		if told := receipt.Changed.Page; len(told.FieldErrors) != 1 || len(told.Alerts) != 1 {
			t.Errorf("%s: the page told %+v", name, told)
		}
		if text := browser.Quote(receipt); strings.Contains(text, "hunt") {
			t.Errorf("%s: the receipt holds the secret: %s", name, strings.ReplaceAll(text, "xxxx", ""))
		}
	}
}
