// An order desk whose awkward habits are switched on through `habits`.

import { startTransition, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import { StepwellProvider, useAction, useFlow, usePageState } from "stepwell/react";
import { createStepwell } from "/stepwell.js";

const habits = JSON.parse(new URLSearchParams(location.search).get("habits") ?? "{}");
const stored = JSON.parse(sessionStorage.getItem("desk") ?? "{}");

/** What the app itself knows. It survives a reload. */
const app = { notes: { A: "", B: "" }, editing: null, draft: "", locked: false, events: [], ...stored };
addEventListener("pagehide", () => sessionStorage.setItem("desk", JSON.stringify(app)));

const sw = createStepwell({ app: "desk", user: habits.user, approve: () => true });
const receipts = [];
sw.on("receipt", (receipt) => receipts.push(receipt));
Object.assign(window, { sw, app, habits, receipts });

function did(event) {
  app.events.push(event);
  if (app.reloadAt === event) {
    app.reloadAt = null;
    location.reload();
  }
}

function Slow() {
  for (const until = performance.now() + 2; performance.now() < until; );
  return null;
}

function Editor({ id, close }) {
  const [draft, setDraft] = useState(app.draft);
  app.draft = draft;
  const record = habits.noRecord ? {} : { record: id };
  const field = useAction({ id: "note_input", ...record });
  const button = useAction({
    id: "save_note",
    ...record,
    available: () => !app.locked || "saving is locked",
    expect: { desc: "The editor is closed", check: () => !app.editing, timeout: habits.expectMs ?? 30000 },
  });
  async function save() {
    did(`save ${id}`);
    if (habits.saveUrl && !(await fetch(habits.saveUrl, { method: "POST" })).ok) return;
    app.notes[id] = draft;
    close();
  }
  function type(event) {
    did(`type ${id}`);
    if (!habits.revert) setDraft(event.target.value);
  }
  return (
    <p>
      <input ref={field} value={draft} onChange={type} />
      <button ref={button} type="button" onClick={save}>
        Save
      </button>
    </p>
  );
}

function Row({ id, open }) {
  return (
    <button ref={useAction({ id: `open_order@${id}` })} type="button" onClick={() => open(id)}>
      {id}
    </button>
  );
}

function Desk() {
  const [editing, setEditing] = useState(app.editing);
  const [wanted, setWanted] = useState(null);
  const show = (id) => {
    app.draft = app.notes[id] ?? "";
    setEditing(id);
  };
  useEffect(() => void (wanted && show(wanted)), [wanted]);
  useEffect(() => {
    app.editing = editing;
  });
  const load = async (id) => show((await (await fetch(`/order?id=${id}`)).json()).id);
  const openers = {
    now: show,
    late: (id) => setTimeout(show, 150, id),
    fetch: load,
    xhr(id) {
      const request = Object.assign(new XMLHttpRequest(), { onload: () => show(id) });
      request.open("GET", `/order?id=${id}`);
      request.send();
    },
    debounce: (id) => setTimeout(load, 100, id),
    transition: (id) => startTransition(() => show(id)),
    effect: setWanted,
    frame: (id) => requestAnimationFrame(() => requestAnimationFrame(() => show(id))),
  };
  const open = (id) => {
    did(`open ${id}`);
    openers[habits.open ?? "now"](id);
  };
  usePageState("editing", editing);
  useFlow({
    id: "update_order_note",
    params: [{ name: "orderId" }, { name: "note" }],
    steps: [
      { action: "filter_all" },
      { action: "open_order@{{orderId}}" },
      { action: "note_input", args: { text: "{{note}}" }, timeout: habits.expectMs ?? 30000 },
      { action: "save_note", idempotent: habits.idempotent },
    ],
  });
  return (
    <main>
      <button ref={useAction({ id: "filter_all" })} type="button" onClick={() => did("filter")}>
        All
      </button>
      <Row id="A" open={open} />
      <Row id="B" open={open} />
      {habits.open === "transition" && [...Array(30).keys()].map((n) => <Slow key={n} />)}
      {editing && <Editor key={editing} id={editing} close={() => show(null)} />}
    </main>
  );
}

createRoot(document.body.appendChild(document.createElement("div"))).render(
  <StepwellProvider stepwell={sw}>
    <Desk />
  </StepwellProvider>,
);
