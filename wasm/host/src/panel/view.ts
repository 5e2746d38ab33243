// The inside of the panel: its frame, and which of its parts is showing.

import type { Assistant, AssistantState } from "../assistant.ts";
import { ownTimer } from "../timer.ts";
import { el } from "../ui/dialog.ts";
import cardsCss from "./cards.css";
import { Composer } from "./composer.ts";
import { connectPage } from "./connect.ts";
import controlsCss from "./controls.css";
import { historyPage } from "./history.ts";
import { Log, troubleText } from "./log.ts";
import type { PanelOptions } from "./options.ts";
import { Palette } from "./palette.ts";
import { button, type Context, iconButton, Rows } from "./parts.ts";
import { verdictOf } from "./receipt.ts";
import viewCss from "./view.css";
import { setupRows, welcomeRow } from "./welcome.ts";
import { english, type PanelWords, sentence, wordsFor } from "./words.ts";

/** The least time between two drawings, which keeps a fast stream cheap. */
const drawEveryMs = 30;

export class View {
  readonly #context: Context;
  readonly #options: PanelOptions;
  readonly #panel = el("div", { className: "panel", hidden: true });
  readonly #title = el("h2");
  readonly #scroller = el("section", { className: "log", tabIndex: 0 });
  readonly #setup = el("div");
  readonly #rows = { log: new Rows(this.#scroller), setup: new Rows(this.#setup) };
  readonly #alert = el("p", { className: "alert", role: "alert" });
  readonly #status = el("p", { className: "spoken", role: "status" });
  readonly #dock = el("div", { className: "dock" });
  readonly #buttons: Record<"back" | "add" | "history" | "plug" | "stop" | "chat", HTMLElement>;
  readonly #log: Log;
  readonly #palette: Palette;
  readonly #composer: Composer;
  #page: { title: string; element: HTMLElement } | undefined;
  #choosing = false;
  #drawn: AssistantState;
  #timer = 0;
  #followsEnd = true;

