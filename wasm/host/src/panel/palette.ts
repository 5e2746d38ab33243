// The command palette: a search over the page's tools, and the form of the chosen one.

import type { Tool } from "../description.ts";
import type { Json } from "../receipt.ts";
import { el } from "../ui/dialog.ts";
import { paramsOf } from "./params.ts";
import { type Context, form, iconButton, Rows } from "./parts.ts";
import { fill, humanize, sentence } from "./words.ts";

const toolsShown = 50;

export class Palette {
  readonly element = el("div", { className: "palette" });
  readonly #context: Context;
  readonly #search: HTMLInputElement;
  readonly #list = el("ul", { className: "tools" });
  readonly #rows = new Rows(this.#list);
  readonly #browser: HTMLElement;
  readonly #onRun: () => void;

  /** `extra` stands beside the search field. */
  constructor(context: Context, extra: HTMLElement, onRun: () => void) {
    const { search } = context.words;
    this.#context = context;
    this.#onRun = onRun;
    this.#search = el("input", { type: "search", placeholder: search, ariaLabel: search, autocomplete: "off" });
    this.#search.oninput = (): void => this.draw();
    const first = (): void => this.#list.querySelector<HTMLElement>("button:enabled")?.click();
    this.#browser = el("div", { className: "browser" }, form(first, this.#search, extra), this.#list);
    this.#browser.onkeydown = (event): void => this.#move(event);
    this.element.append(this.#browser);
  }

  draw(): void {
    const { assistant, words } = this.#context;
    const terms = this.#search.value.toLowerCase().split(/\s+/);
    const rank = (tool: Tool): number => (tool.available ? 0 : 2) + (tool.flow ? 0 : 1);
    const found = assistant.state.tools
      .filter(({ id, desc }) => terms.every((term) => `${id} ${desc}`.toLowerCase().includes(term)))
      .sort((a, b) => rank(a) - rank(b))
      .slice(0, toolsShown);
    const none = { key: "", inputs: [], draw: () => el("li", { className: "none" }, words.noActions) };
    const rows = found.map((tool) => ({ key: tool.id, inputs: [tool], draw: () => this.#item(tool) }));
    this.#rows.show(rows.length ? rows : [none]);
  }

  focus(): void {
    this.element.querySelector<HTMLElement>("input, select, textarea, .primary")?.focus();
  }

  /** Returns to the list, and reports whether a form was open. */
  browse(): boolean {
    if (this.#browser.parentNode) return false;
    this.element.replaceChildren(this.#browser);
    return true;
  }

  choose(tool: Tool, args: Record<string, Json> = {}): void {
    const { assistant, words, attempt } = this.#context;
    const params = paramsOf(tool, args, words);
    const run = (): void => {
      if (assistant.state.commands.some(({ receipt }) => !receipt)) return; // a double click runs it once
      this.#onRun();
      void attempt(() => assistant.run(tool.id, params.read()));
    };
    const back = iconButton("back", words.back, () => this.browse() && this.focus());
    this.element.replaceChildren(
      form(
        run,
        el("div", { className: "head" }, back, el("strong", {}, this.#title(tool))),
        ...params.fields,
        el("button", { className: "primary", name: "run" }, words.run),
      ),
    );
    this.focus();
  }

  #title({ id, desc }: Tool): string {
    return id === "resume_flow" ? this.#context.words.resuming : desc || humanize(id);
  }

  #item(tool: Tool): HTMLElement {
    const { available, reason, flow } = tool;
    const note = reason ? sentence(reason) : flow && fill(this.#context.words.stepCount, { count: flow.steps });
    const properties = { name: tool.id, disabled: !available, onclick: () => this.choose(tool) };
    return el(
      "li",
      {},
      el("button", { type: "button", ...properties }, this.#title(tool), note && el("small", {}, note)),
    );
  }

  #move(event: KeyboardEvent): void {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by) return;
    event.preventDefault();
    const stops = [this.#search, ...this.#list.querySelectorAll<HTMLElement>("button:enabled")];
    stops.at((stops.indexOf(event.target as HTMLElement) + by) % stops.length)?.focus();
  }
}
