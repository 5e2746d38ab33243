import type { Changes, Command, Event, Handlers, Message } from "../bridge.ts";
import { ownTimer } from "../timer.ts";
import type { Engine } from "./module.ts";
import { messageOf } from "./values.ts";

type Letter = Pick<Message, "replyTo" | "body">;

/**
 * Feeds one engine its events and carries out its commands. A reply that is
 * ready at once goes back in the same turn of the event loop, so the page cannot
 * change between a look at it and what follows from that.
 */
export class Pump {
  readonly #engine: Engine;
  readonly #handlers: Omit<Handlers, "abort" | "timer">;
  readonly #collect: (sameTurn: boolean) => Changes | undefined;
  readonly #onCrash: (error: unknown) => void;
  readonly #letters: Letter[] = [];
  readonly #requests = new Map<number, AbortController>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #clockOffset = performance.timeOrigin;
  #busy = false;
  #sameTurn = false;
  #stopped = false;

  constructor(
    engine: Engine,
    handlers: Omit<Handlers, "abort" | "timer">,
    collect: (sameTurn: boolean) => Changes | undefined,
    onCrash: (error: unknown) => void,
  ) {
    this.#engine = engine;
    this.#handlers = handlers;
    this.#collect = collect;
    this.#onCrash = onCrash;
  }

  send(...events: Event[]): void {
    this.#post(...events.map((body) => ({ replyTo: 0, body })));
  }

  /** Ends the engine's hold on the page: its timer, its dialogs and its handlers' signals. */
  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
    for (const request of this.#requests.values()) request.abort();
  }

  #post(...letters: Letter[]): void {
    if (this.#stopped) return;
    this.#letters.push(...letters);
    if (this.#busy) return;
    this.#busy = true;
    this.#sameTurn = false;
    for (let letter = this.#letters.shift(); letter && !this.#stopped; letter = this.#letters.shift()) {
      for (const command of this.#handle(letter)) this.#carryOut(command);
    }
    this.#busy = false;
  }

  #handle({ replyTo, body }: Letter): Command[] {
    const sameTurn = this.#sameTurn;
    const changes = this.#collect(sameTurn);
    if (!replyTo && (body as Event).type === "flush" && !changes) return [];
    this.#sameTurn = true;
    try {
      return this.#engine({ now: this.#now(), sameTurn, changes, replyTo, body });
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

  #carryOut([op, id, input]: Command): void {
    if (op === "timer") {
      clearTimeout(this.#timer);
      this.#timer = ownTimer(() => this.send({ type: "tick" }), input);
    } else if (op === "abort") {
      this.#requests.get(input)?.abort();
      this.#requests.delete(input);
    } else {
      const request = new AbortController();
      const reply = (body: unknown): void => {
        this.#requests.delete(id);
        if (id) this.#post({ replyTo: id, body });
      };
      const fail = (error: unknown): void => {
        this.#requests.delete(id);
        if (id) this.send({ type: "failed", id, text: messageOf(error) });
        else reportError(error);
      };
      try {
        const value = this.#handlers[op](input as never, request);
        if (value instanceof Promise && id) {
          this.#requests.set(id, request);
          value.then(reply, fail);
        } else reply(value);
      } catch (error) {
        fail(error);
      }
    }
  }
}
