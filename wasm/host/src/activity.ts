// Follows what a step sets going: frames, scrolling, requests and debounces.
// A browser cannot say what caused them, so those that begin between a dispatch and
// the next idle moment are taken as the step's, and so are their successors.
//
// This loads up front, because libraries keep the fetch that they find on import.

import { type Chain, Debounces } from "./debounces.ts";
import { around, reportingTo, type View } from "./wrap.ts";

/** A second frame is common before a commit; more than that is an animation. */
const maxFrames = 2;
/** A save, its refetch and what depends on that. A longer chain is polling. */
const maxRequestChain = 4;

/** The status of a request that the app may have given up on. Only for a read is that harmless. */
const unwanted = -1;

const unclaimed: Chain = { step: 0, requests: 0, waited: 0 };

export class Activity {
  /** The step's frames that have not run yet. */
  readonly frames = new Set<number>();
  readonly debounces = new Debounces(
    () => this.#chainOfTimer(),
    (chain) => this.#goOn(chain),
  );
  /** Set during an operation and until the first, as a flow may go on in a page that has just loaded. */
  operating = true;
  failed: string[] = [];
  onChange: (() => void) | undefined;
  /** Asks for a frame that no step waits for. */
  readonly untrackedFrame = requestAnimationFrame.bind(globalThis);
  readonly untrackedFetch = fetch.bind(globalThis);

  readonly #requests = new Set<{ name: string; view: View; chain: Chain }>();
  #open = false;
  #dispatching = false;
  #framesLeft = 0;
  #lastFrame = 0;
  #chain = unclaimed;
  #inOthersFrame = false;
  /** Requests that were not the step's and have just ended. The same one again is a poll. */
  readonly #polls = new Set<string>();
  readonly #followed = new WeakSet<Document>();
  #windows = 0;

  constructor() {
    this.follow(window);
  }

