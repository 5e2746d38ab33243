import "@awesome.me/webawesome/dist/components/button/button.js";
import "@awesome.me/webawesome/dist/components/checkbox/checkbox.js";
import "@awesome.me/webawesome/dist/components/dialog/dialog.js";
import "@awesome.me/webawesome/dist/components/input/input.js";
import "@awesome.me/webawesome/dist/components/radio-group/radio-group.js";
import "@awesome.me/webawesome/dist/components/select/select.js";
import "@awesome.me/webawesome/dist/components/slider/slider.js";
import "@awesome.me/webawesome/dist/components/switch/switch.js";
import "@awesome.me/webawesome/dist/components/textarea/textarea.js";

const countries = `
  <wa-option value="fr">France</wa-option>
  <wa-option value="de">Germany</wa-option>
  <wa-option value="jp">Japan</wa-option>`;
$("#root").innerHTML = `
  <wa-input id="name" label="Name" maxlength="12" with-clear></wa-input>
  <wa-select id="country" label="Country" hint="For tax">${countries}</wa-select>
  <wa-select id="tags" label="Tags" multiple>
    <wa-option value="red">red</wa-option>
    <wa-option value="green">green</wa-option>
    <wa-option value="blue">blue</wa-option>
  </wa-select>
  <wa-checkbox id="agree">I agree</wa-checkbox>
  <wa-switch id="alerts">Alerts</wa-switch>
  <wa-radio-group id="plan" label="Plan">
    <wa-radio value="monthly">Monthly</wa-radio>
    <wa-radio value="yearly">Yearly</wa-radio>
  </wa-radio-group>
  <wa-slider id="volume" label="Volume" min="0" max="10" value="5"></wa-slider>
  <wa-select id="locked" label="Locked" value="fr">${countries}</wa-select>
  <wa-button id="edit">Give a reason</wa-button>
  <wa-dialog label="Reason">
    <form>
      <wa-textarea id="reason" name="reason" label="Reason"></wa-textarea>
      <wa-button id="save" type="submit">Save</wa-button>
    </form>
  </wa-dialog>`;

const readers = {
  name: ({ value }) => value,
  country: ({ value }) => value,
  tags: ({ value }) => [...(value ?? [])].sort(),
  agree: ({ checked }) => checked,
  alerts: ({ checked }) => checked,
  plan: ({ value }) => value,
  volume: ({ value }) => value,
};
for (const [id, read] of Object.entries(readers)) {
  $(`#${id}`).addEventListener("change", ({ target }) => Object.assign(app, { [id]: read(target) }));
}
$("#locked").addEventListener("change", ({ target }) => Object.assign(target, { value: "fr" }));
$("#edit").addEventListener("click", () => Object.assign($("wa-dialog"), { open: true }));
$("form").addEventListener("submit", (event) => {
  event.preventDefault();
  app.reason = new FormData(event.target).get("reason");
  $("wa-dialog").open = false;
});

for (const id of [...Object.keys(readers), "locked", "edit", "reason", "save"]) declare(id);
declareFill({
  name: "text",
  country: "value",
  tags: "values",
  agree: "checked",
  alerts: "checked",
  plan: "value",
  volume: "text",
  edit: null,
  reason: "text",
  save: null,
});
