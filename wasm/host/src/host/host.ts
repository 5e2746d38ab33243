import type { Activity } from "../activity.ts";
import type { CallOptions, Events, Options } from "../api.ts";
import type { Call, Event, Handlers, Session } from "../bridge.ts";
import type { Description, Query } from "../description.ts";
import type { Page } from "../page.ts";
import type { Receipt } from "../receipt.ts";
import { Courier } from "./courier.ts";
import { hookHandlers } from "./hooks.ts";
import { lockHandlers } from "./locks.ts";
import { instantiate } from "./module.ts";
import { operationHandlers } from "./operation.ts";
import { personHandlers } from "./person.ts";
import { Pump } from "./pump.ts";
import { socketHandlers } from "./socket.ts";
import { Storage } from "./storage.ts";

/** What the loader hands over. */
export interface Shared {
  options: Options;
  page: Page;
  activity: Activity;
  session: { current: Session };
  emit<K extends keyof Events>(type: K, value: Events[K]): void;
  unanswered(action: string, reason: string, since: number): Receipt;
  /** Aborted by close(). */
  signal: AbortSignal;
}

interface Ticket {
  resolve(value: never): void;
  reject(error: Error): void;
  onStep?: CallOptions["onStep"];
  /** Gives the answer for when the engine stops, and none takes its place. */
  abandon?(reason: string): unknown;
}

/** An engine that crashes more often than this in a minute is not started again. */
const maxCrashes = 5;

/** Keeps an engine running for the page, and the promises that it has to answer. */
export class Host {
  ready: Promise<boolean>;
  readonly #module: WebAssembly.Module;
  readonly #shared: Shared;
  readonly #storage: Storage;
  readonly #otherTabs: BroadcastChannel;
  readonly #tickets = new Map<string, Ticket>();
  /** Tickets are journalled, so those of two documents must differ. */
  readonly #ticketPrefix = Math.random().toString(36).slice(2);
  #issued = 0;
  #crashes: number[] = [];
  #life = new AbortController();
  #pump: Promise<Pump>;

