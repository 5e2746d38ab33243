import type { Activity } from "../activity.ts";
import { idle } from "../host/idle.ts";
import { ownTimer } from "../timer.ts";

/** Thrown when a control cannot take the argument, and holds what it held before. */
export class Refusal extends Error {}

/** A page that never idles does not hold up the next gesture for longer, in milliseconds. */
const maxSettle = 600;
const pollInterval = 50;
/** How long gestures may follow each other before the page gets a turn. */
const maxStreak = 50;

/** Lets the page catch up between the gestures of one primitive. Each wait throws once the step is cancelled. */
export class Pace {
  readonly #activity: Activity;
  readonly #nextChange: () => Promise<void>;
  readonly #signal: AbortSignal;
  #settledAt = performance.now();

  constructor(activity: Activity, nextChange: () => Promise<void>, signal: AbortSignal) {
    this.#activity = activity;
    this.#nextChange = nextChange;
    this.#signal = signal;
  }

  /** Waits until the framework has committed. */
  async settle(): Promise<void> {
    await atMost(maxSettle, idle(this.#activity, this.#signal));
    this.#signal.throwIfAborted();
    this.#activity.renew();
    this.#settledAt = performance.now();
  }

  /** Whether the last gesture shows already, as it does where rendering takes a microtask. Then the next need not wait. */
  async isDrawn(shows: () => boolean): Promise<boolean> {
    await undefined;
    return performance.now() - this.#settledAt < maxStreak && !this.#activity.requesting && shows();
  }

  /** Waits until `look` finds something. Its patience, in milliseconds, starts anew while a request is pending. */
  async until<T>(look: () => T, patience: number): Promise<T | undefined> {
    for (let since = performance.now(); ; await atMost(pollInterval, this.#nextChange())) {
      const late = performance.now() - since >= patience;
      await this.settle();
      const found = look();
      if (found) return found;
      if (this.#activity.requesting) since = performance.now();
      else if (late) return undefined;
    }
  }
}

function atMost(ms: number, wait: Promise<void>): Promise<void> {
  return new Promise((resolve) => {
    const timer = ownTimer(resolve, ms);
    void wait.then(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}
