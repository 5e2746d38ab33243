// The assistant panel's element and its launcher. What is inside loads when it is first opened.

import type { Stepwell } from "./api.ts";
import { type Assistant, createAssistant } from "./assistant.ts";
import { ownMark } from "./dom/reach.ts";
import { icon } from "./panel/icons.ts";
import css from "./panel/launcher.css";
import type { PanelOptions } from "./panel/options.ts";
import { el } from "./ui/dialog.ts";

export type * from "./panel/options.ts";
export type { PanelWords } from "./panel/words.ts";

/** The `<stepwell-assistant>` element. Its `open` attribute follows the property, and each change fires `toggle`. */
export interface AssistantElement extends HTMLElement {
  open: boolean;
  readonly assistant: Assistant;
  /** Takes the panel off the page for good. */
  dispose(): void;
}

const tag = "stepwell-assistant";
const openKey = "stepwell-assistant-open";

function define(): void {
  class Panel extends HTMLElement {
    static observedAttributes = ["open"];
    get open(): boolean {
      return this.hasAttribute("open");
    }
    set open(open: boolean) {
      this.toggleAttribute("open", open);
    }
    attributeChangedCallback(): void {
      this.dispatchEvent(new Event("toggle"));
    }
  }
  customElements.define(tag, Panel);
}

/** Adds the panel to the page. Call it in the browser; `createStepwell({ assistant: true })` does so. */
export function addAssistant(sw: Stepwell, options: PanelOptions = {}): AssistantElement {
  if (!customElements.get(tag)) define();
  const assistant = createAssistant(sw);
  const title = options.words?.title ?? "Assistant";
  const badge = el("span", { className: "badge" });
  const launcher = el("button", { type: "button", className: "launcher" }, icon("chat"), title, badge);
  launcher.part.add("launcher");
  const frame = el("aside", { ariaLabel: title }, launcher);
  const host = isolate(frame);

  let view: Promise<{ show(open: boolean, focus: boolean): void } | undefined> | undefined;
  const loadView = (): typeof view =>
    import("./panel/view.ts").then(
      ({ View }) => new View(frame, assistant, options, () => host.removeAttribute("open")),
      (error: unknown) => {
        console.error(`Stepwell: the assistant's panel could not be loaded (${error}).`);
        view = undefined;
        host.open = false;
        return undefined;
      },
    );
  host.addEventListener("toggle", async () => {
    const byHand = host.shadowRoot?.activeElement != null;
    remember(host.open);
    if (host.open) view ??= loadView();
    const loaded = await view;
    launcher.hidden = host.open;
    loaded?.show(host.open, byHand);
    if (byHand && !host.open) launcher.focus();
  });
  launcher.onclick = (): void => {
    launcher.focus(); // Safari does not focus a button that is clicked
    host.open = true;
  };
  assistant.subscribe(({ questions, messages }) => {
    const count = questions.length + Number(messages.at(-1)?.status === "WaitingForInput");
    const text = count ? String(count) : "";
    if (badge.textContent !== text) badge.textContent = text;
  });
  if (remember() ?? options.open) host.open = true;

  return Object.assign(document.documentElement.appendChild(host), {
    assistant,
    dispose(): void {
      assistant.close();
      host.remove();
    },
  });
}

function isolate(frame: HTMLElement): AssistantElement {
  const host = document.createElement(tag) as AssistantElement;
  const root = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  root.adoptedStyleSheets = [sheet];
  root.append(frame);
  host.setAttribute(ownMark, "assistant");
  // The app's shortcuts and its click-outside handlers must not react to what happens here.
  for (const type of [
    "keydown",
    "keyup",
    "keypress",
    "pointerdown",
    "mousedown",
    "click",
    "focusin",
    "input",
    "paste",
  ]) {
    host.addEventListener(type, (event) => event.stopPropagation());
  }
  return host;
}

/** Returns how the person left the panel in this tab, after noting it if that is given. */
function remember(open?: boolean): boolean | undefined {
  try {
    if (open !== undefined) sessionStorage.setItem(openKey, String(open));
    return JSON.parse(sessionStorage.getItem(openKey) ?? "null") ?? undefined;
  } catch {
    return undefined; // storage is denied
  }
}
