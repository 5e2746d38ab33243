"use client";

// React hooks. Each declares something for as long as its component is mounted,
// and its functions are always those of the newest committed render.

import { createContext, createElement, type ReactNode, useContext, useEffect, useLayoutEffect, useState } from "react";
import {
  Binding,
  type ComponentAction,
  type ComponentFlow,
  type Declaration,
  type Kind,
  kinds,
} from "./adapters/binding.ts";
import type { Stepwell } from "./api.ts";
import type { Args, Check, Live, PageRecord, Region } from "./declaration.ts";

export type { ComponentAction, ComponentCheck, ComponentExpect, ComponentFlow } from "./adapters/binding.ts";

/** Fits the `ref` of any element, and never changes. */
export type ElementRef = (element: Element | null) => void;

/** Anything falsy declares nothing. */
type Optional<T> = T | false | null | undefined;

const Context = createContext<Stepwell | undefined>(undefined);

/** Gives the runtime to the hooks below it. Create the runtime once, outside any component. */
export function StepwellProvider({ stepwell, children }: { stepwell: Stepwell; children?: ReactNode }): ReactNode {
  return createElement(Context.Provider, { value: stepwell }, children);
}

export function useStepwell(): Stepwell {
  const sw = useContext(Context);
  if (!sw) throw new Error("Stepwell's hooks need a <StepwellProvider stepwell={createStepwell(…)}> above them.");
  return sw;
}

/** Declares an action. Put the ref on its control, or give it a `run`. */
export function useAction<A = Args>(action: Optional<ComponentAction<A>>): ElementRef {
  return useBinding(kinds.action, action);
}

/** Declares a flow. With the ref on an element, it is available only while that element is shown. */
export function useFlow<A = Args>(flow: Optional<ComponentFlow<A>>): ElementRef {
  return useBinding(kinds.flow, flow);
}

export function useRecord(record: Optional<PageRecord>): void {
  useBinding(kinds.record, record);
}

/** Declares a region. Put the ref on the element that bounds it, if one does. */
export function useRegion(region: Optional<Region>): ElementRef {
  return useBinding(kinds.region, region);
}

export function usePageState(key: string, value: Live<unknown>): void {
  useBinding(kinds.state, { id: key, read: typeof value === "function" ? value : () => value });
}

/** Names a check for `expect: { check: name }`. It stays fresh after the action's own component has unmounted. */
export function useCheck(name: string, check: Check): void {
  useBinding(kinds.check, { id: name, check });
}

// React 18 warns of layout effects on a server, where neither kind runs.
const useCommit = typeof document === "undefined" ? useEffect : useLayoutEffect;

/** Declares in the commit, so a render that React throws away declares nothing. */
function useBinding<T extends Declaration>(kind: Kind, value: Optional<T>): ElementRef {
  const sw = useStepwell();
  const [binding] = useState(() => new Binding(kind));
  useCommit(() => binding.set(sw, value));
  useCommit(() => binding.end, [binding]);
  return binding.attach;
}
