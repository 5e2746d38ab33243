import IMask from "imask";
import Inputmask from "inputmask";

$("#root").innerHTML = `<input id="phone"><input id="amount"><input id="card"><input id="day">`;

const phone = IMask($("#phone"), { mask: "(000) 000-0000" });
phone.on("accept", () => Object.assign(app, { phone: phone.unmaskedValue }));
const amount = IMask($("#amount"), { mask: Number, radix: ".", thousandsSeparator: ",", padFractionalZeros: true });
amount.on("accept", () => Object.assign(app, { amount: amount.typedValue }));

new Inputmask("9999 9999 9999 9999", { clearIncomplete: true }).mask($("#card"));
$("#card").addEventListener("blur", ({ target }) => Object.assign(app, { card: target.inputmask.unmaskedvalue() }));
new Inputmask("99/99/9999").mask($("#day"));
$("#day").addEventListener("change", ({ target }) => Object.assign(app, { day: target.value }));

const controls = { phone: "text", amount: "text", card: "text", day: "text" };
for (const id of Object.keys(controls)) declare(id);
declareFill(controls);
