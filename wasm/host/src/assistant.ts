// The assistant without a face: its state, and what a person can do with it. The panel is drawn from this.

import type { Stepwell } from "./api.ts";
import { Chat } from "./assistant/chat.ts";
import { Commands } from "./assistant/commands.ts";
import { AssistantError, Server } from "./assistant/server.ts";
import type * as State from "./assistant/state.ts";
import { newPlace, type Place, Store } from "./assistant/store.ts";
import type { Args } from "./declaration.ts";
import { type Link, linkKey } from "./link.ts";
import type { Receipt } from "./receipt.ts";
import { ownTimer } from "./timer.ts";

export type * from "./assistant/state.ts";
export { AssistantError };

/** A method that calls the server rejects with an AssistantError. */
export interface Assistant {
  /** Replaced on each change, so it suits useSyncExternalStore. */
  readonly state: State.AssistantState;
  /** Returns the function that stops listening. */
  subscribe(listener: (state: State.AssistantState) => void): () => void;
  /** Fetches the mode, the tools and this tab's conversation. Until then only questions are looked for. */
  refresh(): Promise<void>;

  /** Resolves once the server has the message. The answer comes through the state. */
  send(text: string): Promise<void>;
  /** Ends the answer and the commands under way. */
  stop(): Promise<void>;
  /** Answers the last message again from where that failed. */
  retry(): Promise<void>;
  answer(question: State.Question, value: string | boolean): Promise<void>;

  /** Runs an action or flow without the model. */
  run(action: string, args?: Args): Promise<Receipt>;
  resume(runId: string): Promise<Receipt>;

  /** The user's last 100, newest first. */
  conversations(): Promise<State.ConversationSummary[]>;
  /** Turns to one of them, or with no id to a new one. */
  openConversation(id?: string): Promise<void>;
  deleteConversation(id: string): Promise<void>;

  agentTokens(): Promise<State.AgentToken[]>;
  createAgentToken(request: State.AgentTokenRequest): Promise<State.AgentConnection>;
  revokeAgentToken(id: string): Promise<void>;

  /** Releases its timers and connections. An answer goes on without it. */
  close(): void;
}

const questionsEveryMs = 20_000;
/** The tools are read again only once the page is calm, so that no flow pays for it. */
const calmMs = 300;
const tokensPath = "/api/me/agent-tokens";

/** Call it in the browser. */
export function createAssistant(sw: Stepwell): Assistant {
  const link = (sw as unknown as Record<symbol, Link>)[linkKey];
  if (!link) throw new TypeError("createAssistant takes what createStepwell returned");
  const app = link.options.app ?? "";
  const [server, store] = [new Server(link), new Store(app)];
  const [chat, commands] = [new Chat(server, store), new Commands(sw, store)];
  let [awake, calmTimer, resets] = [false, 0, 0];

  async function lookForQuestions(): Promise<void> {
    if (!link?.options.server || document.hidden) return;
    const asked = resets;
    const questions = await server.list<State.Question>("/api/inputs").catch(() => store.state.questions);
    if (asked === resets && questions.length + store.state.questions.length > 0) store.update({ questions });
  }

  async function refresh(): Promise<void> {
    awake = true;
    await commands.lookAtPage();
    try {
      const { ready, problem } = await server.call<{ ready: boolean; problem?: State.Trouble }>(
        "GET",
        "/api/assistant",
      );
      await chat.load();
      store.update({ mode: ready ? "chat" : "palette", problem });
      const receipts = await server.list<Receipt & { tab: string }>("/api/receipts?limit=20");
      for (const receipt of receipts) if (receipt.tab === link?.tab()) commands.adopt(receipt);
    } catch (error) {
      const { code, message } = error as AssistantError;
      if (store.state.mode !== "chat") store.update({ mode: "palette", problem: { code, message } });
    }
    await lookForQuestions();
  }

  function turnTo(place: Place): void {
    chat.leave();
    store.moveTo(place);
    store.update({ messages: [], commands: [], slow: false, offline: false });
  }

  function pageChanged(): void {
    clearTimeout(calmTimer);
    if (awake) calmTimer = ownTimer(() => link?.isRunning() || commands.lookAtPage(), calmMs);
  }

  // The runtime announces reset() here, to every tab. What the last user saw must go.
  const resetsHeard = new BroadcastChannel(`stepwell:${app}`);
  resetsHeard.onmessage = (): void => {
    resets++;
    turnTo(newPlace());
    store.update({ questions: [], mode: "starting" });
    if (link.options.server) link.token(true).catch(() => {}); // the next request reports it
    if (awake) void refresh();
  };
  const questionTimer = setInterval(lookForQuestions, questionsEveryMs);
  const stops = [
    sw.on("change", pageChanged),
    sw.on("receipt", (receipt) => {
      commands.adopt(receipt);
      pageChanged();
    }),
    sw.on("connection", ({ connected }) => connected && (awake ? refresh() : lookForQuestions())),
  ];
  void sw.ready.then(lookForQuestions);

  return {
    get state() {
      return store.state;
    },
    subscribe(listener) {
      store.listeners.add(listener);
      return () => store.listeners.delete(listener);
    },
    refresh,
    async send(text) {
      await sw.ready;
      await chat.send(text, link.tab());
    },
    stop() {
      commands.stop();
      return chat.stop();
    },
    retry: () => chat.retry(),
    async answer({ runId, id }, value) {
      const path = `/api/flowRuns/${runId}/inputs/${id}/response`;
      await server.call("POST", path, { body: { value } }).finally(lookForQuestions);
    },
    run: (action, args = {}) => commands.run(action, args),
    resume: (runId) => commands.run("resume_flow", { runId }),
    conversations: () => server.list("/api/assistant/conversations"),
    async openConversation(id) {
      turnTo(id ? { ...newPlace(), conversationId: id, begun: true } : newPlace());
      await chat.load();
      await lookForQuestions();
    },
    async deleteConversation(id) {
      await server.call("DELETE", `/api/assistant/conversations/${encodeURIComponent(id)}`);
      if (id === store.place.conversationId) turnTo(newPlace());
    },
    agentTokens: () => server.list(tokensPath),
    async createAgentToken(body) {
      return {
        ...(await server.call<State.AgentConnection>("POST", tokensPath, { body })),
        url: server.url("/mcp"),
        app,
      };
    },
    revokeAgentToken: (id) => server.call("DELETE", `${tokensPath}/${encodeURIComponent(id)}`),
    close() {
      for (const stop of stops) stop();
      clearInterval(questionTimer);
      clearTimeout(calmTimer);
      resetsHeard.close();
      chat.leave();
    },
  };
}
