// Checks that are written as markup: the server renders the evidence, and nothing is evaluated.

import type { Args, Check } from "../declaration.ts";
import { isShown } from "../dom/element.ts";
import { attribute, isIgnored, json, prefix, textOf } from "./attributes.ts";

/** A `check` holds while any element of its name is evidence. A `failure` gives that element's text as its reason. */
export function checkNamed(name: string): Check {
  const marked = (kind: string): Element[] =>
    [...document.querySelectorAll(`[${prefix}${kind}="${CSS.escape(name)}"]`)].filter((each) => !isIgnored(each));
  return ({ args, params }) => {
    const counts = (element: Element): boolean => isFor(element, { ...params, ...args }) && isEvidence(element);
    const failure = marked("failure").find(counts);
    return failure ? textOf(failure) || name : marked("check").some(counts);
  };
}

/** Markup has no types, so values are compared as text. */
function isFor(element: Element, call: Args): boolean {
  const wanted = Object.entries(json(element, "for") ?? {});
  return wanted.every(([name, value]) => name in call && String(call[name]) === String(value));
}

function isEvidence(element: Element): boolean {
  const [present, absent] = [attribute(element, "present"), attribute(element, "absent")];
  if (!present && !absent) return element.matches("meta, template") || isShown(element);
  const shows = (selector: string): boolean => [...document.querySelectorAll(selector)].some((each) => isShown(each));
  return (!present || shows(present)) && (!absent || !shows(absent));
}
