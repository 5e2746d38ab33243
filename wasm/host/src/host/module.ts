import type { Command, Message } from "../bridge.ts";

interface Exports {
  memory: WebAssembly.Memory;
  _initialize(): void;
  reserve(size: number): number;
  handle(size: number, now: number, sameTurn: boolean, replyTo: number): number;
  output(): number;
}

/** Hands the engine one message. It throws if the engine has crashed. */
export type Engine = (message: Message) => Command[];

const encoder = new TextEncoder();
const decoder = new TextDecoder();
const badDescriptor = 8;

/** Starts a new engine. It gets a clock and random bytes from WASI, and nothing else. */
export async function instantiate(module: WebAssembly.Module): Promise<Engine> {
  let printed = "";
  const bytes = (at: number, size: number): Uint8Array<ArrayBuffer> => new Uint8Array(wasm.memory.buffer, at, size);
  const view = (): DataView => new DataView(wasm.memory.buffer);
  const zero = (...addresses: number[]): void => {
    for (const at of addresses) view().setUint32(at, 0, true);
  };
  const provided: Record<string, (...args: never[]) => void> = {
    sched_yield() {},
    args_sizes_get: zero,
    environ_sizes_get: zero,
    poll_oneoff: (_in: number, _out: number, _count: number, ready: number) => zero(ready),
    clock_time_get: (_clock: number, _precision: bigint, at: number) =>
      view().setBigUint64(at, BigInt(Math.round((performance.timeOrigin + performance.now()) * 1e3)) * 1000n, true),
    random_get: (at: number, size: number) => void crypto.getRandomValues(bytes(at, size)),
    fd_write(_fd: number, vector: number, _count: number, written: number) {
      const size = view().getUint32(vector + 4, true);
      printed += decoder.decode(bytes(view().getUint32(vector, true), size));
      view().setUint32(written, size, true);
    },
    proc_exit() {
      throw new Error("exit");
    },
  };
  // A function that returns nothing gives the module 0, which is success.
  const wasi = new Proxy(provided, { get: (all, name: string) => all[name] ?? (() => badDescriptor) });
  const instance = await WebAssembly.instantiate(module, { wasi_snapshot_preview1: wasi });
  const wasm = instance.exports as unknown as Exports;
  wasm._initialize();

  return ({ now, sameTurn, changes, replyTo, body }) => {
    try {
      const input = `${JSON.stringify(changes) ?? ""}\n${JSON.stringify(body) ?? ""}`;
      const room = input.length * 3; // the most that UTF-8 takes
      const { written } = encoder.encodeInto(input, bytes(wasm.reserve(room), room));
      const size = wasm.handle(written, now, sameTurn, replyTo);
      return JSON.parse(decoder.decode(bytes(wasm.output(), size)));
    } catch (cause) {
      throw new Error(printed || String(cause), { cause });
    }
  };
}
