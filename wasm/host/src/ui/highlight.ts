// Shows the person which element a step acts on. Drawing waits for a frame, so no step waits for it.

import { frameOf } from "../dom/element.ts";
import { originOf, ownMark } from "../dom/reach.ts";
import { ownTimer } from "../timer.ts";
import { el } from "./dialog.ts";
import css from "./highlight.css";

/** A step that is over sooner is not marked: nobody would see it, and painting would slow the next. In milliseconds. */
const delay = 30;
/** How long the mark of a step stays, in milliseconds. */
const linger = 1200;
/** The room that the label needs above the ring, in pixels. */
const labelRoom = 44;

interface Mark {
  element: HTMLElement | undefined;
  label: string;
  handoff: boolean;
  /** Where the element was last seen, as a step often removes it. */
  box?: DOMRect;
}

export class Highlight {
  readonly #nextFrame: (draw: () => void) => number;
  readonly #label = el("p", { role: "status" });
  readonly #ring = el("div", {}, this.#label);
  readonly #host = el("div", { popover: "manual" });
  #mark: Mark | undefined;
  #drawn: Mark | undefined;
  #scheduled = false;
  #delayed: ReturnType<typeof setTimeout> | undefined;
  #lingering: ReturnType<typeof setTimeout> | undefined;

  constructor(nextFrame: (draw: () => void) => number, life: AbortSignal) {
    this.#nextFrame = nextFrame;
    const root = this.#host.attachShadow({ mode: "open" });
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(css);
    root.adoptedStyleSheets = [sheet];
    root.append(this.#ring);
    this.#host.setAttribute(ownMark, "highlight");
    for (const type of ["scroll", "resize"]) {
      addEventListener(type, () => this.follow(), { capture: true, passive: true, signal: life });
    }
    life.addEventListener("abort", () => this.#hide());
  }

  /** Marks an element for a moment, unless `release` comes almost at once. */
  flash(element: HTMLElement, label: string): void {
    if (document.hidden) return;
    const box = boxOf(element);
    this.#delayed = ownTimer(() => {
      this.#show({ element, label, handoff: false, box });
      this.#lingering = ownTimer(() => this.#hide(), linger);
    }, delay);
  }

  /** Asks the person to act, until `release`. */
  hold(element: HTMLElement | undefined, label: string): void {
    this.#show({ element, label, handoff: true });
  }

  /** The step is over. */
  release(): void {
    clearTimeout(this.#delayed);
    if (this.#mark?.handoff) this.#hide();
  }

  /** Draws again at the next frame, as the element may have moved. */
  follow(): void {
    const mark = this.#mark;
    if (!mark || this.#scheduled) return;
    if (mark === this.#drawn && !mark.handoff && !mark.element?.isConnected) return; // it stays where it was last seen
    this.#scheduled = true;
    this.#nextFrame(() => {
      this.#scheduled = false;
      if (this.#mark) this.#draw(this.#mark);
    });
  }

  #show(mark: Mark): void {
    clearTimeout(this.#lingering);
    this.#mark = mark;
    this.follow();
  }

  #hide(): void {
    this.#mark = this.#drawn = undefined;
    this.#host.remove();
  }

  #draw(mark: Mark): void {
    const [ring, box] = [this.#ring, boxOf(mark.element) ?? mark.box];
    mark.box = box;
    if (mark !== this.#drawn) {
      this.#drawn = mark;
      this.#label.textContent = mark.label;
      // A screen reader hears only what the person has to do.
      this.#host.ariaHidden = String(!mark.handoff);
      // Entering the top layer anew puts it above a modal dialog, and restarts its fading.
      document.documentElement.append(this.#host);
      this.#host.showPopover?.();
    }
    ring.className = mark.handoff ? "handoff" : "";
    ring.classList.toggle("nowhere", !box);
    ring.classList.toggle("below", !!box && box.top < labelRoom);
    ring.classList.toggle("end", !!box && box.left > innerWidth / 2);
    for (const side of ["left", "top", "width", "height"] as const) ring.style[side] = box ? `${box[side]}px` : "";
    if (mark.handoff) this.follow();
  }
}

/** The element's box in the runtime's window, if it has one. */
function boxOf(element: HTMLElement | undefined): DOMRect | undefined {
  const box = element?.getBoundingClientRect();
  if (!element || !box || (!box.width && !box.height)) return undefined;
  for (let frame = frameOf(element); frame; frame = frameOf(frame)) {
    const { x, y } = originOf(frame);
    box.x += x;
    box.y += y;
  }
  return box;
}
