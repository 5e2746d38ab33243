import type { Edit } from "./edit.ts";

const typingPause = 200;
const maxUndo = 200;
/** These leave the flow as it is, so there is nothing in them to undo. */
const harmless = new Set(["select", "show", "save", "run", "publish", "undo", "redo"]);

/** An edit that gets one of these statuses would get it again. */
const hopeless = new Set([400, 413, 500]);

export interface Listener {
  /** Gets the editor as the server rendered it, once no edit is left to send. */
  show(view: HTMLElement, last: Edit): void;
  trouble(message: string): void;
}

/** Sends edits one at a time, each with the state that the one before left. */
export class Session {
  readonly past: string[] = [];
  readonly future: string[] = [];
  private queue: Edit[] = [];
  private held?: Edit;
  private timer?: number;
  private sending = false;
  private typingIn = "";

  constructor(
    private url: string,
    private view: HTMLElement,
    private listener: Listener,
  ) {}

  get unsaved(): boolean {
    return this.view.hasAttribute("data-unsaved") || this.pending;
  }

  get pending(): boolean {
    return this.queue.length > 0 || this.held !== undefined;
  }

  type(edit: Edit): void {
    if (this.held?.path !== edit.path) this.release();
    this.held = edit;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.release(), typingPause);
  }

  send(edit: Edit): void {
    this.release(edit);
  }

  private release(...more: Edit[]): void {
    this.queue.push(...(this.held ? [this.held] : []), ...more);
    this.held = undefined;
    if (!this.sending) void this.drain();
  }

  /** An edit that may work later stays first in the queue, and goes again with the next. */
  private async drain(): Promise<void> {
    this.sending = true;
    try {
      for (let edit = this.queue[0]; edit; edit = this.queue[0]) {
        await this.carryOut(edit);
        this.queue.shift();
        if (!this.pending) this.listener.show(this.view.cloneNode(true) as HTMLElement, edit);
      }
    } catch (error) {
      this.listener.trouble(error instanceof TypeError ? "The server cannot be reached." : (error as Error).message);
    } finally {
      this.sending = false;
    }
  }

  private async carryOut(edit: Edit): Promise<void> {
    const { draft = "", saved = "" } = this.view.dataset;
    const from = { undo: this.past, redo: this.future }[edit.op];
    const body = new URLSearchParams({ saved, draft: from?.at(-1) ?? draft, op: from ? "show" : edit.op });
    body.set("path", edit.path ?? "");
    body.set("value", edit.value ?? "");
    for (const path of edit.theirs ?? []) body.append("theirs", path);
    this.view = await this.post(body);

    const typingIn = edit.op === "set" || edit.op === "yaml" ? `${edit.op} ${edit.path}` : "";
    if (from?.pop() !== undefined) (from === this.past ? this.future : this.past).push(draft);
    if (!harmless.has(edit.op) && this.view.dataset.draft !== draft) {
      if (!typingIn || typingIn !== this.typingIn) this.past.push(draft);
      this.past.splice(0, this.past.length - maxUndo);
      this.future.length = 0;
    }
    this.typingIn = typingIn;
    // A state from before a merge lacks the other person's changes, and saving it would undo them unseen.
    if (edit.op === "merge" || edit.op === "copy") this.past.length = this.future.length = 0;
  }

  private async post(body: URLSearchParams): Promise<HTMLElement> {
    const response = await fetch(this.url, { method: "POST", body, redirect: "manual" });
    if (response.type === "opaqueredirect") throw new Error("You are signed out; sign in again in another tab.");
    const answer = new DOMParser().parseFromString(await response.text(), "text/html");
    const view = answer.getElementById("editor");
    if (view) return view;
    if (hopeless.has(response.status)) this.queue.shift();
    throw new Error(
      `The server answered ${response.status}: ${answer.querySelector("p")?.textContent ?? "no reason"}.`,
    );
  }
}
