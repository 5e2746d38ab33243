import { el } from "../ui/dialog.ts";

/** One entry of a section. It is drawn again only when its data changes. */
export interface View {
  key: string;
  data: unknown;
  draw(): HTMLElement;
}

/** A titled list that keeps the focus, and what is unfolded, while the page changes under it. */
export class Section {
  readonly element: HTMLElement;
  readonly #list = el("div");
  readonly #whenEmpty: HTMLElement | undefined;
  #drawn = new Map<string, { text: string; node: HTMLElement }>();

  /** Without words for being empty, an empty section is hidden. */
  constructor(title: string, whenEmpty?: string) {
    this.#whenEmpty = whenEmpty ? el("p", { className: "muted" }, whenEmpty) : undefined;
    this.element = el("section", {}, el("h2", {}, title), this.#whenEmpty, this.#list);
  }

  show(views: View[]): void {
    (this.#whenEmpty ?? this.element).hidden = this.#whenEmpty ? views.length > 0 : views.length === 0;
    const before = this.#drawn;
    this.#drawn = new Map(
      views.map(({ key, data, draw }) => {
        const [text, old] = [JSON.stringify(data), before.get(key)];
        if (old?.text === text) return [key, old];
        const node = draw();
        if (old) replace(old.node, node);
        return [key, { text, node }];
      }),
    );
    for (const [key, { node }] of before) if (!this.#drawn.has(key)) node.remove();
    [...this.#drawn.values()].forEach(({ node }, i) => {
      if (this.#list.children[i] !== node) this.#list.insertBefore(node, this.#list.children[i] ?? null);
    });
  }
}

function replace(old: HTMLElement, node: HTMLElement): void {
  const focused = old.matches(":focus-within");
  node.toggleAttribute("open", old.hasAttribute("open"));
  old.replaceWith(node);
  if (focused) node.querySelector("summary")?.focus({ preventScroll: true });
}
