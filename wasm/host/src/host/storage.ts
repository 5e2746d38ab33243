import type { Batch, Entry, Handlers, Range } from "../bridge.ts";

const table = "entries";

/**
 * The engine's keys and values, in IndexedDB. What cannot be written there is
 * kept in memory, so flows go on, and the engine is told that it is not durable.
 */
export class Storage {
  readonly handlers: Handlers<"write" | "load"> = {
    write: (batch) => this.#write(batch),
    load: (range) => this.#load(range),
  };
  readonly #name: string;
  readonly #memory = new Map<string, Entry>();
  #opening: Promise<IDBDatabase> | undefined;
  #open: IDBDatabase | undefined;

  constructor(name: string, signal: AbortSignal) {
    this.#name = name;
    signal.addEventListener("abort", () => this.#opening?.then((db) => db.close(), ignore));
    this.#transact("readwrite", sweep).catch(ignore); // the first write reports a storage that is denied
  }

  /** Memory changes as each transaction ends, and so in their order. */
  async #write(batch: Batch): Promise<void> {
    try {
      await this.#transact("readwrite", (store) => write(store, batch));
      this.#writeMemory(batch);
    } catch (error) {
      this.#writeMemory(batch);
      for (const entry of batch.put ?? []) this.#memory.set(entry.key, entry);
      // A full disk must not keep a used handle alive.
      await this.#transact("readwrite", (store) => write(store, { ...batch, put: [] })).catch(ignore);
      throw new Error((error as Error).name);
    }
  }

  #writeMemory({ move = [], clear = [], delete: deleted = [], put = [] }: Batch): void {
    for (const [key, entry] of [...this.#memory]) {
      const moved = move.find(({ from }) => key.startsWith(from));
      const replaced = deleted.includes(key) || put.some((other) => other.key === key);
      if (moved || replaced || clear.some((prefix) => key.startsWith(prefix))) this.#memory.delete(key);
      if (moved) this.#memory.set(rename(key, moved), { ...entry, key: rename(key, moved) });
    }
  }

  async #load({ keys, prefix = "", keysOnly }: Range): Promise<Entry[]> {
    const found = new Map<string, Entry>();
    const keep = (request: IDBRequest<(Entry | IDBValidKey)[]> | IDBRequest<IDBValidKey[]>): void => {
      request.onsuccess = (): void => {
        for (const item of request.result) {
          const entry = typeof item === "string" ? { key: item } : (item as Entry);
          found.set(entry.key, entry);
        }
      };
    };
    await this.#transact("readonly", (store) => {
      for (const query of keys ?? [startingWith(prefix)])
        keep(keysOnly ? store.getAllKeys(query) : store.getAll(query));
    }).catch(async (error: Error) => {
      // A database that never opened holds nothing. One that cannot be read may.
      if (await this.#opening?.catch(ignore)) throw new Error(error.name);
    });
    for (const [key, entry] of this.#memory) {
      if (keys ? keys.includes(key) : key.startsWith(prefix)) found.set(key, keysOnly ? { key } : entry);
    }
    return [...found.values()].sort((a, b) => (a.key < b.key ? -1 : 1));
  }

  /** Resolves once the transaction has committed. Transactions run in the order of these calls. */
  async #transact(mode: IDBTransactionMode, use: (store: IDBObjectStore) => void): Promise<void> {
    this.#opening ??= this.#connect();
    // Begun in this very call, it commits while the step that follows is dispatched.
    this.#open ??= await this.#opening;
    const transaction = this.#open.transaction(table, mode);
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = (): void => reject(transaction.error ?? new DOMException("", "AbortError"));
      try {
        use(transaction.objectStore(table));
      } catch (error) {
        reject(error);
        transaction.abort();
      }
    });
  }

  #connect(): Promise<IDBDatabase> {
    return new Promise((resolve, reject) => {
      const request = indexedDB.open(this.#name, 1);
      request.onupgradeneeded = (): void =>
        void request.result.createObjectStore(table, { keyPath: "key" }).createIndex("expires", "expires");
      request.onerror = (): void => reject(request.error);
      request.onsuccess = (): void => {
        const db = request.result;
        // The person may clear the site's data at any time.
        db.onclose = db.onversionchange = (): void => {
          db.close();
          this.#opening = this.#open = undefined;
        };
        resolve(db);
      };
    });
  }
}

function write(store: IDBObjectStore, { move = [], ...rest }: Batch): void {
  const [next, ...later] = move;
  if (next) {
    const moving = store.getAll(startingWith(next.from));
    moving.onsuccess = (): void => {
      store.delete(startingWith(next.from));
      for (const entry of moving.result as Entry[]) store.put({ ...entry, key: rename(entry.key, next) });
      write(store, { ...rest, move: later });
    };
    return;
  }
  for (const prefix of rest.clear ?? []) store.delete(startingWith(prefix));
  for (const key of rest.delete ?? []) store.delete(key);
  for (const entry of rest.put ?? []) store.put(entry);
  // Without this the commit waits for a round trip, which a page that is unloading never makes.
  store.transaction.commit();
}

function sweep(store: IDBObjectStore): void {
  const expired = store.index("expires").getAllKeys(IDBKeyRange.upperBound(Date.now()));
  expired.onsuccess = (): void => write(store, { delete: expired.result as string[] });
}

function startingWith(prefix: string): IDBKeyRange {
  return IDBKeyRange.bound(prefix, `${prefix}\uffff`);
}

function rename(key: string, { from, to }: { from: string; to: string }): string {
  return to + key.slice(from.length);
}

function ignore(): void {}
