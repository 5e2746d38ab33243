import { randomId } from "./server.ts";
import type { AssistantState, Message } from "./state.ts";

/** Where a tab is in its conversations. It holds nothing that was said. */
export interface Place {
  conversationId: string;
  /** Whether the server has the conversation. */
  begun: boolean;
  /** Commands from before this time belong to another. */
  since: number;
}

export const newPlace = (): Place => ({ conversationId: randomId(), begun: false, since: Date.now() });

export const isOver = ({ status }: Message): boolean =>
  status === "Succeeded" || status === "Failed" || status === "Cancelled" || status === "TimedOut";

/** Holds the state, which is replaced and never changed, and the place, which outlasts a page load. */
export class Store {
  readonly listeners = new Set<(state: AssistantState) => void>();
  state: AssistantState;
  place = newPlace();
  readonly #key: string;

  constructor(app: string) {
    this.#key = `stepwell-assistant:${app}`;
    try {
      this.moveTo({ ...this.place, ...JSON.parse(sessionStorage.getItem(this.#key) ?? "{}") });
    } catch {
      // Without storage, each page starts a new conversation.
    }
    const lists = { messages: [], commands: [], questions: [], tools: [], handles: [] };
    const flags = { busy: false, slow: false, offline: false };
    this.state = { mode: "starting", conversationId: this.place.conversationId, ...lists, ...flags };
  }

  moveTo(place: Place): void {
    this.place = place;
    try {
      sessionStorage.setItem(this.#key, JSON.stringify(place));
    } catch {
      // As above.
    }
  }

  update(patch: Partial<AssistantState>): void {
    const state = { ...this.state, ...patch, conversationId: this.place.conversationId };
    state.busy = !state.messages.every(isOver) || state.commands.some(({ receipt }) => !receipt);
    // A message shows its own questions, and may be loaded after they were listed.
    const foreign = state.questions.filter(({ rootRunId }) => !state.messages.some(({ id }) => id === rootRunId));
    if (foreign.length < state.questions.length) state.questions = foreign;
    this.state = state;
    for (const listener of this.listeners) listener(state);
  }
}
