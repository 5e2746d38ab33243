// The words that an element shows, and those that it is known by.

import { childrenOf, is, isElement, referenced, within } from "./element.ts";

const unread = "script, style, svg, template, [hidden], [aria-hidden=true]";

export function squeeze(text: string): string {
  return text.replace(/[\s\u200b]+/g, " ").trim();
}

/** The text of each element inside, in order. Parts that `skip` names are left out. */
export function piecesOf(element: Element, skip?: (part: HTMLElement) => boolean): string[] {
  const pieces = [""];
  const add = (parent: Element): void => {
    for (const node of childrenOf(parent)) {
      if (node.nodeType === Node.TEXT_NODE) pieces[pieces.length - 1] += node.nodeValue ?? "";
      else if (!isElement(node) || node.matches(unread) || skip?.(node)) continue;
      // Search results mark the part of a word that matched.
      else if (node.matches("b, strong, em, i, mark, u")) add(node);
      else {
        pieces.push("");
        add(node);
        pieces.push("");
      }
    }
  };
  add(element);
  // Runs of plain spaces are kept, so that a secret which holds one is still recognised.
  return pieces.map((piece) => piece.replace(/\s*[\n\u200b]\s*/g, " ").trim()).filter(Boolean);
}

export function textOf(element: Element): string {
  return piecesOf(element).join(" ");
}

/** What a screen reader would call the element, short of its own content. */
export function labelOf(element: Element): string {
  const labels = [...referenced(element, "aria-labelledby"), ...((element as HTMLInputElement).labels ?? [])];
  const withoutFields = (label: Element): string[] => piecesOf(label, (part) => part.matches("select, textarea"));
  return element.ariaLabel || [...new Set(labels)].flatMap(withoutFields).join(" ");
}

/** Names an element for a message, such as `<div#cookies> "We use cookies"`. */
export function nameOf(element: Element): string {
  const mark = element.id ? `#${element.id}` : element.classList[0] ? `.${element.classList[0]}` : "";
  const [heading] = within(element, "h1, h2, h3, h4, [role=heading]", 100);
  const words = labelOf(element) || (is(element, "html") || is(element, "body") ? "" : textOf(heading ?? element));
  // Long text is left out and not cut, as half of a secret could not be redacted.
  return `<${element.localName}${mark}>${words && words.length <= 200 ? ` "${words}"` : ""}`;
}
