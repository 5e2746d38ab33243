// Gathers the facts about an action's target. The engine decides what they mean.

import type { Aim, Target } from "../bridge.ts";
import type { Primitive } from "../declaration.ts";
import { current } from "../host/values.ts";
import type { Declared, Page } from "../page.ts";
import { elementOf, holds, is, isSecretField, isShown, lineage } from "./element.ts";
import type { Lookout } from "./lookout.ts";
import { coverOf, isMoving } from "./reach.ts";

export function probe(page: Page, aim: Aim, lookout: Lookout): Target {
  const action = page.actions.get(aim.action);
  const target: Target = {};
  if (!action) return { missing: true };
  if (action.available !== undefined) {
    const available: unknown = current(action.available);
    if (available instanceof Promise) throw new Error("available must not be async");
    if (typeof available === "string" && available) target.reason = available;
    else if (!available) target.unavailable = true;
  }
  if ("record" in action) target.record = String(current(action.record) ?? "");
  const element = elementOf(action.element);
  if (action.region && !isInRegion(page, action.region, element)) target.outOfRegion = true;
  if (!("element" in action)) return target;
  if (!element) return { ...target, missing: true };
  lookout.include(element.getRootNode());
  if (action.secret || isSecretField(element)) {
    target.secret = true;
    lookout.keepSecret(element);
  }
  return { ...target, ...examine(action, element, aim, !target.reason && !target.unavailable) };
}

function isInRegion(page: Page, id: string, element: Element | undefined): boolean {
  const region = page.regions.get(id);
  if (!region || !("element" in region)) return !!region;
  const bounds = elementOf(region.element);
  return !!bounds && isShown(bounds) && (!element || holds(bounds, element));
}

function examine(action: Declared, element: HTMLElement, aim: Aim, mayScroll: boolean): Target {
  const primitive = action.primitive ?? primitiveFor(element);
  if (!isShown(element)) return { primitive, hidden: true };
  if (isDisabled(element, primitive)) return { primitive, disabled: true };
  if (aim.options && is(element, "select")) return { primitive, options: optionsOf(element) };
  if (!aim.reach || !mayScroll) return { primitive };
  return isMoving(element) ? { primitive, moving: true } : { primitive, coveredBy: coverOf(element) };
}

function primitiveFor(element: HTMLElement): Primitive {
  if (is(element, "select")) return "select";
  if (is(element, "input")) {
    if (/^(checkbox|radio)$/.test(element.type)) return "check";
    return /^(button|submit|reset|image|file)$/.test(element.type) ? "click" : "type";
  }
  if (/^(checkbox|switch|radio)$/.test(element.role ?? "")) return "check";
  return is(element, "textarea") ? "type" : "click";
}

function isDisabled(element: HTMLElement, primitive: Primitive): boolean {
  if (element.matches(":disabled") || (primitive === "type" && element.matches("[readonly]"))) return true;
  return [...lineage(element)].some((each) => each.matches("[inert], [aria-disabled=true]"));
}

function optionsOf(select: HTMLSelectElement): string[] {
  return [...select.options].filter((option) => !option.disabled).map((option) => option.label);
}
