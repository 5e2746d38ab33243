import type { Changes, Command, Event, Handlers } from "../bridge.ts";
import type { Engine } from "./module.ts";
import { messageOf } from "./values.ts";

/**
 * Feeds one engine its events and carries out its commands. A reply that is
 * ready at once goes back in the same turn of the event loop, so the page cannot
 * change between a look at it and what follows from that.
 */
export class Pump {
  readonly #engine: Engine;
  readonly #handlers: Omit<Handlers, "abort" | "timer">;
  readonly #collect: () => Changes | undefined;
  readonly #onCrash: (error: unknown) => void;
  readonly #events: Event[] = [];
  readonly #requests = new Map<number, AbortController>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #clockOffset = performance.timeOrigin;
  #busy = false;
  #sameTurn = false;
  #stopped = false;

  constructor(
    engine: Engine,
    handlers: Omit<Handlers, "abort" | "timer">,
    collect: () => Changes | undefined,
    onCrash: (error: unknown) => void,
  ) {
    this.#engine = engine;
    this.#handlers = handlers;
    this.#collect = collect;
    this.#onCrash = onCrash;
  }

  send(...events: Event[]): void {
    if (this.#stopped) return;
    this.#events.push(...events);
    if (this.#busy) return;
    this.#busy = true;
    this.#sameTurn = false;
    for (let event = this.#events.shift(); event && !this.#stopped; event = this.#events.shift()) {
      for (const command of this.#handle(event)) this.#carryOut(command);
    }
    this.#busy = false;
  }

  /** Ends the engine's hold on the page: its timer, its dialogs and its handlers' signals. */
  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
    for (const request of this.#requests.values()) request.abort();
  }

  #handle(event: Event): Command[] {
    const changes = this.#collect();
    if (event.type === "flush" && !changes) return [];
    const sameTurn = this.#sameTurn;
    this.#sameTurn = true;
    try {
      return this.#engine(JSON.stringify({ ...event, now: this.#now(), sameTurn, changes }));
    } catch (error) {
      this.#onCrash(error);
      return [];
    }
  }

  /** A fine clock that never runs backwards. It catches up after the computer has slept. */
  #now(): number {
    const behind = Date.now() - (this.#clockOffset + performance.now());
    if (behind > 1000) this.#clockOffset += behind;
    return this.#clockOffset + performance.now();
  }

  #carryOut({ op, id, with: input }: Command): void {
    if (op === "timer") {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.send({ type: "tick" }), input);
    } else if (op === "abort") {
      this.#requests.get(input)?.abort();
      this.#requests.delete(input);
    } else {
      const request = new AbortController();
      const reply = (answer: { value?: unknown; error?: string }): void => {
        if (id === undefined) return;
        this.#requests.delete(id);
        this.send({ type: "reply", id, ...answer });
      };
      const fail = (error: unknown): void =>
        id === undefined ? reportError(error) : reply({ error: messageOf(error) });
      try {
        const value = this.#handlers[op](input as never, request);
        if (value instanceof Promise && id !== undefined) {
          this.#requests.set(id, request);
          value.then((later) => reply({ value: later }), fail);
        } else reply({ value });
      } catch (error) {
        fail(error);
      }
    }
  }
}
