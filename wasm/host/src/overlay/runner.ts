import type { Stepwell } from "../api.ts";
import type { Tool } from "../description.ts";
import { el } from "../ui/dialog.ts";

/** A form that calls a tool as an agent would, with the same validation and approval. */
export class Runner {
  readonly #tool = el("select", { name: "tool", ariaLabel: "Action or flow" });
  readonly #args = el("textarea", { name: "args", ariaLabel: "Arguments as JSON", rows: 2, spellcheck: false });
  readonly #complaint = el("p", { className: "note bad", role: "alert" });
  readonly #form = el("form", {}, this.#tool, el("button", { name: "run" }, "Run"), this.#args, this.#complaint);
  readonly element = el("section", {}, el("h2", {}, "Try it"), this.#form);
  #tools: Tool[] = [];

  constructor(sw: Stepwell) {
    this.#tool.onchange = (): void => this.#suggestArgs();
    this.#form.onsubmit = (event): void => {
      event.preventDefault();
      this.#complaint.textContent = "";
      try {
        void sw.execute(this.#tool.value, JSON.parse(this.#args.value.trim() || "{}"));
      } catch (error) {
        this.#complaint.textContent = `The arguments are not JSON: ${(error as Error).message}`;
      }
    };
  }

  /** Lists the tools that may be called, flows first. What has been chosen and typed stays while its tool does. */
  offer(tools: Tool[]): void {
    this.#tools = tools.filter(({ internal }) => !internal).sort((a, b) => Number(!a.flow) - Number(!b.flow));
    this.element.hidden = this.#tools.length === 0;
    const ids = this.#tools.map(({ id }) => id);
    if (String(ids) === String([...this.#tool.options].map(({ value }) => value))) return;
    const chosen = this.#tool.value;
    this.#tool.replaceChildren(...ids.map((id) => el("option", { selected: id === chosen }, id)));
    if (this.#tool.value !== chosen) this.#suggestArgs();
  }

  #suggestArgs(): void {
    const { properties = {}, required = [] } = this.#tools.find(({ id }) => id === this.#tool.value)?.inputSchema ?? {};
    const blanks: Record<string, unknown> = { number: 0, integer: 0, boolean: true, array: [] };
    const entries = required.map((name) => {
      const { enum: options, type } = properties[name] ?? {};
      return [name, Array.isArray(options) ? options[0] : (blanks[String(type)] ?? "")];
    });
    this.#args.value = JSON.stringify(Object.fromEntries(entries));
  }
}
