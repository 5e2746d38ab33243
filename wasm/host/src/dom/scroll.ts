import { lineage, within } from "./element.ts";
import { fire } from "./events.ts";

export type Direction = "top" | "up" | "down" | "bottom";

/** Scrolls the element, or the list in or around it. With no direction, it brings the element into view. */
export function scroll(element: HTMLElement, to: Direction | undefined): void {
  if (!to) {
    element.scrollIntoView({ block: "center", behavior: "instant" });
    return;
  }
  const scroller = scrolls(element) ? element : (scrollerIn(element, 3) ?? scrollerOf(element));
  const { scrollTop: now, clientHeight: screen, scrollHeight: all } = scroller;
  scrollTo(scroller, { top: 0, up: now - screen, down: now + screen, bottom: all }[to]);
}

/** Tells the page at once: its own scroll event comes with the next frame, which a hidden tab never draws. */
export function scrollTo(scroller: Element, top: number): void {
  const page = scroller.ownerDocument;
  // The property asks for no frame to be waited for, but it would glide where the style says so.
  if (getComputedStyle(scroller).scrollBehavior === "smooth") scroller.scrollTo({ top, behavior: "instant" });
  else scroller.scrollTop = top;
  const whole = scroller === page.scrollingElement;
  fire(whole ? page : scroller, "Event", "scroll", { bubbles: whole, composed: false });
}

/** The nearest element that scrolls this one. */
export function scrollerOf(element: HTMLElement): Element {
  const page = element.ownerDocument;
  return [...lineage(element)].slice(1).find(scrolls) ?? page.scrollingElement ?? page.documentElement;
}

function scrollerIn(element: HTMLElement, depth: number): HTMLElement | undefined {
  for (const child of depth ? within(element, "*", 5) : []) {
    const found = scrolls(child) ? child : scrollerIn(child, depth - 1);
    if (found) return found;
  }
  return undefined;
}

/** Lists with a scroll bar of their own making hide their overflow, and hold much more than fits. */
function scrolls(element: Element): boolean {
  const { scrollHeight, clientHeight } = element;
  if (scrollHeight <= clientHeight || element === element.ownerDocument.body) return false;
  const { overflowY } = getComputedStyle(element);
  return (
    /auto|scroll/.test(overflowY) || (overflowY === "hidden" && clientHeight > 0 && scrollHeight > 1.5 * clientHeight)
  );
}
