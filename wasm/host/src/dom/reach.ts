// Whether a person could put their pointer on an element.

import { holds, nameOf } from "./element.ts";

/** Marks the runtime's own elements, which never count as a cover. */
export const ownMark = "data-stepwell-ui";

/** Brings the element into view if it is not, and names what lies over it, if anything does. */
export function coverOf(element: HTMLElement): string | undefined {
  if (reaches(element, hitAt(element))) return undefined;
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  const hit = hitAt(element);
  if (reaches(element, hit)) return undefined;
  return hit ? nameOf(hit) : "the edge of the window";
}

export function centreOf(element: Element): { x: number; y: number } {
  const box = element.getClientRects()[0] ?? element.getBoundingClientRect();
  return { x: box.left + box.width / 2, y: box.top + box.height / 2 };
}

function hitAt(element: Element): Element | undefined {
  const { x, y } = centreOf(element);
  const root = element.getRootNode() as Document | ShadowRoot;
  const top = root.elementFromPoint(x, y);
  if (!top?.hasAttribute(ownMark)) return top ?? undefined;
  return root.elementsFromPoint(x, y).find((hit) => !hit.hasAttribute(ownMark));
}

function reaches(element: HTMLElement, hit: Element | undefined): boolean {
  return !!hit && (holds(element, hit) || hit.closest("label")?.control === element);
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
