// Follows the timers that steps set, as a field may hand on its value behind one.
// A timer outlives its step here: a debounce that is running takes the next value
// without setting another, so an earlier step's timer may be this step's too.

import type { Own } from "./timer.ts";
import { around, reportingTo, type View } from "./wrap.ts";

/** What has come between a gesture and something that it led to. */
export interface Chain {
  requests: number;
  /** The milliseconds that its timers asked for. A hidden tab takes longer. */
  waited: number;
}

interface Timer {
  ms: number;
  view: View;
  chain: Chain;
}

const own: Own = "stepwell.timer";
/** A chain that has waited so many milliseconds more than the limit is a clock. */
const slack = 1000;
/** The least that a timer counts for, so that a fast clock soon uses up the slack. */
const leastMs = 100;

export class Debounces {
  /** The longest timer that the step waits for. With 0 it waits for none. */
  limit = 0;

  readonly #timers = new Map<number, Timer>();
  readonly #chainNow: () => Chain | undefined;
  readonly #onEnd: (chain?: Chain) => void;
  /** The timer whose callback is running. It has no chain if no step led to it. */
  #running: Partial<Timer> | undefined;

  /** `chainNow` gives nothing when a new timer cannot be a step's. `onEnd` gets no chain for a timer that was cleared. */
  constructor(chainNow: () => Chain | undefined, onEnd: (chain?: Chain) => void) {
    this.#chainNow = chainNow;
    this.#onEnd = onEnd;
  }

  /** The lengths of the timers that the step has to wait for. */
  pending(): number[] {
    return [...this.#timers.values()].filter((timer) => this.#holds(timer)).map(({ ms }) => ms);
  }

  /** An interval counts until its first tick, which is how RxJS debounces. */
  follow(view: View, offset: number): void {
    for (const name of ["setTimeout", "setInterval"] as const) {
      const original = (view as Window)[name].bind(view);
      (view as Window)[name] = (run, ms, ...args): number => {
        if (typeof run !== "function" || args[0] === own) return original(run, ms, ...args);
        const callback = reportingTo(view, () => run.apply(view, args));
        const id = original(() => this.#fire(offset + id, callback), ms);
        this.#add(offset + id, Number(ms) || 0, view);
        return id;
      };
    }
    for (const name of ["clearTimeout", "clearInterval"] as const) {
      around(view, name, (_, [id]) => this.#holds(this.#take(offset + Number(id))) && this.#onEnd());
    }
  }

  drop(view: View): void {
    for (const [id, timer] of this.#timers) if (timer.view === view) this.#timers.delete(id);
  }

  #add(id: number, ms: number, view: View): void {
    const chain = this.#running ? this.#running.chain : this.#chainNow();
    if (!chain || chain.waited > this.limit + slack) return;
    this.#timers.set(id, { ms, view, chain: { ...chain, waited: chain.waited + Math.max(ms, leastMs) } });
  }

  #fire(id: number, callback: () => void): void {
    const timer = this.#take(id);
    if (this.#holds(timer)) this.#onEnd(timer?.chain);
    this.#running = timer ?? {};
    try {
      callback();
    } finally {
      this.#running = undefined;
    }
  }

  #take(id: number): Timer | undefined {
    const timer = this.#timers.get(id);
    this.#timers.delete(id);
    return timer;
  }

  #holds(timer: Timer | undefined): boolean {
    return !!timer && this.limit > 0 && timer.ms <= this.limit;
  }
}
