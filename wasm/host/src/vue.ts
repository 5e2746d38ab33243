// Vue composables. Each declares something for as long as its component is
// mounted and active. Give a getter for a declaration that reads props or refs.

import {
  type App,
  type ComponentPublicInstance,
  type InjectionKey,
  inject,
  type MaybeRefOrGetter,
  onActivated,
  onBeforeUnmount,
  onDeactivated,
  onMounted,
  type Plugin,
  shallowRef,
  toValue,
  watchPostEffect,
} from "vue";
import {
  Binding,
  type ComponentAction,
  type ComponentFlow,
  type Declaration,
  type Kind,
  kinds,
} from "./adapters/binding.ts";
import type { Stepwell } from "./api.ts";
import type { Args, Check, PageRecord, Region } from "./declaration.ts";

export type { ComponentAction, ComponentCheck, ComponentExpect, ComponentFlow } from "./adapters/binding.ts";

/** Goes in `:ref`. On a component, it stands for that component's root element. */
export type ElementRef = (target: Element | ComponentPublicInstance | null) => void;

/** Anything falsy declares nothing. */
type Source<T> = MaybeRefOrGetter<T | false | null | undefined>;

const key: InjectionKey<Stepwell> = Symbol("stepwell");

/** Gives the runtime to every component of an app: `app.use(stepwellPlugin, sw)`. */
export const stepwellPlugin: Plugin<[Stepwell]> = {
  install: (app: App, sw: Stepwell) => app.provide(key, sw),
};

export function useStepwell(): Stepwell {
  const sw = inject(key, undefined);
  if (!sw) throw new Error("Stepwell's composables run in setup(), after app.use(stepwellPlugin, createStepwell(…)).");
  return sw;
}

/** Declares an action. Put the ref on its control, or give it a `run`. */
export function useAction<A = Args>(action: Source<ComponentAction<A>>): ElementRef {
  return useBinding(kinds.action, action);
}

/** Declares a flow. With the ref on an element, it is available only while that element is shown. */
export function useFlow<A = Args>(flow: Source<ComponentFlow<A>>): ElementRef {
  return useBinding(kinds.flow, flow);
}

export function useRecord(record: Source<PageRecord>): void {
  useBinding(kinds.record, record);
}

/** Declares a region. Put the ref on the element that bounds it, if one does. */
export function useRegion(region: Source<Region>): ElementRef {
  return useBinding(kinds.region, region);
}

export function usePageState(name: MaybeRefOrGetter<string>, value: MaybeRefOrGetter<unknown>): void {
  useBinding(kinds.state, () => ({ id: toValue(name), read: () => toValue(value) }));
}

/** Names a check for `expect: { check: name }`. It stays fresh after the action's own component has unmounted. */
export function useCheck(name: MaybeRefOrGetter<string>, check: Check): void {
  useBinding(kinds.check, () => ({ id: toValue(name), check }));
}

function useBinding<T extends Declaration>(kind: Kind, source: Source<T>): ElementRef {
  const sw = useStepwell();
  const binding = new Binding(kind);
  const active = shallowRef(false);
  const declare = (): void => binding.set(sw, active.value && toValue(source));
  const turn = (on: boolean) => (): void => {
    if (active.value === on) return;
    active.value = on;
    declare();
  };
  watchPostEffect(declare);
  onMounted(turn(true));
  onActivated(turn(true));
  onDeactivated(turn(false));
  onBeforeUnmount(turn(false));
  return (target) => binding.attach(target && "$el" in target ? () => target.$el : target);
}
