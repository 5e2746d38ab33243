// The frame of the built-in dialogs. It uses no markup strings and no inline
// styles, so text stays text and a strict Content-Security-Policy is met.

import { ownMark } from "../dom/reach.ts";
import css from "./dialog.css";

type Child = Node | string | false | undefined;

export function el<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child): child is Node | string => !!child));
  return element;
}

export interface Question {
  title: string;
  body: Child[];
  yes: string;
  no: string;
  danger?: boolean;
}

/** Parsed once, for all dialogs. */
let sheet: CSSStyleSheet | undefined;

/** Shows a modal question, and resolves with whether the person said yes. Closing it in any other way is a no. */
export function ask({ title, body, yes, no, danger }: Question, signal: AbortSignal): Promise<boolean> {
  const host = el("div");
  const root = host.attachShadow({ mode: "open" });
  if (!sheet) {
    sheet = new CSSStyleSheet();
    sheet.replaceSync(css);
  }
  root.adoptedStyleSheets = [sheet];
  host.setAttribute(ownMark, "dialog");

  const refuse = el("button", { type: "button", name: "no" }, no);
  const content = el("div", { className: "body", tabIndex: 0 }, ...body);
  const form = el(
    "form",
    {},
    el("h2", {}, title),
    content,
    el("footer", {}, refuse, el("button", { name: "yes" }, yes)),
  );
  const dialog = el("dialog", { className: danger ? "danger" : "", ariaLabel: title }, form);
  root.append(dialog);
  // The app's own dialogs and shortcuts must not react to what happens in this one.
  for (const type of ["keydown", "keyup", "pointerdown", "mousedown", "click", "focusin", "input"]) {
    host.addEventListener(type, (event) => event.stopPropagation());
  }

  // A modal dialog closes the page's popovers, and a step may need one of them.
  const popovers = [...document.querySelectorAll<HTMLElement>("[popover]")].filter((each) =>
    each.matches(":popover-open"),
  );
  return new Promise((resolve) => {
    const close = (answer: boolean): void => {
      dialog.close();
      host.remove();
      resolve(answer);
      for (const popover of popovers.splice(0)) if (popover.isConnected) popover.togglePopover(true);
    };
    form.onsubmit = (event): void => {
      event.preventDefault();
      close(true);
    };
    refuse.onclick = dialog.onclose = (): void => close(false);
    signal.addEventListener("abort", () => close(false));
    document.documentElement.append(host);
    // Focus goes to the text and not a button, so a key meant for the page cannot approve.
    dialog.showModal();
  });
}
