// Keeps the declarations equal to the document's attributes, at a cost that follows what changes.

import { Binding, type Declaration, kinds } from "../adapters/binding.ts";
import type { Stepwell } from "../api.ts";
import { attribute, isIgnored, isOwn, prefix, vouched } from "./attributes.ts";
import { checkNamed } from "./checks.ts";
import { names, readers } from "./declarations.ts";

type Kind = keyof typeof readers;

const declaring = [...Object.keys(readers), "check", "failure"].map((name) => `[${prefix}${name}]`).join();

/** Follows the document for as long as it lives. `onScript` hears of each script tag that arrives or changes. */
export function follow(sw: Stepwell, onScript: (tag: HTMLScriptElement) => void): void {
  const bindings = new WeakMap<Element, Partial<Record<Kind, Binding>>>();
  const checks = new Set<string>();
  let reported = false;

  function reportUnmarked(element: Element): void {
    if (reported) return;
    const fields = element.querySelectorAll(`[${prefix}field]`);
    const candidates = element.matches(declaring) ? [element, ...fields] : [];
    const unmarked = candidates.find((each) => !each.matches(vouched) && !isIgnored(each));
    if (!unmarked) return;
    reported = true;
    console.error(
      'Stepwell: an element without the attribute "stepwell" declares nothing. Add it, unless a user wrote this HTML.',
      unmarked,
    );
  }

  function declare(element: Element): void {
    const counts = element.isConnected && isOwn(element);
    if (element.isConnected) reportUnmarked(element);
    const own = bindings.get(element) ?? {};
    bindings.set(element, own);
    for (const kind of Object.keys(readers) as Kind[]) {
      const id = counts ? attribute(element, kind) : undefined;
      if (id === undefined) own[kind]?.end();
      else {
        own[kind] ??= new Binding(kinds[kind]);
        own[kind].set(sw, read(kind, element, id));
      }
    }
    for (const name of [attribute(element, "check"), attribute(element, "failure")]) {
      if (!counts || !name || checks.has(name)) continue;
      checks.add(name);
      sw.check(name, checkNamed(name));
    }
  }

  const observer = new MutationObserver((mutations) => {
    const touched = new Set<Element>();
    for (const { type, target, addedNodes, removedNodes } of mutations) {
      const element = target instanceof Element ? target : target.parentElement;
      // A record holds the text below it, and a script block its own.
      const reader = element?.closest(`[${prefix}record], script`);
      if (reader) touched.add(reader);
      for (const node of type === "attributes" ? [target] : [...addedNodes, ...removedNodes]) {
        if (!(node instanceof Element)) continue;
        for (const tag of node.isConnected ? [node, ...node.getElementsByTagName("script")] : []) {
          if (tag instanceof HTMLScriptElement) onScript(tag);
        }
        if (bindings.has(node) || node.matches(declaring)) touched.add(node);
        for (const below of node.querySelectorAll(declaring)) touched.add(below);
      }
    }
    touched.forEach(declare);
  });
  const attributeFilter = [...names.map((name) => prefix + name), "stepwell", "data-user"];
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributeFilter });
  document.querySelectorAll(declaring).forEach(declare);
}

/** An action or flow that cannot be read stays declared, and gives the cause to whoever calls it. */
function read(kind: Kind, element: Element, id: string): Declaration | undefined {
  try {
    return readers[kind](element, id);
  } catch (error) {
    const { message } = error as Error;
    console.error(`Stepwell: ${kind} "${id}" is declared wrongly: ${message}`, element);
    const refusing = { id, available: message };
    if (kind === "action") return { ...refusing, element };
    // The step is never reached; without one, its absence would be reported in place of the cause.
    return kind === "flow" ? ({ ...refusing, steps: [{ action: "unreadable" }] } as Declaration) : undefined;
  }
}
