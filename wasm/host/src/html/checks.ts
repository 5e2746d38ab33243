// Checks that are written as markup: the server renders the evidence, and nothing is evaluated.

import type { Args } from "../declaration.ts";
import { isShown } from "../dom/element.ts";
import type { Moment, Witness } from "../page.ts";
import { attribute, isOwn, json, prefix, textOf } from "./attributes.ts";

/** A message as it was. Writing the same words again gives it a new first child. */
type Sighting = { first: Node | null; words: string };

/**
 * A `check` holds while any element of its name is evidence. A `failure` gives that element's text as its reason.
 * A message that was already showing before the step speaks of an earlier one, and is neither.
 */
export function checkNamed(name: string): Witness {
  const marked = (kind: string): Element[] =>
    [...document.querySelectorAll(`[${prefix}${kind}="${CSS.escape(name)}"]`)].filter(isOwn);
  const showing = new Map<Moment, Map<Element, Sighting>>();

  const check: Witness = ({ args, params }, since) => {
    const old = since && showing.get(since);
    for (const [element, { first, words }] of old ?? []) {
      if (!isEvidence(element) || element.firstChild !== first || wordsOf(element) !== words) old?.delete(element);
    }
    const counts = (element: Element): boolean => isFor(element, { ...params, ...args }) && isEvidence(element);
    const isNew = (element: Element): boolean => !old?.has(element);
    const failure = marked("failure").filter(counts).find(isNew);
    if (failure) return textOf(failure) || name;
    const evidence = marked("check").filter(counts);
    return evidence.some(isNew) || (evidence.length > 0 && "its message was showing before, and has not changed");
  };
  check.before = (moment): void => {
    const messages = [...marked("check"), ...marked("failure")].filter((each) => isMessage(each) && isEvidence(each));
    showing.set(moment, new Map(messages.map((each) => [each, { first: each.firstChild, words: wordsOf(each) }])));
  };
  return check;
}

function wordsOf(element: Element): string {
  return `${attribute(element, "for")} ${element.textContent}`;
}

/** Markup has no types, so values are compared as text. */
function isFor(element: Element, call: Args): boolean {
  const wanted = Object.entries(json(element, "for") ?? {});
  return wanted.every(([name, value]) => name in call && String(call[name]) === String(value));
}

/** A check with selectors is about the state of the page, however long that has been so. */
function isMessage(element: Element): boolean {
  return !attribute(element, "present") && !attribute(element, "absent");
}

function isEvidence(element: Element): boolean {
  if (isMessage(element)) return element.matches("meta, template") || isShown(element);
  const [present, absent] = [attribute(element, "present"), attribute(element, "absent")];
  const shows = (selector: string): boolean => [...document.querySelectorAll(selector)].some((each) => isShown(each));
  return (!present || shows(present)) && (!absent || !shows(absent));
}
