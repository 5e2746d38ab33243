// Operates a custom select as a person does: opens it, finds each option by looking, searching or scrolling, and clicks it.

import { textInputs } from "./control.ts";
import { closest, is, isShown, within } from "./element.ts";
import { blur, focus, focused } from "./events.ts";
import { press, stroke, type TextField } from "./keyboard.ts";
import { isSelected, labelsOf, noSuchOption, optionNamed, optionsIn, sameName } from "./options.ts";
import { type Pace, Refusal } from "./pace.ts";
import { click } from "./pointer.ts";
import { chosenIn, popupOf, remember } from "./popup.ts";
import { scrollerOf, scrollTo } from "./scroll.ts";
import { enterAtOnce } from "./typing.ts";

/** How long a list or a search result may take while no request is pending, in milliseconds. It covers a debounce. */
const patience = 1500;
/** How long a click has to open the list before the keyboard is tried. */
const clickPatience = 300;

export class Combobox {
  readonly #control: HTMLElement;
  readonly #wrapper: HTMLElement;
  readonly #pace: Pace;
  /** The lists that were showing before this one opened, for a control that does not name its own. */
  #otherLists: Element[] = [];
  #opened: HTMLElement | undefined;
  #query: { field: TextField; replaced: string } | undefined;
  #picked = false;

  constructor(control: HTMLElement, wrapper: HTMLElement, pace: Pace) {
    this.#control = control;
    this.#wrapper = wrapper;
    this.#pace = pace;
  }

