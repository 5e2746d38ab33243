// Custom selects in the styles that apps build for themselves. Each draws its list at the end of the body.

const fruit = ["Pear", "Plum", "Plum tomato"];
const cities = async (query = "") => (await fetch(`/cities?q=${query}`)).json();
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const rowHeight = 20;

function picker(id, { load = () => fruit, opensOn = "pointerdown", multiple, unnamed, virtual, search, deaf }) {
  const button = make("button", { id, role: "combobox", ariaExpanded: "false", textContent: "Choose" });
  button.dataset.placeholder = "";
  $("#pickers").append(button);
  declare(id);
  let [popup, chosen] = [undefined, []];

  const close = () => {
    popup.remove();
    button.ariaExpanded = "false";
    button.removeAttribute("aria-controls");
  };
  const choose = (name, option) => {
    const others = multiple ? chosen.filter((each) => each !== name) : [];
    if (!deaf) chosen = chosen.includes(name) ? others : [...others, name];
    app[id] = multiple ? chosen : chosen[0];
    option.ariaSelected = String(chosen.includes(name));
    button.textContent = chosen.join(", ") || "Choose";
    button.toggleAttribute("data-placeholder", !chosen.length);
    if (!multiple) close();
  };
  const draw = (list, names) => {
    const first = virtual ? Math.floor(list.scrollTop / rowHeight) : 0;
    const options = names.slice(first, virtual && first + 11).map((name, i) => {
      const option = make("div", { role: "option", textContent: name, ariaSelected: String(chosen.includes(name)) });
      option.style = `position: absolute; top: ${(first + i) * rowHeight}px`;
      option.onpointerup = () => choose(name, option);
      return option;
    });
    list.replaceChildren(make("div", { style: `height: ${names.length * rowHeight}px` }), ...options);
  };
  const open = async () => {
    const list = make("div", { role: "listbox", style: "position: relative; height: 200px; overflow: auto" });
    popup = make("div", { id: `${id}-popup` });
    if (search) popup.append(make("input", { oninput: async ({ target }) => draw(list, await cities(target.value)) }));
    popup.append(list);
    document.body.append(popup);
    button.ariaExpanded = "true";
    if (!unnamed) button.setAttribute("aria-controls", popup.id);
    const names = await load();
    draw(list, names);
    list.onscroll = () => draw(list, names);
  };

  button.addEventListener(opensOn, (event) => {
    if (event.key && event.key !== "ArrowDown") return;
    event.preventDefault();
    open();
  });
  addEventListener("keydown", ({ key }) => key === "Escape" && popup && close());
}

picker("fruit", {});
picker("unnamed", { unnamed: true });
picker("keyboard", { opensOn: "keydown" });
picker("fetched", { load: cities });
picker("searched", { load: () => [], search: true });
picker("row", { load: () => Array.from({ length: 5000 }, (_, i) => `Row ${i}`), virtual: true });
picker("basket", { multiple: true });
picker("deaf", { deaf: true });
picker("dead", { opensOn: "never" });
