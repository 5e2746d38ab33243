import type { Action, Check, Flow, Live, PageRecord, Region } from "./declaration.ts";
import { Shelf } from "./shelf.ts";

/** An action or a flow, as the host keeps it. */
export type Declared = Action & Partial<Flow> & { isFlow: boolean };

/** The start of an operation, or of a step's dispatch. */
export type Moment = "begin" | "dispatch";

/** A named check that may look at the page beforehand, to tell new evidence from old. */
export interface Witness {
  (call: Parameters<Check>[0], since?: Moment): unknown;
  before?(moment: Moment): void;
}

/** Everything that the app has declared. It fills up before the engine has loaded. */
export class Page {
  onChange: (() => void) | undefined;
  /** While an operation runs: actions that have been withdrawn, whose checks it may still need. */
  retired: Map<string, Declared> | undefined;

  readonly #changed = (): void => this.onChange?.();
  readonly actions = new Shelf<Declared>((withdrawn) => {
    if (withdrawn) this.retired?.set(withdrawn.id, withdrawn);
    this.#changed();
  });
  readonly records = new Shelf<PageRecord>(this.#changed);
  readonly regions = new Shelf<Region>(this.#changed);
  readonly state = new Shelf<{ id: string; read: Live<unknown> }>(this.#changed);
  readonly checks = new Shelf<{ id: string; check: Witness }>(this.#changed);
}
