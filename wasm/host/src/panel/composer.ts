import { el } from "../ui/dialog.ts";
import { type Context, form, iconButton } from "./parts.ts";

/** Where a message is written. Its text stays until the server has it. */
export class Composer {
  readonly element: HTMLElement;
  readonly #context: Context;
  readonly #text: HTMLTextAreaElement;
  readonly #send: HTMLButtonElement;
  readonly #stop: HTMLButtonElement;
  #sending = false;

  constructor(context: Context, showActions: () => void) {
    const { words, assistant, attempt } = context;
    this.#context = context;
    this.#text = el("textarea", {
      rows: 1,
      placeholder: words.message,
      ariaLabel: words.message,
      enterKeyHint: "send",
    });
    this.#send = iconButton("send", words.send, () => this.#submit());
    this.#stop = iconButton("stop", words.stop, () => attempt(() => assistant.stop()));
    const actions = iconButton("bolt", words.actions, showActions);
    this.element = form(() => this.#submit(), actions, this.#text, this.#send, this.#stop);
    this.element.className = "composer";

    this.#text.onkeydown = (event): void => {
      // Safari ends a composition before its Enter, which then has the key code 229.
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
      event.preventDefault();
      void this.#submit();
    };
    this.#text.oninput = (): void => {
      if (this.#text.value !== "/") return;
      this.clear();
      showActions();
    };
  }

  draw(busy: boolean): void {
    this.#send.hidden = busy;
    this.#stop.hidden = !busy;
  }

  focus(): void {
    this.#text.focus();
  }

  clear(): void {
    this.#text.value = "";
  }

  async #submit(): Promise<void> {
    const { assistant, attempt } = this.#context;
    const text = this.#text.value;
    const last = assistant.state.messages.at(-1);
    // While a question that takes text is open, what is written here answers it.
    const question = last?.parts.find(
      ({ question }) => question?.status === "open" && question.type === "text",
    )?.question;
    if (!text.trim() || this.#sending || (assistant.state.busy && !question)) return;
    this.#sending = true;
    const sent = await attempt(() => (question ? assistant.answer(question, text) : assistant.send(text.trim())));
    if (sent && this.#text.value.startsWith(text)) this.#text.value = this.#text.value.slice(text.length).trimStart();
    this.#sending = false;
  }
}