  /** Follows a window from now on: the page's own, or that of a same-origin frame. */
  follow(view: View): void {
    if (this.#followed.has(view.document)) return;
    this.#followed.add(view.document);
    const offset = this.#windows++ * 2 ** 32; // each window counts its frames and timers from 1
    this.debounces.follow(view, offset);
    this.#followFrames(view, offset);
    this.#followScrolling(view);
    this.#followFetch(view);
    this.#followXhr(view);
    if (view === window) return;
    // A frame that is left never ends what it had going.
    view.addEventListener("pagehide", () => {
      for (const request of this.#requests) if (request.view === view) this.#requests.delete(request);
      this.frames.clear();
    });
  }

  /** Runs a dispatch, and follows what begins from then until `pause`, with timers up to `debounce` long. */
  track<T>(dispatch: () => T, debounce: number): T {
    this.forget();
    this.debounces.beginStep(debounce);
    this.renew();
    this.#dispatching = true;
    try {
      return dispatch();
    } finally {
      this.#dispatching = false;
    }
  }

  /** Whether a request of the step's own is pending. */
  get requesting(): boolean {
    return [...this.#requests].some(({ chain }) => chain.step === this.debounces.step);
  }

  /** What is pending, as the engine's Activity has it. */
  pending(): { requests: string[]; deferred: string[]; debounce?: number } {
    const { step, limit, pending } = this.debounces;
    const own = [...this.#requests].filter(({ chain }) => chain.step === step);
    return {
      requests: own.filter(({ chain }) => !chain.waited).map(({ name }) => name),
      deferred: own.filter(({ chain }) => chain.waited).map(({ name }) => name),
      debounce: pending || own.length < this.#requests.size ? limit : undefined,
    };
  }

  /** Counts frames and chains anew, for the next gesture of one dispatch. */
  renew(): void {
    this.#reopen({ ...unclaimed, step: this.debounces.step });
  }

  pause(): void {
    this.#open = false;
    this.#polls.clear();
    this.frames.clear();
  }

  forget(): void {
    this.pause();
    this.#requests.clear();
    this.debounces.limit = 0;
    this.failed = [];
  }

  #reopen(chain: Chain): void {
    this.#open = true;
    this.#framesLeft = maxFrames;
    this.#chain = chain;
  }

  /** A field may start its debounce as it appears, which can be long after the step that opened it. */
  #chainOfTimer(): Chain | undefined {
    if (this.#inOthersFrame) return undefined;
    if (this.#open) return this.#chain;
    return this.operating && !this.debounces.limit ? unclaimed : undefined;
  }

  /** Something of the step's has ended. With its chain, what begins now is its successor. */
  #goOn(chain?: Chain): void {
    if (chain) this.#reopen(chain);
    this.onChange?.();
  }

  #followFrames(view: View, offset: number): void {
    const original = view.requestAnimationFrame.bind(view);
    view.requestAnimationFrame = (callback): number => {
      const id = original((time) => {
        const ours = this.frames.delete(offset + id);
        if (ours && time !== this.#lastFrame) {
          this.#lastFrame = time;
          this.#framesLeft--;
        }
        this.#inOthersFrame = !ours;
        try {
          reportingTo(view, callback)(time);
        } finally {
          this.#inOthersFrame = false;
        }
      });
      if (this.#open && this.#framesLeft > 0 && !this.#inOthersFrame) this.frames.add(offset + id);
      return id;
    };
    around(view, "cancelAnimationFrame", (_, [id]) => this.frames.delete(offset + id));
  }

  /** A scroll shows itself only in the next frame, and goes on while frames bring scroll events. */
  #followScrolling(view: View): void {
    let scrolling = false;
    const holdFrame = (): void => {
      if (!this.#open || this.#inOthersFrame) return;
      scrolling = true;
      const id = this.untrackedFrame(() => {
        const next = this.untrackedFrame(() => {
          this.frames.delete(next);
          scrolling = this.frames.size > 0;
        });
        if (this.frames.delete(id)) this.frames.add(next);
      });
      this.frames.add(id);
    };
    view.addEventListener("scroll", () => scrolling && holdFrame(), { capture: true, passive: true });
    for (const name of ["scrollTo", "scrollBy"] as const) {
      around(view, name, holdFrame);
      around(view.Element.prototype, name, holdFrame);
    }
    around(view.Element.prototype, "scrollIntoView", holdFrame);
  }

  #followFetch(view: View): void {
    const original = view.fetch.bind(view);
    view.fetch = (input, init): Promise<Response> => {
      const request = input instanceof view.Request ? input : undefined;
      const { end, follow } = this.#begin(
        view,
        init?.method ?? request?.method ?? "GET",
        request?.url ?? String(input),
      );
      return original(input, init).then(
        (response) => {
          end(response.status);
          if (follow) followBody(response, follow);
          return response;
        },
        (error: unknown) => {
          end(error instanceof view.DOMException && error.name === "AbortError" ? unwanted : 0);
          throw error;
        },
      );
    };
  }

  #followXhr(view: View): void {
    const opened = new WeakMap<XMLHttpRequest, [string, string]>();
    around(view.XMLHttpRequest.prototype, "open", (xhr, [method, url]) => opened.set(xhr, [method, String(url)]));
    around(view.XMLHttpRequest.prototype, "send", (xhr) => {
      const { end } = this.#begin(view, ...(opened.get(xhr) ?? ["GET", ""]));
      const finished = new AbortController();
      for (const type of ["readystatechange", "abort"]) {
        // Capturing, so that what the app's own handlers begin counts as a successor.
        const onEvent = (): void => {
          if (xhr.readyState !== xhr.DONE) return;
          finished.abort();
          end(xhr.status || unwanted); // an abort and an error look alike here
        };
        xhr.addEventListener(type, onEvent, { capture: true, signal: finished.signal });
      }
    });
  }

  /** Notes a request. `follow` holds it again while its body is read, if it is the step's. */
  #begin(view: View, method: string, url: string): { end: End; follow?: () => End } {
    const name = `${method.toUpperCase()} ${url.replace(/[?#].*/s, "").replace(/\/\/[^/]*@/, "//")}`;
    const chain = { ...this.#chain, requests: this.#chain.requests + 1 };
    if (!this.#open || chain.requests > maxRequestChain || (!this.#dispatching && this.#polls.has(name))) {
      return {
        end: (): void => {
          if (this.#open) this.#polls.add(name);
          this.onChange?.();
        },
      };
    }
    const follow = (): End => {
      const request = { name, view, chain };
      if (this.#open) this.#requests.add(request);
      return (status): void => {
        if (!this.#requests.delete(request)) return;
        if (status === 0 || (status === unwanted && !name.startsWith("GET "))) this.failed.push(`${name} (no answer)`);
        else if (Number(status) >= 400) this.failed.push(`${name} (${status})`);
        this.#goOn(chain);
      };
    };
    return { end: follow(), follow };
  }
}

/** Ends a request with its HTTP status: 0 for no answer, nothing if it does not matter. */
type End = (status?: number) => void;

/** Reading a whole body belongs to its request. Reading a stream does not. */
function followBody(response: Response, follow: () => End): void {
  for (const name of ["json", "text", "blob", "arrayBuffer", "formData"] as const) {
    const value = (): Promise<unknown> => {
      const end = follow();
      const read: Promise<unknown> = Object.getPrototypeOf(response)[name].call(response);
      return read.finally(end);
    };
    Object.defineProperty(response, name, { value, configurable: true, writable: true });
  }
}
