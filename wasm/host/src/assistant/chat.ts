// One conversation, kept in step with the server.

import type { Progress, Receipt, StepReport } from "../receipt.ts";
import { ownTimer } from "../timer.ts";
import { AssistantError, randomId, type Server, type ServerEvent } from "./server.ts";
import type { Message, Part } from "./state.ts";
import { isOver, type Store } from "./store.ts";

const slowAfterMs = 15_000;
const longestPauseMs = 8000;

const pause = (ms: number): Promise<void> => new Promise((resume) => ownTimer(resume, ms));

/** Adds a report to the steps of the flow that was called. Those of nested flows stay inside their step. */
export function withStep(steps: StepReport[] | undefined, { flow, depth, total, ...step }: Progress): StepReport[] {
  if (depth > 0) return steps ?? [];
  return [...(steps ?? []).filter(({ index }) => index < step.index), step];
}

export class Chat {
  readonly #server: Server;
  readonly #store: Store;
  #following = new AbortController();
  #slowTimer = 0;
  /** A message whose sending failed keeps its key, in case it did arrive. */
  #unconfirmed: { text: string; key: string } | undefined;

  constructor(server: Server, store: Store) {
    this.#server = server;
    this.#store = store;
  }

  /** Fetches the place's conversation, and follows an answer that is still being written. */
  async load(): Promise<void> {
    const { conversationId, begun } = this.#store.place;
    if (!begun) return;
    const path = `/api/assistant/conversations/${encodeURIComponent(conversationId)}`;
    const { messages = [] } = await this.#server.call<{ messages?: Message[] }>("GET", path).catch((error) => {
      if (error.code === "NOT_FOUND") return { messages: [] }; // it was deleted, or is another user's
      throw error;
    });
    if (conversationId !== this.#store.place.conversationId) return;
    for (const message of messages) {
      this.#put(message);
      void this.#findReceipt(message.id, [0]);
    }
    void this.#follow();
  }

  leave(): void {
    this.#following.abort();
    clearTimeout(this.#slowTimer);
  }

  async send(text: string, tab: string | undefined): Promise<void> {
    if (this.#unconfirmed?.text !== text) this.#unconfirmed = { text, key: randomId() };
    this.#store.moveTo({ ...this.#store.place, begun: true });
    const path = `conversations/${encodeURIComponent(this.#store.place.conversationId)}/messages`;
    try {
      await this.#post(path, { body: { text, tab }, headers: { "Idempotency-Key": this.#unconfirmed.key } });
      this.#unconfirmed = undefined;
    } catch (error) {
      const { code } = error as AssistantError;
      if (code === "CONFLICT" || code === "INVALID") {
        this.#unconfirmed = undefined;
        await this.load(); // another tab, or an earlier try, may have written
      }
      throw error;
    }
  }

  async stop(): Promise<void> {
    const last = this.#store.state.messages.at(-1);
    if (!last || isOver(last)) return;
    await this.#post(`messages/${last.id}/stop`);
    void this.#findReceipt(last.id, [50, 250, 1000, 4000]);
  }

  async retry(): Promise<void> {
    const last = this.#store.state.messages.at(-1);
    if (!last) throw new AssistantError("CONFLICT", "there is no message to try again");
    await this.#post(`messages/${last.id}/retry`);
  }

  /** Gives a call that was stopped its receipt, which is stored after its run has ended. */
  async #findReceipt(id: string, pausesMs: number[]): Promise<void> {
    const parts = (): Part[] => this.#store.state.messages.find((message) => message.id === id)?.parts ?? [];
    const stopped = (): Part | undefined =>
      parts().findLast(({ type, status, receipt }) => type === "page" && status === "Stopped" && !receipt);
    for (const pauseMs of pausesMs) {
      if (!stopped()) return;
      await pause(pauseMs);
      const [receipt] = await this.#server.list<Receipt>(`/api/receipts?runId=${id}&limit=1`).catch(() => []);
      const part = stopped();
      if (part && receipt && !parts().some((each) => each.receipt?.id === receipt.id))
        this.#edit(id, part, { receipt });
    }
  }

  async #post(path: string, request = {}): Promise<void> {
    const { conversationId } = this.#store.place;
    const message = await this.#server.call<Message>("POST", `/api/assistant/${path}`, request);
    if (conversationId !== this.#store.place.conversationId) return;
    this.#put(message);
    void this.#follow();
  }

  /** Takes the server's word for a message, and keeps what only live events have told. */
  #put(message: Message): void {
    const { messages } = this.#store.state;
    const before = messages.find(({ id }) => id === message.id);
    if (before && before.revision >= message.revision) return;
    const known = new Map(before?.parts.map((part) => [part.key, part]));
    const next = { ...message, parts: message.parts.map((part) => ({ ...known.get(part.key), ...part })) };
    this.#store.update({ messages: before ? messages.map((m) => (m === before ? next : m)) : [...messages, next] });
  }

  #edit(messageId: string, part: Part, patch: Partial<Part>): void {
    const messages = this.#store.state.messages.map((message) =>
      message.id === messageId
        ? { ...message, parts: message.parts.map((each) => (each === part ? { ...part, ...patch } : each)) }
        : message,
    );
    this.#store.update({ messages });
  }

  /** Follows the last message until it is over, through any number of broken connections. */
  async #follow(): Promise<void> {
    this.leave();
    this.#following = new AbortController();
    const { signal } = this.#following;
    const unfinished = (): Message | undefined => {
      const last = this.#store.state.messages.at(-1);
      return last && !isOver(last) && !signal.aborted ? last : undefined;
    };
    let pauseMs = 250;
    for (let message = unfinished(); message; message = unfinished()) {
      const { id } = message;
      const hear = (event: ServerEvent): void => {
        pauseMs = 250;
        if (!signal.aborted) this.#hear(id, event);
      };
      await this.#server.follow(`/api/assistant/messages/${id}/events`, signal, hear).catch((error) => {
        if (error.code === "NOT_FOUND") this.#store.update({ messages: [] }); // another tab deleted it
      });
      if (!unfinished()) break;
      this.#store.update({ offline: pauseMs > 250 });
      await pause(pauseMs * (0.5 + Math.random()));
      pauseMs = Math.min(2 * pauseMs, longestPauseMs);
    }
    if (!signal.aborted) this.#store.update({ slow: false, offline: false });
  }

  #hear(id: string, { type, step, data, value }: ServerEvent): void {
    if (this.#store.state.slow || this.#store.state.offline) this.#store.update({ slow: false, offline: false });
    if (type === "message") this.#put(value as unknown as Message);
    const running = this.#store.state.messages.at(-1)?.parts.filter(({ status }) => status === "Running") ?? [];
    const part = running.find(({ key }) => `${step}/`.startsWith(`${key}/`));
    if (part && type === "token") {
      const { offset, text } = data as { offset: number; text: string };
      this.#edit(id, part, { text: (offset ? (part.text ?? "") : "") + text });
    } else if (part?.type === "page" && type === "page.progress") {
      this.#edit(id, part, { steps: withStep(part.steps, data as unknown as Progress) });
    }
    clearTimeout(this.#slowTimer);
    if (running.some((each) => each.type === "text")) {
      this.#slowTimer = ownTimer(() => this.#store.update({ slow: true }), slowAfterMs);
    }
  }
}
