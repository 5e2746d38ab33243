// Gathers the facts about an action's target. The engine decides what they mean.

import type { Aim, Target } from "../bridge.ts";
import { current } from "../host/values.ts";
import type { Declared, Page } from "../page.ts";
import { controlOf, isDisabled, primitiveFor, surfaceOf } from "./control.ts";
import { elementOf, frameOf, holds, isShown } from "./element.ts";
import type { Lookout } from "./lookout.ts";
import { labelsOf, optionsIn } from "./options.ts";
import { hasList } from "./popup.ts";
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
  const reach = aim.reach && !target.reason && !target.unavailable;
  return { ...target, ...examine(action, element, { ...aim, reach }, lookout) };
}

function isInRegion(page: Page, id: string, element: Element | undefined): boolean {
  const region = page.regions.get(id);
  if (!region || !("element" in region)) return !!region;
  const bounds = elementOf(region.element);
  return !!bounds && isShown(bounds) && (!element || holds(bounds, element));
}

function examine(action: Declared, element: HTMLElement, aim: Aim, lookout: Lookout): Target {
  // A handler or a flow acts on no control, so its element only has to be there.
  const direct = !action.run && !action.isFlow;
  const primitive = action.primitive ?? (direct ? primitiveFor(element) : "click");
  const control = direct ? controlOf(element, primitive) : element;
  lookout.include(control);
  const facts = { primitive, secret: lookout.secrets.includes(control, action.secret) || undefined };
  const surface = surfaceOf(element);
  if (!isVisible(surface) || (primitive === "type" && !isShown(surfaceOf(control)))) return { ...facts, hidden: true };
  if (isDisabled(control, primitive)) return { ...facts, disabled: true };
  if (aim.options && primitive === "select" && !hasList(control)) {
    return { ...facts, options: labelsOf(optionsIn(control)) };
  }
  if (!aim.reach) return facts;
  return isMoving(surface) ? { ...facts, moving: true } : { ...facts, ...coverOf(surface) };
}

function isVisible(element: HTMLElement): boolean {
  const frame = frameOf(element);
  return isShown(element) && (!frame || isVisible(frame));
}
