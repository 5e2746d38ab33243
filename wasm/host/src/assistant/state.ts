// What the headless assistant reports. Messages and questions mirror the server's.

import type { Tool } from "../description.ts";
import type { Json, Receipt, StepReport } from "../receipt.ts";

export interface AssistantState {
  /** Without a model or a server it is "palette": commands work, and messages do not. */
  mode: "starting" | "chat" | "palette";
  /** Why it is a palette. */
  problem?: Trouble;
  conversationId: string;
  messages: Message[];
  /** What the person ran by hand, oldest first. */
  commands: Command[];
  /** The open questions that runs outside this conversation have put to the person. */
  questions: Question[];
  /** What the page offers now. */
  tools: Tool[];
  /** The handles that can be resumed now. */
  handles: string[];
  /** Whether there is something for `stop` to end. */
  busy: boolean;
  /** The model has sent nothing for a while. */
  slow: boolean;
  /** The answer's stream is down, and is being connected again. */
  offline: boolean;
}

export interface Trouble {
  code: string;
  message?: string;
}

export interface Message {
  /** Also the id of its run. */
  id: string;
  text: string;
  createdAt: string;
  status:
    | "Pending"
    | "Running"
    | "WaitingForInput"
    | "WaitingForPage"
    | "Sleeping"
    | "Succeeded"
    | "Failed"
    | "Cancelled"
    | "TimedOut";
  revision: number;
  parts: Part[];
  error?: Trouble;
  /** How to go on after an error: call `retry`, or send another message. */
  remedy?: "retry" | "continue";
}

/** One piece of an answer. */
export interface Part {
  key: string;
  type: "text" | "page" | "tool" | "question";
  status: "Running" | "Waiting" | "Succeeded" | "Failed" | "Stopped";
  /** Markdown from a model, which grows while the part is running. Never put it in the page as HTML. */
  text?: string;
  name?: string;
  /** A page flow's steps so far, until there is a receipt. */
  steps?: StepReport[];
  receipt?: Receipt;
  question?: Question;
}

export interface Command {
  key: string;
  action: string;
  /** In Unix milliseconds. */
  at: number;
  /** The message that it came after, if any. */
  after?: string;
  steps: StepReport[];
  /** Absent while it runs. */
  receipt?: Receipt;
}

export interface Question {
  id: string;
  runId: string;
  rootRunId: string;
  flowId: string;
  type: "text" | "choice" | "confirmation";
  prompt: string;
  options?: string[];
  /** For the approval of a server's tool, `tool` and `arguments`. */
  details?: Json;
  status: "open" | "answered" | "expired" | "cancelled";
  expiresAt: string;
  answer?: { value: string | boolean };
}

export interface ConversationSummary {
  id: string;
  title: string;
  updatedAt: string;
}

/** A token with which the person's own agent reaches their tabs. */
export interface AgentToken {
  id: string;
  name: string;
  scope?: string;
  expiresAt: string;
}

export interface AgentTokenRequest {
  name: string;
  /** Such as "24h". */
  expiresIn?: string;
  scope?: string;
}

/** A new token. It cannot be read again. */
export interface AgentConnection {
  id: string;
  token: string;
  expiresAt: string;
  /** The server's MCP endpoint. */
  url: string;
  app: string;
}
