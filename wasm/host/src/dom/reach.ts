// Whether a person could put their pointer on an element.

import type { Target } from "../bridge.ts";
import { closest, frameOf, holds, lineage } from "./element.ts";
import { nameOf } from "./text.ts";

/** Marks the runtime's own elements, which never count as a cover. */
export const ownMark = "data-stepwell-ui";

interface Point {
  x: number;
  y: number;
}

/** Brings the element into view if it is not, and names what lies over it, if anything does. */
export function coverOf(element: HTMLElement): Pick<Target, "coveredBy" | "disabled"> {
  let cover = obstacleAt(element, centreOf(element));
  // A sticky header or footer may reach the middle of a small container, but not both of its ends.
  for (const block of ["center", "end", "start", "center"] as const) {
    if (!cover) return {};
    element.scrollIntoView({ block, inline: "center", behavior: "instant" });
    cover = obstacleAt(element, centreOf(element));
  }
  if (!cover) return {};
  if (cover === "outside") return { coveredBy: "the edge of the window" };
  if (holds(cover, element) && getComputedStyle(element).pointerEvents === "none") return { disabled: true };
  return { coveredBy: nameOf(layerOf(cover, element)) };
}

/** In the coordinates of the element's own window. A link that wraps has its first line taken. */
export function centreOf(element: Element): Point {
  const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
  return { x: box.left + box.width / 2, y: box.top + box.height / 2 };
}

/** Where a frame's content starts, in the window around it. */
export function originOf(frame: HTMLElement): Point {
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
  return {
    x: box.left + frame.clientLeft + Number.parseFloat(style.paddingLeft),
    y: box.top + frame.clientTop + Number.parseFloat(style.paddingTop),
  };
}

/** What the pointer would meet in place of the element, in its own document or in one around it. */
function obstacleAt(element: HTMLElement, { x, y }: Point): Element | "outside" | undefined {
  const root = element.getRootNode() as Document | ShadowRoot;
  const top = root.elementFromPoint(x, y);
  if (!top || !reaches(element, top)) {
    // Text in a slot is a hit on the shadow host, with the control right under it.
    const [hit] = root
      .elementsFromPoint(x, y)
      .filter((each) => !closest(each, `[${ownMark}]`) && !(each.shadowRoot && holds(each, element)));
    if (!hit || !reaches(element, hit)) return hit ?? "outside";
  }
  const frame = frameOf(element);
  if (!frame) return undefined;
  const origin = originOf(frame);
  return obstacleAt(frame, { x: x + origin.x, y: y + origin.y });
}

function reaches(element: HTMLElement, hit: Element): boolean {
  return holds(element, hit) || hit.closest("label")?.control === element;
}

/** The banner or dialog that the hit is a part of. */
function layerOf(hit: Element, element: Element): Element {
  const parts = [...lineage(hit)].filter((part) => !holds(part, element));
  const floats = (part: Element): boolean => /fixed|sticky/.test(getComputedStyle(part).position);
  return parts.find(floats) ?? hit;
}

const geometry = /^(transform|translate|scale|rotate|top|left|right|bottom|width|height|maxHeight|margin)/;

/** An animation that never ends is decoration, and one in a hidden tab does not advance. */
export function isMoving(element: Element): boolean {
  if (document.hidden) return false;
  return element.ownerDocument.getAnimations().some(({ effect, playState }) => {
    const moves = effect as KeyframeEffect | null;
    return (
      playState === "running" &&
      !!moves?.target &&
      !moves.pseudoElement &&
      holds(moves.target, element) &&
      moves.getComputedTiming().endTime !== Number.POSITIVE_INFINITY &&
      moves.getKeyframes().some((frame) => Object.keys(frame).some((property) => geometry.test(property)))
    );
  });
}
