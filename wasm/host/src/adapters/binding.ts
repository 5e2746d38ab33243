// Ties a declaration to a component's life. The React hooks and the Vue composables share it.

import type { Stepwell } from "../api.ts";
import type {
  Action,
  Args,
  Check,
  ElementSource,
  Expect,
  Flow,
  Live,
  PageRecord,
  Region,
  Registration,
} from "../declaration.ts";
import { current, then } from "../host/values.ts";
import { matches, sameKeys, snapshot } from "./snapshot.ts";

/** A check that is also told whether its component has left the page. */
export type ComponentCheck<A = Args> = (call: { args: A; params: Args; unmounted: boolean }) => unknown;

export interface ComponentExpect<A = Args> extends Omit<Expect<A>, "check" | "failWhen"> {
  check: ComponentCheck<A> | string;
  failWhen?: ComponentCheck<A> | string;
}

export type ComponentAction<A = Args> = Omit<Action<A>, "expect"> & { expect?: ComponentExpect<A> };
export type ComponentFlow<A = Args> = Omit<Flow<A>, "expect"> & { expect?: ComponentExpect<A> };

export interface Declaration {
  id: string | number;
  element?: ElementSource;
  expect?: ComponentExpect<never>;
  run?: unknown;
}

export interface Kind {
  declare(sw: Stepwell, value: never): Registration<never>;
  /** Whether it cannot work without an element, even before the ref has had one. */
  needsElement?(value: Declaration): boolean;
}

export const kinds = {
  action: { declare: (sw, action: Action) => sw.action(action), needsElement: ({ run }) => !run },
  flow: { declare: (sw, flow: Flow) => sw.flow(flow) },
  record: { declare: (sw, record: PageRecord) => sw.record(record) },
  region: { declare: (sw, region: Region) => sw.region(region) },
  state: { declare: (sw, { id, read }: { id: string; read: Live<unknown> }) => sw.state(id, read) },
  check: { declare: (sw, { id, check }: { id: string; check: Check }) => sw.check(id, check) },
} satisfies Record<string, Kind>;

/** One id's time in the page. A running call may keep using its functions after it has ended. */
interface Tenure {
  newest: Declaration;
  ended: boolean;
  /** Whether the runtime has called one of its functions since the last render. */
  asked?: boolean;
  taken?: Declaration;
  registration?: Registration<Declaration>;
}

export class Binding {
  readonly #kind: Kind;
  #sw: Stepwell | undefined;
  #tenure: Tenure | undefined;
  #attached: ElementSource;
  #everAttached = false;

  constructor(kind: Kind) {
    this.#kind = kind;
  }

  /** The ref for the element. */
  readonly attach = (element: ElementSource): void => {
    this.#attached = element;
    if (!element || this.#everAttached) return;
    this.#everAttached = true;
    if (this.#sw && this.#tenure) this.set(this.#sw, this.#tenure.newest);
  };

  readonly #element = (): ReturnType<Extract<ElementSource, () => unknown>> => current(this.#attached);

  /** Makes the page declare exactly this, or nothing. The runtime hears only of what has changed. */
  set(sw: Stepwell, given: Declaration | false | null | undefined): void {
    if (!given || sw !== this.#sw || given.id !== this.#tenure?.newest.id) this.end();
    if (!given) return;
    const value = this.#withElement(given);
    this.#sw = sw;
    this.#tenure ??= { newest: value, ended: false };
    const tenure = this.#tenure;
    const { taken, registration, asked } = tenure;
    tenure.newest = value;
    tenure.asked = false;
    if (matches(taken, value)) {
      if (asked) registration?.update({}); // a wait may hang on the answer, and the new closure may give another
      return;
    }
    tenure.taken = snapshot(value, () => {
      tenure.asked = true;
      return tenure.newest;
    });
    const declared = tellingOfUnmount(tenure.taken, tenure);
    if (taken && sameKeys(taken, value)) registration?.update(declared);
    else {
      // An update can add and change fields, but not take one away.
      tenure.registration = this.#kind.declare(sw, declared as never) as Registration<Declaration>;
      registration?.dispose();
    }
  }

  readonly end = (): void => {
    if (!this.#tenure) return;
    this.#tenure.ended = true;
    this.#tenure.registration?.dispose();
    this.#tenure = undefined;
  };

  /** Gives the element as a function, so that a snapshot does not copy a ref. */
  #withElement(value: Declaration): Declaration {
    const { element } = value;
    if (element !== undefined) return { ...value, element: () => current(element) };
    return this.#everAttached || this.#kind.needsElement?.(value) ? { ...value, element: this.#element } : value;
  }
}

const staleHint =
  "its component has unmounted, so any props or state that the check reads are old; declare it with useCheck in a component that stays";

function tellingOfUnmount(value: Declaration, tenure: Tenure): Declaration {
  if (!value.expect) return value;
  const expect = { ...value.expect };
  const { check, failWhen } = expect;
  if (typeof check === "function") {
    const explained = (verdict: unknown): unknown => verdict || (tenure.ended && staleHint);
    expect.check = (call): unknown => then(check({ ...call, unmounted: tenure.ended }), explained);
  }
  if (typeof failWhen === "function")
    expect.failWhen = (call): unknown => failWhen({ ...call, unmounted: tenure.ended });
  return { ...value, expect };
}
