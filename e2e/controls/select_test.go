package controls

import (
	"testing"

	"github.com/stepwell-run/stepwell/flows/page"
)

const pickersHTML = `<div id="pickers"></div>`

func TestNativeSelects(t *testing.T) {
	t.Parallel()
	f := open(t, `
		<select id="one"><option value="1">2<option value="2">Two<option value="a">Twin<option value="b">Twin
			<optgroup label="Sold out" disabled><option>Gone</optgroup></select>
		<select id="many" multiple><option value="r" selected>Red<option value="g">Green<option value="b">Blue</select>
		<fieldset id="plan"><label><input type="radio" name="p" value="m">Monthly</label><label><input type="radio" name="p" value="y">Yearly</label></fieldset>
		<select id="stuck"><option>A<option>B</select>`,
		recordChanges+`$("#stuck").onchange = ({ target }) => { target.value = "A"; };`)

	f.sets("one", `value: "a"`, "a")
	f.sets("one", `value: " two"`, "2")
	f.sets("one", `value: "2"`, "2")
	f.refuses("one", `value: "Twin"`, "several options: a / Twin, b / Twin")
	f.refuses("one", `value: "Gone"`, "disabled")
	f.refuses("one", `value: ["1", "2"]`, "single option")
	f.sets("many", `value: ["Green", "b"]`, list{"g", "b"})
	f.refuses("many", `value: ["Red", "Mauve"]`, "there are Red, Green, Blue")
	f.sets("many", `value: []`, list{})
	f.sets("plan", `value: "Yearly"`, "y")
	f.sets("plan", `value: "m"`, "m")
	f.loses("stuck", `value: "B"`)
}

func TestCustomSelects(t *testing.T) {
	t.Parallel()
	f := open(t, pickersHTML, source(t, "pickers.js"))

	f.sets("fruit", `value: "Plum"`, "Plum")
	f.sets("fruit", `value: "Plum"`, "Plum")
	f.refuses("fruit", `value: "Plu"`, "there are Pear, Plum, Plum tomato")
	f.sets("unnamed", `value: "pear"`, "Pear")
	f.sets("keyboard", `value: "Pear"`, "Pear")
	f.sets("fetched", `value: "Paris"`, "Paris")
	f.sets("searched", `value: "Oslo"`, "Oslo")
	f.sets("row", `value: "Row 4321"`, "Row 4321")
	f.refuses("row", `value: "Row 5000"`, "and 4980 more")
	f.sets("basket", `value: ["Pear", "Plum"]`, list{"Pear", "Plum"})
	f.sets("basket", `value: "Plum tomato"`, list{"Plum tomato"})
	f.sets("basket", `value: []`, list{})
	f.loses("deaf", `value: "Plum"`)
	f.fails("dead", `value: "Plum"`, page.ExecutionFailed, page.Unknown, "its list did not open")
	f.has(`document.querySelectorAll("[aria-expanded=true], [role=option]").length`, 0)
}

func TestListboxThatIsAlwaysOpen(t *testing.T) {
	t.Parallel()
	f := open(t, `<ul id="days" role="listbox" aria-multiselectable="true">
		<li role="option" data-value="mo" aria-selected="true"><span>Monday</span><small>Full</small>
		<li role="option" data-value="tu"><span>Tuesday</span><small>Free</small>
		<li role="option" data-value="we"><span>Wednesday</span><small>Free</small></ul>`, `
		declare("days");
		$("#days").onclick = ({ target }) => {
			target.ariaSelected = target.ariaSelected !== "true";
			app.days = [...document.querySelectorAll("[aria-selected=true]")].map(({ dataset }) => dataset.value);
		};`)

	f.sets("days", `value: ["Tuesday", "we"]`, list{"tu", "we"})
	f.sets("days", `value: "Wednesday Free"`, list{"we"})
	f.refuses("days", `value: ["mo", "Free"]`, `no option "Free"`)
}

// What was typed to search is no proof of a choice.
func TestSearchTextIsNotAChoice(t *testing.T) {
	t.Parallel()
	f := open(t, `<input id="city" role="combobox" aria-controls="list" aria-expanded="false"><ul id="list" role="listbox"></ul>`, `
		declare("city");
		const show = (open) => {
			$("#city").ariaExpanded = open;
			$("#list").innerHTML = open ? "<li role=option>Oslo</li>" : "";
		};
		$("#city").oninput = ({ target }) => show(!!target.value);
		$("#city").onblur = () => show(false);
		$("#list").onmousedown = (event) => event.preventDefault();`)

	f.fails("city", `value: "Oslo"`, page.ExecutionFailed, page.Unknown, "did not take")
}
