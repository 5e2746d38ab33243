// The flow editor. The server makes every change and renders the result; this
// script sends it what the person does, and puts the answer into the page.

import { Idiomorph } from "idiomorph";
import type { Edit } from "./edit.ts";
import { Session } from "./session.ts";
import "./yaml.ts";

type Control = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

const frame = document.getElementById("editor-frame") as HTMLElement;
const editor = document.getElementById("editor") as HTMLElement;
const trouble = document.getElementById("editor-trouble") as HTMLElement;
let pane = "form";

const session = new Session(frame.dataset.url ?? "", editor.cloneNode(false) as HTMLElement, {
  show,
  trouble(message) {
    trouble.textContent = `${message} Your changes are still here: press Save to try again.`;
    trouble.hidden = false;
    frame.ariaBusy = "false";
  },
});

function show(view: HTMLElement, last: Edit): void {
  if (view.dataset.address) history.replaceState(null, "", view.dataset.address);
  if (view.dataset.next) location.assign(view.dataset.next);
  if (last.focus !== undefined) pane = last.focus === "YAML" ? "yaml" : "form";
  dress(view);
  const focused = document.activeElement;
  Idiomorph.morph(editor, view, {
    ignoreActiveValue: last.op === "set" && focused?.matches("input, textarea"),
    callbacks: {
      beforeNodeMorphed: passAttributes,
      // What the person has unfolded stays so.
      beforeAttributeUpdated: (name, _, change) => name !== "open" || change === "update",
    },
  });
  trouble.hidden = true;
  frame.ariaBusy = "false";
  if (last.focus) editor.querySelector<HTMLElement>(`[name="${CSS.escape(last.focus)}"]`)?.focus();
  if (last.op === "node") editor.querySelector<HTMLElement>("[aria-invalid]")?.focus({ preventScroll: true });
  editor.querySelector("#editor-notices > *")?.scrollIntoView({ block: "nearest" });
  loadCanvas();
}

/** A custom element draws its own children from its attributes. */
function passAttributes(old: Element, fresh: Node): boolean {
  if (!(fresh instanceof Element) || !fresh.localName.includes("-")) return true;
  old.toggleAttribute("hidden", fresh.hasAttribute("hidden"));
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  return false;
}

/** Adds what only the browser knows to the server's view. */
function dress(view: HTMLElement): void {
  view.querySelector("[data-op=undo]")?.toggleAttribute("disabled", !session.past.length);
  view.querySelector("[data-op=redo]")?.toggleAttribute("disabled", !session.future.length);
  for (const button of view.querySelectorAll<HTMLElement>("[data-pane]")) {
    button.setAttribute("aria-pressed", `${button.dataset.pane === pane}`);
    view.querySelector(`#${button.dataset.pane}-pane`)?.toggleAttribute("hidden", button.dataset.pane !== pane);
  }
}

function loadCanvas(): void {
  if (editor.querySelector("flow-canvas")) void import(frame.dataset.canvas ?? "");
}

function send(edit: Edit, typed = false): void {
  frame.ariaBusy = "true";
  if (typed) session.type(edit);
  else session.send(edit);
}

/** Returns the clashes in which the other person's value was chosen, unless one is still undecided. */
function settledClashes(): string[] | undefined {
  const choices = [...editor.querySelectorAll<HTMLInputElement>("[data-theirs]")];
  for (const choice of choices) choice.required = true;
  if (!choices.every((choice) => choice.reportValidity())) return undefined;
  return choices.filter((choice) => choice.checked).map((choice) => choice.dataset.theirs ?? "");
}

editor.addEventListener("click", ({ target }) => {
  const { op, path, value, focus, pane: wanted } = (target as Element).closest("button")?.dataset ?? {};
  if (wanted) {
    pane = wanted;
    dress(editor);
  }
  const theirs = op === "merge" ? settledClashes() : [];
  if (op && theirs) send({ op, path, value, focus, theirs });
});

editor.addEventListener("input", ({ target }) => {
  const control = target as Control;
  if (!control.matches("#form-pane [name]")) return;
  const { op = "set", path = control.name } = control.dataset;
  const unchecked = control.matches("[type=checkbox]:not(:checked)");
  send({ op, path, value: unchecked ? "" : control.value }, !control.matches("select, [type=checkbox]"));
});

editor.addEventListener("edit", (event) => send((event as CustomEvent<Edit>).detail));
editor.addEventListener("typed", (event) => send((event as CustomEvent<Edit>).detail, true));

document.addEventListener("keydown", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  const typing = (event.target as Element).matches("input, textarea, yaml-view");
  const undo = event.shiftKey ? "redo" : "undo";
  const op = { s: "save", z: typing ? "" : undo, y: typing ? "" : "redo" }[event.key.toLowerCase()];
  if (!op) return;
  event.preventDefault();
  send({ op });
});

addEventListener("beforeunload", (event) => {
  if (session.unsaved) event.preventDefault();
});

loadCanvas();
