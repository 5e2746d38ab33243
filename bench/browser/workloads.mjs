// These run in the page. Each sets it up at a size, and returns the work to time, which checks its own result.

import { createElement, memo, useState } from "react";
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import * as withReact from "stepwell/react";
import * as withVue from "stepwell/vue";
import { createApp, h, ref } from "vue";

const range = (size) => [...Array(size).keys()];
const add = (tag) => document.body.appendChild(document.createElement(tag));
const open = () => connect({ webmcp: false });

function check(holds, detail) {
  if (!holds) throw new Error(`wrong result: ${JSON.stringify(detail).slice(0, 1000)}`);
}

async function succeed(sw, action, args) {
  const receipt = await sw.execute(action, args);
  check(receipt.ok, receipt);
  return receipt;
}

function declareTools(sw, size) {
  const params = [
    { name: "text", maxLength: 100 },
    { name: "size", options: () => ["S", "M", "L"] },
  ];
  for (const i of range(size)) sw.action({ id: `tool_${i}`, desc: `Tool ${i}`, params, run: ({ text }) => text });
}

const declareRecords = (sw, size) =>
  range(size).map((i) => sw.record({ id: i, label: `Row ${i}`, fields: { name: `Name ${i}.`, round: -1 } }));

export async function longFlow(size) {
  const [sw, field] = [await open(), add("input")];
  sw.action({ id: "type", element: () => field });
  sw.flow({ id: "long", steps: range(size).map((i) => ({ action: "type", args: { text: `${i}` } })) });
  return async () => check((await succeed(sw, "long")).flow.completed === size, size);
}

export async function largeValues(size) {
  const [sw, text] = [await open(), "a line of text\n".repeat(size / 16)];
  sw.action({ id: "echo", params: [{ name: "text" }], run: (args) => args.text });
  return async () => check((await succeed(sw, "echo", { text })).data === text, size);
}

export async function crowdedPage(size) {
  const [sw, button] = [await open(), add("button")];
  add("div").innerHTML = "<p><b>Order</b> <i>open</i> <a href='#'>edit</a> <span>note</span></p>".repeat(size / 5);
  button.onclick = () => button.classList.toggle("odd");
  sw.action({ id: "press", element: () => button });
  return async (round) => check((await succeed(sw, "press")) && button.matches(".odd") === (round % 2 === 0), round);
}

export async function declaring(size) {
  const sw = await open();
  return async () => {
    const made = [...declareRecords(sw, size), ...range(size).map((i) => sw.action({ id: `open@${i}`, run() {} }))];
    check((await sw.describe()).totalRecords === size, size);
    for (const each of made) each.dispose();
  };
}

export async function describing(size) {
  const sw = await open();
  declareTools(sw, size);
  return async () =>
    check((await sw.describe()).actions.filter(({ id }) => id.startsWith("tool_")).length === size, size);
}

export async function searching(size) {
  const sw = await open();
  declareRecords(sw, size);
  return async (round) => check((await sw.describe({ search: `name ${size - 1 - round}.` })).totalRecords === 1, round);
}

export async function changing(size) {
  const sw = await open();
  const records = declareRecords(sw, size);
  const run = (fields) => void records.map((record) => record.update({ fields }));
  sw.action({ id: "all", params: [{ name: "round", type: "integer" }], run });
  return async (round) => check((await succeed(sw, "all", { round })).changed.omitted >= size - 40, round);
}

/** Each row has a record and an action, and a click renders the list again. */
const choosing = (sw, size) => async (round) => {
  const { changed } = await succeed(sw, `choose@${size - 1 - round}`);
  check(changed.records.updated[size - 1 - round].chosen.new, changed);
};

export async function react(size) {
  const sw = await open();
  const Row = memo(({ id, chosen, choose }) => {
    withReact.useRecord({ id, fields: { chosen } });
    const ref = withReact.useAction({ id: `choose@${id}` });
    return createElement(
      "p",
      null,
      createElement("button", { type: "button", ref, onClick: () => choose(id) }, `${chosen}`),
    );
  });
  const List = () => {
    const [chosen, choose] = useState();
    return range(size).map((id) => createElement(Row, { key: id, id, chosen: id === chosen, choose }));
  };
  flushSync(() =>
    createRoot(add("div")).render(createElement(withReact.StepwellProvider, { stepwell: sw }, createElement(List))),
  );
  return choosing(sw, size);
}

export async function vue(size) {
  const [sw, choice] = [await open(), ref()];
  const Row = {
    props: ["id", "chosen"],
    setup(props) {
      withVue.useRecord(() => ({ id: props.id, fields: { chosen: props.chosen } }));
      const button = withVue.useAction({ id: `choose@${props.id}` });
      const onClick = () => Object.assign(choice, { value: props.id });
      return () => h("p", h("button", { ref: button, onClick }, `${props.chosen}`));
    },
  };
  const render = () => range(size).map((id) => h(Row, { key: id, id, chosen: id === choice.value }));
  createApp({ render }).use(withVue.stepwellPlugin, sw).mount(add("div"));
  return choosing(sw, size);
}

export async function attributes(size) {
  const [{ stepwell: sw }, list] = [await import("/stepwell-html.js"), add("div")];
  return async (round) => {
    const row = (id) => `<p stepwell data-stepwell-record="${id}">
      <b stepwell data-stepwell-field="round">${round}</b> <button stepwell data-stepwell-action="open@${id}">Open</button></p>`;
    list.innerHTML = range(size).map(row).join("");
    const { totalRecords, records } = await sw.describe();
    check(totalRecords === size && records[0].fields.round === `${round}`, records[0]);
  };
}

export async function webmcp(size) {
  declareTools(await connect(), size);
  const find = async () => (await document.modelContext.getTools()).find(({ name }) => name === `tool_${size - 1}`);
  while (!(await find())) await new Promise((later) => setTimeout(later, 20));
  const tool = await find();
  return async (round) => {
    const answer = await document.modelContext.executeTool(tool, { text: `${round}`, size: "M" });
    check(JSON.parse(answer).data === `${round}`, answer);
  };
}

/** From sending a message until the open panel's conversation has the whole answer. */
export async function assistant(size) {
  const { addAssistant } = await import("/stepwell-panel.js");
  const { assistant } = addAssistant(await open(), { open: true });
  const waiting = { changed() {} };
  assistant.subscribe(() => waiting.changed());
  const turn = async (text) => {
    await assistant.send(text);
    while (assistant.state.busy) await new Promise((changed) => Object.assign(waiting, { changed }));
    check(assistant.state.messages.at(-1).status === "Succeeded", assistant.state.messages.at(-1));
  };
  for (const i of range(size)) await turn(`Message ${i}`);
  return (round) => turn(`Round ${round}`);
}
