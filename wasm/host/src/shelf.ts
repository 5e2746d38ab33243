import type { Registration } from "./declaration.ts";

/**
 * Holds declarations of one kind by id. The newest under an id is the live one,
 * and each registration can withdraw only itself, so a late cleanup is harmless.
 */
export class Shelf<T extends { id: string | number }> {
  /** The ids that have changed since the engine last heard. */
  readonly dirty = new Set<string>();
  readonly #stacks = new Map<string, { value: T }[]>();
  readonly #onChange: (withdrawn?: T) => void;

  constructor(onChange: (withdrawn?: T) => void) {
    this.#onChange = onChange;
  }

  get(id: string): T | undefined {
    return this.#stacks.get(id)?.at(-1)?.value;
  }

  ids(): string[] {
    return [...this.#stacks.keys()];
  }

  add(value: T): Registration<T> {
    const slot = { value };
    let id: string | undefined;
    const dispose = (): void => {
      if (id === undefined) return;
      const rest = this.#stacks.get(id)?.filter((other) => other !== slot) ?? [];
      if (rest.length) this.#stacks.set(id, rest);
      else this.#stacks.delete(id);
      this.#touch(id, slot.value);
      id = undefined;
    };
    const place = (): void => {
      const next = String(slot.value.id ?? "");
      if (next !== id) {
        dispose();
        id = next;
        this.#stacks.set(id, [...(this.#stacks.get(id) ?? []), slot]);
      }
      this.#touch(next);
    };
    place();
    return {
      dispose,
      update(patch): void {
        if (id === undefined) return;
        if (patch?.id !== undefined && String(patch.id) !== id) dispose();
        slot.value = { ...slot.value, ...patch };
        place();
      },
    };
  }

  #touch(id: string, withdrawn?: T): void {
    this.dirty.add(id);
    this.#onChange(withdrawn);
  }
}
