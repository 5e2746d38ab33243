// Follows the timers that steps set, as a field may hand on its value behind one.
// A timer outlives its step here: a debounce that is running takes the next value
// without setting another, so an earlier step's timer may be this step's too.

import type { Own } from "./timer.ts";
import { around, reportingTo, type View } from "./wrap.ts";

/** What has come between a gesture and something that it led to. */
export interface Chain {
  /** The number of the dispatch that began it, or 0 if none is known to have. */
  step: number;
  requests: number;
  /** The milliseconds that its timers asked for, and that the last one did. */
  waited: number;
  lastMs?: number;
}

interface Timer {
  ms: number;
  due: number;
  chain: Chain;
}

const own: Own = "stepwell.timer";
/** A chain that has waited so many milliseconds more than the limit is a clock. */
const slack = 1000;
/** The least that a timer counts for, so that a fast clock soon uses up the slack. */
const leastMs = 100;
/** A timer that is so many milliseconds late will not come: its frame has gone, or it was cleared unseen. */
const lostAfter = 1500;

export class Debounces {
  /** The longest timer that the step waits for. With 0 it waits for none. */
  limit = 0;
  /** Counts the dispatches. */
  step = 1;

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

  beginStep(limit: number): void {
    this.limit = limit;
    this.step++;
    for (const [id, { due }] of this.#timers) if (performance.now() > due + lostAfter) this.#timers.delete(id);
  }

  get pending(): boolean {
    return [...this.#timers.values()].some((timer) => this.#holds(timer));
  }

  /** An interval counts until its first tick, which is how RxJS debounces. */
  follow(view: View, offset: number): void {
    for (const name of ["setTimeout", "setInterval"] as const) {
      const original = (view as Window)[name].bind(view);
      (view as Window)[name] = (run, ms, ...args): number => {
        if (typeof run !== "function" || args[0] === own) return original(run, ms, ...args);
        const callback = reportingTo(view, () => run.apply(view, args));
        const id = original(() => this.#fire(offset + id, callback), ms);
        this.#add(offset + id, Number(ms) || 0);
        return id;
      };
    }
    for (const name of ["clearTimeout", "clearInterval"] as const) {
      around(view, name, (_, [id]) => this.#holds(this.#take(offset + Number(id))) && this.#onEnd());
    }
  }

  #add(id: number, ms: number): void {
    const chain = this.#running ? this.#running.chain : this.#chainNow();
    if (!chain || chain.waited > this.limit + slack) return;
    // What was there before the step and repeats itself is a clock or a poll.
    if (chain.step !== this.step && ms === chain.lastMs && ms >= leastMs) return;
    const waited = chain.waited + Math.max(ms, leastMs);
    this.#timers.set(id, { ms, due: performance.now() + ms, chain: { ...chain, waited, lastMs: ms } });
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