  /** Leaves exactly the wanted options chosen, and the list closed. */
  async choose(wanted: string[], several: boolean): Promise<void> {
    const held = (): string => String(chosenIn(this.#control, this.#wrapper));
    const before = held();
    const missing = (): string[] => wanted.filter((name) => !several || !this.#isTagOnly(name));
    try {
      await this.#open();
      await this.#refuseEarly(missing());
      for (const name of missing()) await this.#pick(name);
      if (await this.#dropAllBut(wanted)) for (const name of missing()) await this.#pick(name);
    } catch (error) {
      await this.#close();
      throw error instanceof Refusal && (this.#picked || held() !== before) ? new Error(error.message) : error;
    }
    await this.#close();
  }

  get #popup(): HTMLElement | undefined {
    return popupOf(this.#control) ?? shownLists(this.#control).find((list) => !this.#otherLists.includes(list));
  }

  get #isOpen(): boolean {
    const expanded = closest(this.#control, "[role=combobox]")?.ariaExpanded ?? this.#control.ariaExpanded;
    return expanded ? expanded === "true" : isShown(this.#popup);
  }

  get #options(): HTMLElement[] {
    const popup = this.#isOpen ? this.#popup : undefined;
    return popup ? optionsIn(popup).filter(isShown) : [];
  }

  /** The control itself, the input in it, or the one at the top of its list. */
  get #searchField(): TextField | undefined {
    const popup = popupOf(this.#control);
    const fields = [
      this.#control,
      ...within(this.#control, textInputs),
      ...(popup ? within(popup, textInputs, 50) : []),
    ];
    return fields.find((each) => each.matches(textInputs) && each.matches(":read-write")) as TextField | undefined;
  }

  get #chosen(): string[][] {
    return chosenIn(this.#control, this.#wrapper, true);
  }

  async #open(): Promise<void> {
    if (this.#control.role === "listbox" || (this.#control.ariaExpanded === "true" && popupOf(this.#control))) return;
    if (!popupOf(this.#control)) this.#otherLists = shownLists(this.#control).filter((list) => list !== this.#opened);
    if (this.#isOpen) return;
    click(this.#control);
    // One with a search field may stay closed until something is typed.
    const opened = await this.#pace.until(() => this.#isOpen, this.#searchField ? 0 : clickPatience);
    if (!opened && !this.#searchField) {
      press(this.#control, "Alt+ArrowDown");
      if (!(await this.#pace.until(() => this.#isOpen, patience))) throw new Error("its list did not open");
    }
    await this.#pace.until(() => this.#options.length, this.#searchField ? 0 : patience);
    this.#opened = this.#popup;
  }

  /** Finds what is wrong with several values before the first of them is picked. */
  async #refuseEarly(wanted: string[]): Promise<void> {
    if (wanted.length < 2) return;
    if (this.#popup?.ariaMultiSelectable === "false") throw new Refusal("value must be a single option");
    for (const name of wanted) await this.#find(name);
  }

  async #pick(name: string): Promise<void> {
    const option = await this.#find(name);
    const names = String(remember(this.#control, option));
    const isChosen = (): boolean => this.#chosen.some((each) => String(each) === names);
    // A second click would take it back. But text beside an input might be no tag, so the list has to agree.
    if (isChosen() && !(is(this.#control, "input") && option.ariaSelected === "false")) return;
    const searched = !!this.#query;
    await this.#click(option);
    // The search text would read back as a choice, so the list itself has to answer.
    const answered = (): boolean => !this.#isOpen || !option.isConnected || isSelected(option) || isChosen();
    if (searched && !answered() && !(await this.#pace.until(answered, patience))) {
      throw new Error(`its list did not take the click on "${name}"`);
    }
  }

  /** Many lists leave out the options that are already shown as tags. */
  #isTagOnly(name: string): boolean {
    return this.#chosen.some((names) => fits(names, name)) && !optionNamed(this.#options, name);
  }

  /** Returns true if wanted options may have been dropped too. */
  async #dropAllBut(wanted: string[]): Promise<boolean> {
    const unwanted = (): string[][] => this.#chosen.filter((names) => !wanted.some((name) => fits(names, name)));
    // Otherwise it takes one option and has kept its old one, which the read-back reports.
    if (!wanted.every((name) => this.#chosen.some((names) => fits(names, name)))) return false;
    for (const names of unwanted()) {
      await this.#open();
      const [name, field] = [names.at(-1) ?? "", this.#searchField];
      const option = field ? optionNamed(this.#options, name) : await this.#find(name);
      if (option && isSelected(option)) await this.#click(option);
    }
    const field = this.#searchField;
    if (!field || !unwanted().length) return false;
    // Backspace in the empty search field takes back the last tag.
    if (field.value) enterAtOnce(field, "");
    for (let count = 0; unwanted().length && count !== this.#chosen.length; await this.#pace.settle()) {
      count = this.#chosen.length;
      this.#picked = true;
      press(field, "Backspace");
    }
    return true;
  }

  async #click(option: HTMLElement): Promise<void> {
    this.#picked = true;
    this.#query = undefined;
    click(option);
    await this.#pace.settle();
  }

  async #find(name: string): Promise<HTMLElement> {
    await this.#open();
    const labels = new Set<string>();
    const look = (): HTMLElement | undefined => {
      const options = this.#options;
      const found = optionNamed(options, name);
      if (!found) for (const label of labelsOf(options)) labels.add(label);
      return found;
    };
    const field = this.#searchField;
    const found = look() ?? (await (field ? this.#search(field, name, look) : this.#sweep(look)));
    if (!found) throw noSuchOption(name, [...labels]);
    return found;
  }

  async #search(field: TextField, name: string, look: Look): Promise<HTMLElement | undefined> {
    this.#query ??= { field, replaced: field.value };
    focus(field);
    enterAtOnce(field, name);
    return (await this.#pace.until(look, patience)) ?? this.#sweep(look);
  }

  /** Scrolls through a list that draws only the options in view, or that loads more at its end. */
  async #sweep(look: Look): Promise<HTMLElement | undefined> {
    const [first] = this.#options;
    const scroller = first && scrollerOf(first);
    if (!scroller || scroller === first.ownerDocument.scrollingElement) return this.#pace.until(look, 0);
    for (let top = 0; top < scroller.scrollHeight; top += Math.max(1, scroller.clientHeight)) {
      scrollTo(scroller, top);
      // At its end a list may take a moment to ask for more.
      const inside = top + scroller.clientHeight < scroller.scrollHeight;
      if (inside && (await this.#pace.isDrawn(() => this.#fills(scroller))) && !look()) continue;
      const found = await this.#pace.until(look, 0);
      if (found) return found;
    }
    return undefined;
  }

  /** Whether options lie at both ends of what the list shows. */
  #fills(scroller: Element): boolean {
    const { top, bottom } = scroller.getBoundingClientRect();
    const boxes = this.#options.map((option) => option.getBoundingClientRect());
    return [top + 1, bottom - 1].every((y) => boxes.some((box) => box.top <= y && y <= box.bottom));
  }

  async #close(): Promise<void> {
    if (this.#query && this.#query.field.value !== this.#query.replaced) {
      enterAtOnce(this.#query.field, this.#query.replaced);
      await this.#pace.settle();
    }
    if (this.#control.role === "listbox") return;
    const owner = this.#control.ownerDocument;
    // Leaving comes first, because Escape may also close a dialog around the control.
    if (this.#searchField === focused(owner)) await this.#leave();
    if (this.#isOpen && !(await this.#pace.until(() => !this.#isOpen, this.#picked ? 50 : 0))) {
      stroke(focused(owner) ?? this.#control, "Escape", () => {});
      await this.#pace.settle();
    }
    if (focused(owner) === this.#control) await this.#leave();
  }

  async #leave(): Promise<void> {
    const active = focused(this.#control.ownerDocument);
    if (active) blur(active);
    await this.#pace.settle();
  }
}

type Look = () => HTMLElement | undefined;

function fits(names: string[], name: string): boolean {
  return names.some((each) => sameName(each, name));
}

function shownLists(control: HTMLElement): HTMLElement[] {
  const root = control.getRootNode() as ParentNode;
  return [...root.querySelectorAll<HTMLElement>("[role=listbox]")].filter(isShown);
}
