import { Idiomorph } from "idiomorph";

/** What the reader or a script has changed, and the server knows nothing of. */
function isSettled(shown: Node, fresh: Node): boolean {
  if (shown instanceof HTMLTimeElement && fresh instanceof HTMLTimeElement) return shown.dateTime === fresh.dateTime;
  if (!(shown instanceof HTMLElement && fresh instanceof HTMLElement)) return false;
  if (shown.matches("flow-picture")) {
    if (shown.dataset.picture !== fresh.dataset.picture) shown.dataset.picture = fresh.dataset.picture;
    return true;
  }
  return shown.matches("input:not([type=hidden]), textarea, select, [data-copy]") && shown.id === fresh.id;
}

/** Brings a region up to date in place, so that focus, typing, selection and open sections survive. */
export function morph(region: Element, fresh: Node): boolean {
  Idiomorph.morph(region, [...fresh.childNodes], {
    morphStyle: "innerHTML",
    callbacks: {
      beforeNodeMorphed: (shown, next) => !isSettled(shown, next),
      beforeAttributeUpdated: (name) => name !== "open",
    },
  });
  return true;
}