  constructor(module: WebAssembly.Module, shared: Shared) {
    const { options, signal } = shared;
    this.#module = module;
    this.#shared = shared;
    this.#storage = new Storage(`stepwell:${options.app ?? ""}`, signal);
    this.#otherTabs = new BroadcastChannel(`stepwell:${options.app ?? ""}`);
    this.#otherTabs.onmessage = (): void => void this.#send({ type: "reset" });
    [this.#pump, this.ready] = this.#start(hasNavigated());
    // A page back from the cache has a dead socket, and another document may have finished its work.
    addEventListener("pageshow", (event) => event.persisted && this.#restart("the page was left"), { signal });
    addEventListener("pagehide", () => this.#send({ type: "leaving" }), { signal });
    addEventListener("online", () => this.#send({ type: "online" }), { signal });
    signal.addEventListener("abort", () => {
      this.#otherTabs.close();
      this.#restart("the runtime was closed");
    });
  }

  execute(call: Call, { signal, onStep }: CallOptions): Promise<Receipt> {
    const ticket = this.#newTicket();
    const cancel = (): void => void this.#send({ type: "cancel", ticket });
    const events: Event[] = [{ type: "execute", ticket, call }];
    if (signal?.aborted) events.push({ type: "cancel", ticket });
    signal?.addEventListener("abort", cancel);
    const at = Date.now();
    const abandon = (reason: string): Receipt => this.#shared.unanswered(call.action, reason, at);
    return this.#ask<Receipt>(ticket, events, { onStep, abandon }).finally(() =>
      signal?.removeEventListener("abort", cancel),
    );
  }

  describe({ region, search, cursor, budget, developer }: Query): Promise<Description> {
    const ticket = this.#newTicket();
    const [words, place] = [search?.toString(), cursor?.toString()];
    const query = {
      region: region?.toString(),
      search: words,
      cursor: place,
      budget: Number(budget) | 0,
      developer: !!developer,
    };
    return this.#ask(ticket, [{ type: "describe", ticket, query }]);
  }

  reset(): Promise<void> {
    this.#otherTabs.postMessage("reset");
    return this.#send({ type: "reset" });
  }

  #newTicket(): string {
    return `${this.#ticketPrefix}.${++this.#issued}`;
  }

  async #ask<T>(ticket: string, events: Event[], hooks?: Pick<Ticket, "onStep" | "abandon">): Promise<T> {
    const life = this.#life;
    const pump = await this.#pump;
    if (life.signal.aborted) return this.#ask(ticket, events, hooks); // that engine would never answer
    return new Promise((resolve, reject) => {
      this.#tickets.set(ticket, { resolve, reject, ...hooks });
      pump.send(...events);
    });
  }

  #send(event: Event): Promise<void> {
    return this.#pump.then(
      (pump) => pump.send(event),
      () => {}, // there is no engine to tell
    );
  }

  #start(navigated: boolean): [Promise<Pump>, Promise<boolean>] {
    const { options, page, session } = this.#shared;
    const { signal } = this.#life;
    let onReady = (_: boolean): void => {};
    const ready = new Promise<boolean>((resolve) => {
      onReady = resolve;
      signal.addEventListener("abort", () => resolve(false));
    });
    const starting = instantiate(this.#module).then((engine) => {
      if (this.#shared.signal.aborted) throw new Error("the runtime was closed.");
      const send = (event: Event): void => pump.send(event);
      const courier = new Courier(page, () => send({ type: "flush" }), signal);
      const handlers = {
        ...operationHandlers(this.#shared, courier, signal),
        ...hookHandlers(page),
        ...personHandlers(options),
        ...socketHandlers(options, send, signal),
        ...lockHandlers(signal),
        ...this.#storage.handlers,
        ...this.#answerHandlers(),
        ready: (): void => onReady(true),
      };
      const pump = new Pump(engine, handlers, courier.collect, (error) => this.#crash(error));
      signal.addEventListener("abort", () => pump.stop());
      const setup = { app: options.app ?? "", sync: !!options.server, user: options.user?.toString(), navigated };
      send({ type: "start", setup: { ...setup, session: session.current } });
      return pump;
    });
    starting.catch(() => onReady(false));
    return [starting, ready];
  }

  #answerHandlers(): Handlers<"finish" | "resolve" | "step" | "change" | "connection" | "save" | "warn"> {
    const { emit, session } = this.#shared;
    const settle = (ticket: string, value: unknown): void => {
      this.#tickets.get(ticket)?.resolve(value as never);
      this.#tickets.delete(ticket);
    };
    return {
      finish({ tickets, receipt, replayed }) {
        for (const ticket of tickets ?? []) settle(ticket, receipt);
        if (!replayed) emit("receipt", receipt);
      },
      resolve: ({ ticket, description }) => settle(ticket, description),
      step: ({ tickets, callId, step }) => {
        emit("step", { ...step, callId });
        for (const ticket of tickets ?? []) this.#tickets.get(ticket)?.onStep?.(step);
      },
      change: () => emit("change", undefined),
      connection: (state) => emit("connection", state),
      save(saved) {
        session.current = saved;
      },
      warn: (text) => console.error(`Stepwell: ${text}`),
    };
  }

  #crash(error: unknown): void {
    console.error("Stepwell: the engine crashed.", error);
    this.#crashes = [...this.#crashes.filter((at) => at > Date.now() - 60_000), Date.now()];
    this.#restart("the runtime crashed");
  }

  /** The new engine answers the call that was running from its journal. Those that never began are turned away. */
  #restart(reason: string): void {
    const waiting = [...this.#tickets.keys()];
    this.#life.abort();
    this.#life = new AbortController();
    if (this.#shared.signal.aborted || this.#crashes.length > maxCrashes) {
      [this.#pump, this.ready] = [Promise.reject(new Error(`${reason}.`)), Promise.resolve(false)];
      this.#pump.catch(() => {}); // each later call reports it
    } else [this.#pump, this.ready] = this.#start(false);
    void this.ready.then((restarted) => {
      for (const ticket of waiting) {
        const { resolve, reject, abandon } = this.#tickets.get(ticket) ?? {};
        if (abandon && !restarted) resolve?.(abandon(reason) as never);
        else reject?.(new Error(`${reason} before it finished. Look at the page before calling it again.`));
        this.#tickets.delete(ticket);
      }
    });
  }
}

function hasNavigated(): boolean {
  const [entry] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  return entry?.type === "navigate";
}
