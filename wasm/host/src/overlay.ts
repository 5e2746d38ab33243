// The development overlay: what the page declares, what is wrong with it, and its latest receipts.

import type { Stepwell } from "./api.ts";
import type { Description } from "./description.ts";
import { ownMark } from "./dom/reach.ts";
import { findingsOf } from "./overlay/findings.ts";
import css from "./overlay/overlay.css";
import { Runner } from "./overlay/runner.ts";
import { Section } from "./overlay/section.ts";
import { findingView, readableViews, receiptView, toolView } from "./overlay/views.ts";
import type { Receipt } from "./receipt.ts";
import { el } from "./ui/dialog.ts";

const receiptsKept = 20;
/** Availability changes with no event to follow, so an open overlay looks again this often. */
const lookEveryMs = 1000;
/** Keeps the overlay open across page loads. */
const openKey = "stepwell-overlay";

export interface OverlayOptions {
  /** Receipts from before the overlay was shown, oldest first. */
  receipts?: readonly Receipt[];
}

/** Adds the overlay to the page, and returns the function that removes it. On a server it does nothing. */
export function showOverlay(sw: Stepwell, options: OverlayOptions = {}): () => void {
  if (typeof document === "undefined") return () => {};
  let receipts = [...(options.receipts ?? [])].reverse();
  const sections = {
    problems: new Section("Problems"),
    receipts: new Section("Receipts"),
    tools: new Section("Actions and flows", "Nothing is declared."),
    readable: new Section("What a model may read"),
  };
  const runner = new Runner(sw);
  const badge = el("span", { className: "badge" });
  const toggle = el("button", { type: "button", className: "toggle" }, "Stepwell", badge);
  const panel = el(
    "div",
    { className: "panel", hidden: true },
    sections.problems.element,
    runner.element,
    sections.receipts.element,
    sections.tools.element,
    sections.readable.element,
  );

  function draw(page: Description): void {
    const findings = findingsOf(page);
    badge.textContent = findings.length ? `${findings.length} problem${findings.length > 1 ? "s" : ""}` : "";
    if (panel.hidden) return;
    sections.problems.show(findings.map(findingView));
    sections.receipts.show(receipts.map(receiptView));
    sections.tools.show(page.actions.map(toolView));
    sections.readable.show(readableViews(page));
    runner.offer(page.actions);
  }

  const refresh = (): void => void sw.describe({ developer: true, budget: 4000 }).then(draw);
  const setOpen = (open: boolean): void => {
    panel.hidden = !open;
    toggle.ariaExpanded = String(open);
    remember(open);
    refresh();
  };
  const frame = el("aside", { ariaLabel: "Stepwell development overlay" }, toggle, panel);
  toggle.onclick = (): void => setOpen(!!panel.hidden);
  frame.onkeydown = (event): void => {
    event.stopPropagation(); // the app's shortcuts must not react to typing here
    if (event.key !== "Escape") return;
    setOpen(false);
    toggle.focus();
  };

  const host = isolate(frame);
  const timer = setInterval(() => panel.hidden || document.hidden || refresh(), lookEveryMs);
  const stops = [
    sw.on("change", refresh),
    sw.on("receipt", (receipt) => {
      receipts = [receipt, ...receipts].slice(0, receiptsKept);
      if (!panel.hidden) refresh();
    }),
  ];
  setOpen(remember());
  return () => {
    for (const stop of stops) stop();
    clearInterval(timer);
    host.remove();
  };
}

function isolate(content: Element): Element {
  const host = el("div");
  const root = host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  root.adoptedStyleSheets = [sheet];
  root.append(content);
  host.setAttribute(ownMark, "overlay");
  return document.documentElement.appendChild(host);
}

/** Returns whether the overlay was left open, after noting it if that is given. */
function remember(open?: boolean): boolean {
  try {
    if (open !== undefined) sessionStorage.setItem(openKey, String(open));
    return sessionStorage.getItem(openKey) === "true";
  } catch {
    return false; // storage is denied
  }
}
