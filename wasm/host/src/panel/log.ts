// The conversation as rows: messages with their answers, commands, and questions from elsewhere.

import type { AssistantState, Command, Message, Part } from "../assistant.ts";
import type { Receipt } from "../receipt.ts";
import { el } from "../ui/dialog.ts";
import { icon } from "./icons.ts";
import { markdown } from "./markdown.ts";
import { button, type Context, type Row, spoken } from "./parts.ts";
import { questionCard } from "./question.ts";
import { type Work, workCard } from "./receipt.ts";
import { fill, humanize, type PanelWords, sentence, wordsFor } from "./words.ts";

export class Log {
  readonly #context: Context;
  /** Tools come and go with the page, and their receipts stay. */
  readonly #titles = new Map<string, string>();

  constructor(context: Context) {
    this.#context = context;
  }

  rows(state: AssistantState): Row[] {
    for (const { id, desc } of state.tools) this.#titles.set(id, desc);
    this.#titles.set("resume_flow", this.#context.words.resuming);
    const commandsAfter = (id?: string): Row[] =>
      state.commands.filter(({ after }) => after === id).map((command) => this.#command(command, state));
    return [
      ...commandsAfter(undefined),
      ...state.messages.flatMap((message) => [...this.#message(message, state), ...commandsAfter(message.id)]),
      ...state.questions.map((question) => ({
        key: question.id,
        inputs: [],
        draw: () => questionCard(question, true, this.#context),
      })),
    ];
  }

  #message(message: Message, state: AssistantState): Row[] {
    const { words } = this.#context;
    const { id, text, parts, error } = message;
    const draw = (): HTMLElement => el("p", { className: "said plain", dir: "auto" }, spoken(`${words.you}: `), text);
    const rows = [
      { key: id, inputs: [], draw },
      ...parts.flatMap((part) => this.#part(`${id}/${part.key}`, part, state)),
    ];
    const isLast = message === state.messages.at(-1);
    const note = isLast && progressOf(message, state, words);
    if (note) rows.push({ key: "note", inputs: [note], draw: () => aside("running", note) });
    if (error) rows.push({ key: `${id}/error`, inputs: [error, isLast], draw: () => this.#trouble(message, isLast) });
    return rows;
  }

  #part(key: string, part: Part, state: AssistantState): Row[] {
    const { words } = this.#context;
    const { type, status, name = "", question, steps, receipt } = part;
    const active = status === "Running" || status === "Waiting";
    if (type === "page") return [this.#work(key, name, { steps, receipt, lost: !active && !receipt }, state)];
    if (question) return [{ key, inputs: [question.status], draw: () => questionCard(question, false, this.#context) }];
    if (type === "tool") {
      const text = name === "describe_page" ? words.readPage : fill(words.usedTool, { name });
      const mark = active ? "running" : status === "Succeeded" ? "done" : "failed";
      return [{ key, inputs: [mark], draw: () => aside(mark, text) }];
    }
    const text = spokenText(part);
    return text ? [{ key, inputs: [text], draw: () => markdown(text, words) }] : [];
  }

  #command({ key, action, steps, receipt }: Command, state: AssistantState): Row {
    return this.#work(key, action, { steps, receipt }, state);
  }

  #work(key: string, called: string, known: Omit<Work, "title" | "resumable">, state: AssistantState): Row {
    const [action = ""] = (known.receipt?.action ?? called).split("@");
    const title = this.#titles.get(action) || humanize(action);
    const handle = known.receipt?.error?.resume?.runId;
    const resumable =
      !!handle && !state.busy && state.handles.includes(handle) && lastWith(handle, state) === known.receipt;
    const inputs = [title, resumable, known.steps, known.receipt?.id, known.lost];
    return { key, inputs, draw: () => workCard({ ...known, title, resumable }, this.#context) };
  }

  #trouble(message: Message, isLast: boolean): HTMLElement {
    const { words, assistant, attempt } = this.#context;
    const stopped = message.status === "Cancelled";
    const remedy =
      message.remedy === "retry"
        ? button(words.retry, "", () => attempt(() => assistant.retry()))
        : button(words.continue, "", () => attempt(() => assistant.send(words.continue)));
    const { code, message: cause } = message.error ?? { code: "" };
    const details = [code, cause, fill(words.reference, { id: message.id })].filter(Boolean).join("\n");
    return el(
      "div",
      { className: stopped ? "stopped" : "card trouble" },
      el("p", {}, troubleText(message, words)),
      !stopped && el("details", {}, el("summary", {}, words.details), el("p", { className: "plain" }, details)),
      isLast && remedy,
    );
  }
}

export function troubleText({ error }: Message, words: PanelWords): string {
  return wordsFor(words, error?.code ?? "") ?? (error?.message ? sentence(error.message) : words.unexpected);
}

/** Some servers stream a model's thinking as the start of its text. */
const spokenText = ({ text = "" }: Part): string => text.replace(/^\s*<think>.*?(<\/think>|$)/s, "").trim();

/** A handle that failed again is in several receipts, of which the newest offers it. */
function lastWith(handle: string, { messages, commands }: AssistantState): Receipt | undefined {
  return [...messages.flatMap(({ parts }) => parts), ...commands]
    .flatMap(({ receipt }) => (receipt?.error?.resume?.runId === handle ? [receipt] : []))
    .sort((a, b) => a.at - b.at)
    .at(-1);
}

/** What to say while an answer shows nothing of its own. */
function progressOf({ status, parts }: Message, { slow, offline }: AssistantState, words: PanelWords): string | false {
  if (offline) return words.offline;
  if (status === "WaitingForPage") return words.waitingForPage;
  // Someone who has just answered sees their question close before the run goes on.
  if (status === "WaitingForInput") return !parts.some(({ question }) => question) && words.waitingForOther;
  if (status !== "Pending" && status !== "Running" && status !== "Sleeping") return false;
  if (slow) return words.slow;
  return (
    !parts.some((part) => part.status === "Running" && (part.type !== "text" || spokenText(part))) && words.working
  );
}

function aside(mark: "running" | "done" | "failed", text: string): HTMLElement {
  return el("p", { className: "note" }, icon(mark), text);
}
