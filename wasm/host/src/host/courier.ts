import type { Changes, Declared } from "../bridge.ts";
import type { Page } from "../page.ts";
import { specOf } from "./spec.ts";
import { current, messageOf } from "./values.ts";

/** Bounds one state value, or the fields of one record, in characters of JSON. */
const maxValueLength = 1 << 20;

/**
 * Tells one engine what the page has declared. It remembers what it has told,
 * so a render that changes nothing sends nothing.
 */
export class Courier {
  /** Set while an operation runs, whose next event carries the changes. Otherwise they are flushed. */
  onChange: (() => void) | undefined;
  readonly #page: Page;
  readonly #told = {
    actions: new Map<string, string>(),
    records: new Map<string, string>(),
    state: new Map<string, string>(),
    names: new Map<string, string>(),
  };
  /** The records whose fields are a function. */
  readonly #live = new Set<string>();
  #place = "";
  #sensing = false;

  constructor(page: Page, flush: () => void, signal: AbortSignal) {
    this.#page = page;
    for (const shelf of [page.actions, page.records, page.regions, page.state, page.checks]) {
      for (const id of shelf.ids()) shelf.dirty.add(id);
    }
    let scheduled = false;
    page.onChange = (): void => {
      if (scheduled) return;
      scheduled = true;
      queueMicrotask(() => {
        scheduled = false;
        (this.onChange ?? flush)();
      });
    };
    for (const type of ["focus", "blur", "popstate", "hashchange"]) addEventListener(type, flush, { signal });
    const { navigation } = globalThis as { navigation?: EventTarget };
    navigation?.addEventListener("currententrychange", () => page.onChange?.(), { signal });
  }

  /** Has the next event carry fresh readings of the state and the live records. */
  sense(): void {
    this.#sensing = true;
  }

  /** The place is read once in a turn of the event loop, and with the state. */
  readonly collect = (sameTurn: boolean): Changes | undefined => {
    const { actions, records, state } = this.#page;
    const changes: Changes = {};
    if (!sameTurn || this.#sensing) this.#collectPlace(changes);
    if (actions.dirty.size) this.#collectActions(changes);
    if (this.#sensing) {
      this.#sensing = false;
      for (const id of this.#live) records.dirty.add(id);
      this.#collectState(changes, new Set([...drain(state.dirty), ...state.ids()]));
    }
    if (records.dirty.size) this.#collectRecords(changes);
    for (const kind of ["regions", "checks"] as const) {
      const shelf = this.#page[kind];
      if (drain(shelf.dirty).length && isNews(this.#told.names, kind, JSON.stringify(shelf.ids())))
        changes[kind] = shelf.ids();
    }
    return Object.keys(changes).length ? changes : undefined;
  };

  #collectPlace(changes: Changes): void {
    const [title, focused] = [document.title, document.hasFocus()];
    const place = `${location.href} ${focused} ${title}`;
    if (place === this.#place) return;
    this.#place = place;
    const route = location.pathname + location.search + location.hash;
    changes.place = { origin: location.origin, route, title, focused };
  }

  #collectActions(changes: Changes): void {
    const groups = new Map<string, Declared>();
    const withdrawn: string[] = [];
    for (const id of drain(this.#page.actions.dirty)) {
      const action = this.#page.actions.get(id);
      const spec = action && specOf(action);
      const text = spec && JSON.stringify(spec);
      if (!isNews(this.#told.actions, id, text)) continue;
      if (!text) withdrawn.push(id);
      else if (groups.has(text)) groups.get(text)?.ids.push(id);
      else groups.set(text, { ...spec, ids: [id] });
    }
    if (groups.size) changes.declared = [...groups.values()];
    if (withdrawn.length) changes.withdrawn = withdrawn;
  }

  #collectRecords(changes: Changes): void {
    const news: Changes["records"] = [];
    for (const id of drain(this.#page.records.dirty)) {
      const record = this.#page.records.get(id);
      if (typeof record?.fields === "function") this.#live.add(id);
      else this.#live.delete(id);
      const now = record && {
        id,
        label: record.label?.toString(),
        region: record.region?.toString(),
        fields: readAsJson(() => current(record.fields) ?? {}),
      };
      if (isNews(this.#told.records, id, now && `${now.label} ${now.region} ${now.fields}`))
        news.push(now ?? { id, withdrawn: true });
    }
    if (news.length) changes.records = news;
  }

  #collectState(changes: Changes, keys: Set<string>): void {
    const news: [string, string][] = [];
    for (const key of keys) {
      const state = this.#page.state.get(key);
      const text = state && readAsJson(() => current(state.read) ?? null);
      if (isNews(this.#told.state, key, text)) news.push([key, text ?? ""]);
    }
    if (news.length) changes.state = Object.fromEntries(news);
  }
}

function drain(set: Set<string>): string[] {
  const all = [...set];
  set.clear();
  return all;
}

/** Notes the text under the id, and reports whether it differs from the last. */
function isNews(told: Map<string, string>, id: string, text: string | undefined): boolean {
  if (told.get(id) === text) return false;
  if (text === undefined) told.delete(id);
  else told.set(id, text);
  return true;
}

function readAsJson(read: () => unknown): string {
  try {
    const text = JSON.stringify(read());
    if (text.length > maxValueLength) throw new Error(`it is longer than ${maxValueLength} characters`);
    return text;
  } catch (error) {
    return JSON.stringify({ unreadable: messageOf(error) });
  }
}
