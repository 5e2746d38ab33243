// The commands with which the engine looks at the page and acts on it.

import type { Act, Handlers, Outcome, Sight } from "../bridge.ts";
import { controlOf, surfaceOf } from "../dom/control.ts";
import { elementOf, isShown } from "../dom/element.ts";
import { Lookout } from "../dom/lookout.ts";
import { Pace, Refusal } from "../dom/pace.ts";
import { primitives } from "../dom/primitives.ts";
import { probe } from "../dom/probe.ts";
import { read } from "../dom/read.ts";
import type { Moment } from "../page.ts";
import { Highlight } from "../ui/highlight.ts";
import type { Courier } from "./courier.ts";
import { debounceFinder } from "./debounce.ts";
import type { Shared } from "./host.ts";
import { idle, spendFrames } from "./idle.ts";
import { current, outcomeOf, some, then } from "./values.ts";

type Ops = "begin" | "end" | "look" | "probe" | "dispatch" | "read" | "idle" | "busy" | "watch" | "region";

export function operationHandlers(
  { options, page, activity }: Shared,
  courier: Courier,
  life: AbortSignal,
): Handlers<Ops> {
  let wake = (): void => {};
  const nextChange = (): Promise<void> =>
    new Promise((resolve) => {
      wake = resolve;
    });
  const highlight = new Highlight(activity.untrackedFrame, life);
  const lookout = new Lookout(() => {
    highlight.follow();
    wake();
  }, life);

  const alertChecks = (moment: Moment): void => {
    for (const id of page.checks.ids()) page.checks.get(id)?.check?.before?.(moment);
  };
  const look = (): Sight => {
    courier.sense();
    return lookout.sight();
  };
  const busy = (): object => {
    activity.pause();
    courier.sense();
    const { requests, deferred, debounce } = activity.pending();
    return {
      requests: some(requests),
      deferred: some(deferred),
      debounce,
      failed: some(activity.failed),
      leaving: lookout.leaving || undefined,
      routed: lookout.routed || undefined,
    };
  };
  const end = (): void => {
    page.retired = courier.onChange = activity.onChange = undefined;
    activity.forget();
    activity.operating = false;
    lookout.stop();
    highlight.release();
  };
  life.addEventListener("abort", end);

  const debounceOf = debounceFinder(options, page);
  const dispatch = (act: Act, signal: AbortSignal): Outcome | Promise<Outcome> => {
    const { primitive, args = {}, operationId, label = "" } = act;
    const action = page.actions.get(act.action);
    const element = elementOf(action?.element);
    alertChecks("dispatch");
    lookout.aimAt(element);
    highlight.release();
    if (act.handoff) {
      highlight.hold(element && surfaceOf(element), label);
      return {};
    }
    if (element && options.highlight !== false) highlight.flash(surfaceOf(element), label);
    if (element) activity.follow(element.ownerDocument.defaultView ?? window);
    if (action?.run) return then(action.run(args, { signal, operationId }), outcomeOf);
    if (!element || !primitive) throw new Error("its element has left the page");

    const control = controlOf(element, primitive);
    const pace = new Pace(activity, nextChange, signal);
    if (primitive === "type" || primitive === "select") lookout.notices.suspect(control);
    try {
      const done = primitives[primitive]({ element, control, args, pace, keepFocus: action?.keepFocus });
      return done instanceof Promise ? done.then(() => ({}), refusal) : {};
    } catch (error) {
      return refusal(error);
    }
  };

  return {
    begin() {
      page.retired = new Map();
      courier.onChange = activity.onChange = (): void => wake();
      activity.operating = true;
      lookout.start();
      spendFrames(activity);
      alertChecks("begin");
      return look();
    },
    end,
    look,
    busy,
    probe: (aim) => probe(page, aim, lookout),
    dispatch: (act, { signal }) => activity.track(() => dispatch(act, signal), debounceOf(act)),
    read: ({ action, primitive }) => read(elementOf(page.actions.get(action)?.element), primitive),
    idle: (_, { signal }) => idle(activity, signal).then(() => (signal.aborted ? undefined : busy())),
    async watch(_, { signal }) {
      let changed = false;
      spendFrames(activity, () => !changed && !signal.aborted);
      await nextChange();
      changed = true;
    },
    region(id) {
      const region = page.regions.get(id);
      if (!region || ("element" in region && !isShown(elementOf(region.element)))) return null;
      return { id, label: region.label, coverage: current(region.coverage) };
    },
  };
}

function refusal(error: unknown): Outcome {
  if (error instanceof Refusal) return { refused: error.message };
  throw error;
}