  constructor(frame: HTMLElement, assistant: Assistant, options: PanelOptions, close: () => void) {
    const words = { ...english, ...options.words };
    const context = { assistant, words, attempt: (work: () => Promise<unknown>) => this.#attempt(work) };
    [this.#context, this.#options, this.#drawn] = [context, options, assistant.state];
    this.#buttons = {
      back: iconButton("back", words.back, () => this.#turnTo()),
      add: iconButton("add", words.newConversation, () => this.#attempt(() => this.#startOver())),
      history: iconButton("history", words.history, () =>
        this.#turnTo({ title: words.history, element: historyPage(context, () => this.#turnTo()) }),
      ),
      plug: iconButton("plug", words.connect, () =>
        this.#turnTo({ title: words.connect, element: connectPage(context) }),
      ),
      stop: button(words.stop, "stop", () => this.#attempt(() => assistant.stop())),
      chat: iconButton("close", words.back, () => this.#choose(false)),
    };
    this.#log = new Log(context);
    this.#palette = new Palette(context, this.#buttons.chat, () => this.#choosing && this.#choose(false));
    this.#composer = new Composer(context, () => this.#choose(true));
    this.#assemble(frame, close);
    assistant.subscribe((state) => {
      if (state.mode === "starting") this.#forgetUser();
      if (!this.#panel.hidden) this.#timer ||= ownTimer(() => this.#draw(), drawEveryMs);
    });
  }

  show(open: boolean, focus: boolean): void {
    this.#panel.hidden = !open;
    if (!open) return;
    this.#draw();
    if (focus) this.#focus();
    void this.#context.assistant.refresh().then(() => {
      this.#draw();
      if (focus && this.#scroller.matches(":focus")) this.#focus();
    });
  }

  #assemble(frame: HTMLElement, close: () => void): void {
    const { words } = this.#context;
    const { back, add, history, plug, stop } = this.#buttons;
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(controlsCss + viewCss + cardsCss);
    const root = frame.getRootNode() as ShadowRoot;
    root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];

    this.#scroller.ariaLabel = words.conversation;
    this.#scroller.onscroll = (): void => {
      const { scrollHeight, scrollTop, clientHeight } = this.#scroller;
      this.#followsEnd = scrollHeight - scrollTop - clientHeight < 40;
    };
    this.#dock.append(stop, this.#palette.element, this.#composer.element);
    const bar = el(
      "div",
      { className: "bar" },
      back,
      this.#title,
      add,
      history,
      plug,
      iconButton("close", words.close, close),
    );
    this.#panel.append(bar, this.#setup, this.#scroller, this.#alert, this.#dock, this.#status);
    this.#panel.part.add("panel");
    this.#panel.onkeydown = (event): void => {
      if (event.key !== "Escape" || event.isComposing) return;
      event.preventDefault();
      if (this.#page) this.#turnTo();
      else if (this.#palette.browse()) this.#focus();
      else if (this.#choosing) this.#choose(false);
      else close();
    };
    frame.append(this.#panel);
  }

  #draw(): void {
    clearTimeout(this.#timer);
    this.#timer = 0;
    const { words, assistant } = this.#context;
    const { state } = assistant;
    const { back, add, history, plug, stop, chat } = this.#buttons;
    const [page, chatting] = [this.#page, state.mode === "chat"];
    const choosing = this.#choosing || state.mode === "palette";
    const connects =
      state.mode !== "starting" && state.problem?.code !== "NO_SERVER" && this.#options.connect !== false;
    const rows = this.#log.rows(state);
    const shown = new Map([
      [back, !!page],
      [add, !page && rows.length > state.questions.length],
      [history, !page && chatting],
      [plug, !page && connects],
      [stop, choosing && state.busy],
      [chat, chatting],
      [this.#palette.element, choosing],
      [this.#composer.element, chatting && !choosing],
      [this.#dock, !page && state.mode !== "starting"],
      [this.#scroller, !page],
      [this.#setup, !page],
    ]);
    for (const [element, visible] of shown) if (element.hidden === visible) element.hidden = !visible;
    const title = page?.title ?? words.title;
    if (this.#title.textContent !== title) this.#title.textContent = title;

    if (rows.length === state.questions.length && state.mode !== "starting") {
      rows.unshift(welcomeRow(state, this.#options.suggestions ?? [], this.#palette, this.#context));
    }
    this.#rows.log.show(rows);
    this.#rows.setup.show(setupRows(state, this.#context));
    this.#composer.draw(state.busy);
    if (choosing) this.#palette.draw();
    if (this.#followsEnd) this.#scroller.scrollTop = this.#scroller.scrollHeight;
    this.#conclude(state);
  }

  /** Once work has ended or needs the person: says so, and takes back a focus that the flow left nowhere. */
  #conclude(state: AssistantState): void {
    const news = newsOf(state, this.#context.words);
    const idle = !state.busy || state.messages.at(-1)?.status === "WaitingForInput";
    if (this.#drawn.busy || state.busy) this.#status.textContent = idle ? news : "";
    if (this.#drawn.busy && !state.busy && document.activeElement === document.body) this.#focus();
    this.#drawn = state;
  }

  #focus(): void {
    const { mode } = this.#context.assistant.state;
    if (this.#page) this.#buttons.back.focus();
    // On a touch screen a focused field would raise the keyboard over the answer.
    else if (mode === "starting" || matchMedia("(pointer: coarse)").matches) this.#scroller.focus();
    else if (this.#choosing || mode === "palette") this.#palette.focus();
    else this.#composer.focus();
  }

  #turnTo(page?: { title: string; element: HTMLElement }): void {
    this.#page?.element.remove();
    this.#page = page;
    this.#alert.textContent = "";
    if (page) this.#scroller.after(page.element);
    this.#draw();
    this.#focus();
  }

  #choose(choosing: boolean): void {
    this.#choosing = choosing;
    this.#palette.browse();
    this.#draw();
    this.#focus();
    if (choosing) void this.#context.assistant.refresh();
  }

  async #startOver(): Promise<void> {
    await this.#context.assistant.openConversation();
    this.#turnTo();
  }

  /** After a sign-out nothing that was typed or listed may stay. */
  #forgetUser(): void {
    this.#page?.element.remove();
    this.#page = undefined;
    this.#composer.clear();
    this.#palette.browse();
  }

  async #attempt(work: () => Promise<unknown>): Promise<boolean> {
    this.#alert.textContent = "";
    this.#followsEnd = true;
    try {
      await work();
      return true;
    } catch (error) {
      const { code, message } = error as { code?: string; message: string };
      this.#alert.textContent = wordsFor(this.#context.words, String(code)) ?? sentence(message);
      return false;
    }
  }
}

/** The outcome of the newest work, for a screen reader. */
function newsOf({ messages, commands }: AssistantState, words: PanelWords): string {
  const [message, command] = [messages.at(-1), commands.at(-1)];
  if (command?.receipt && command.after === message?.id) return verdictOf(command.receipt, words);
  if (message?.error) return troubleText(message, words);
  const last = message?.parts.at(-1);
  return last?.question?.prompt ?? last?.text ?? "";
}
