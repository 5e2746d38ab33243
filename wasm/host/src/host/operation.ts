// The commands with which the engine looks at the page and acts on it.

import type { Act, Handlers, Outcome, Sight } from "../bridge.ts";
import { elementOf, isShown } from "../dom/element.ts";
import { Lookout } from "../dom/lookout.ts";
import { perform, Refusal } from "../dom/primitives.ts";
import { probe } from "../dom/probe.ts";
import { read } from "../dom/read.ts";
import type { Courier } from "./courier.ts";
import type { Shared } from "./host.ts";
import { idle } from "./idle.ts";
import { current, outcomeOf, then } from "./values.ts";

type Ops = "begin" | "end" | "look" | "probe" | "dispatch" | "read" | "idle" | "busy" | "watch" | "region";

export function operationHandlers({ page, activity }: Shared, courier: Courier, life: AbortSignal): Handlers<Ops> {
  let wake = (): void => {};
  const lookout = new Lookout(() => wake(), life);

  const look = (): Sight => {
    courier.sense();
    return lookout.sight();
  };
  const busy = (): object => {
    activity.pause();
    courier.sense();
    return {
      requests: [...activity.requests].map(({ name }) => name),
      failed: activity.failed,
      leaving: lookout.leaving,
    };
  };
  const end = (): void => {
    page.retired = courier.onChange = activity.onChange = undefined;
    activity.forget();
    lookout.stop();
  };
  life.addEventListener("abort", end);

  const dispatch = (
    { action: id, primitive, args = {}, operationId, handoff }: Act,
    signal: AbortSignal,
  ): Outcome | Promise<Outcome> => {
    const action = page.actions.get(id);
    if (handoff) return {};
    if (action?.run) return then(action.run(args, { signal, operationId }), outcomeOf);
    const element = elementOf(action?.element);
    if (!element || !primitive) throw new Error("its element has left the page");
    try {
      perform(primitive, element, args);
      return {};
    } catch (error) {
      if (error instanceof Refusal) return { refused: error.message };
      throw error;
    }
  };

  return {
    begin() {
      page.retired = new Map();
      courier.onChange = activity.onChange = (): void => wake();
      lookout.start();
      return look();
    },
    end,
    look,
    busy,
    probe: (aim) => probe(page, aim, lookout),
    dispatch: (act, { signal }) => activity.track(() => dispatch(act, signal)),
    read: ({ action, primitive }) => read(elementOf(page.actions.get(action)?.element), primitive),
    idle: (_, { signal }) => idle(activity, signal).then(() => (signal.aborted ? undefined : busy())),
    watch: () =>
      new Promise<void>((resolve) => {
        wake = resolve;
      }),
    region(id) {
      const region = page.regions.get(id);
      if (!region || ("element" in region && !isShown(elementOf(region.element)))) return null;
      return { id, label: region.label, coverage: current(region.coverage) };
    },
  };
}
