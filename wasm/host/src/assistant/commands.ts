// What the person runs by hand. It needs neither a model nor a server.

import type { Stepwell } from "../api.ts";
import type { Args } from "../declaration.ts";
import type { Receipt } from "../receipt.ts";
import { withStep } from "./chat.ts";
import { randomId } from "./server.ts";
import type { Command } from "./state.ts";
import type { Store } from "./store.ts";

/** Marks the receipts of commands. */
const via = "assistant";
const commandsKept = 50;

export class Commands {
  readonly #sw: Stepwell;
  readonly #store: Store;
  #stopping = new AbortController();

  constructor(sw: Stepwell, store: Store) {
    this.#sw = sw;
    this.#store = store;
  }

  async run(action: string, args: Args): Promise<Receipt> {
    const key = randomId();
    this.#add({ key, action, at: Date.now(), after: this.#store.state.messages.at(-1)?.id, steps: [] });
    const receipt = await this.#sw.execute(action, args, {
      via,
      callId: key,
      signal: this.#stopping.signal,
      onStep: (step) => this.#edit(key, ({ steps }) => ({ steps: withStep(steps, step) })),
    });
    this.#edit(key, () => ({ receipt }));
    await this.lookAtPage();
    return receipt;
  }

  stop(): void {
    this.#stopping.abort();
    this.#stopping = new AbortController();
  }

  /** Lists a command that an earlier document of this tab began. */
  adopt(receipt: Receipt): void {
    if (receipt.via !== via) return;
    const key = receipt.callId ?? receipt.id;
    const { commands, messages } = this.#store.state;
    if (receipt.at < this.#store.place.since || commands.some((command) => command.key === key)) return;
    const after = messages.findLast(({ createdAt }) => Date.parse(createdAt) <= receipt.at)?.id;
    this.#add({ key, action: receipt.action, at: receipt.at, after, steps: [], receipt });
  }

  /** Learns which tools and handles the page has now. */
  async lookAtPage(): Promise<void> {
    const { actions } = await this.#sw.describe({ budget: 1 });
    const resuming = actions.find(({ id }) => id === "resume_flow");
    const handles = (resuming?.inputSchema.properties.runId?.enum ?? []) as string[];
    this.#store.update({ tools: actions, handles });
  }

  #add(command: Command): void {
    const commands = [...this.#store.state.commands, command].sort((a, b) => a.at - b.at);
    this.#store.update({ commands: commands.slice(-commandsKept) });
  }

  #edit(key: string, patch: (command: Command) => Partial<Command>): void {
    const { commands } = this.#store.state;
    this.#store.update({ commands: commands.map((each) => (each.key === key ? { ...each, ...patch(each) } : each)) });
  }
}
