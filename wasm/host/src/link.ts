import type { Options } from "./api.ts";
import type { Session } from "./bridge.ts";
import type { Awaitable } from "./declaration.ts";
import type { Page } from "./page.ts";

/** What the assistant's scripts, which load apart from the runtime, need of it. */
export interface Link {
  options: Options;
  /** The id under which the server knows this tab, once the engine is ready. */
  tab(): string | undefined;
  /** The page token that was last given, or a new one. */
  token(fresh?: boolean): Promise<string>;
  /** Makes requests that no step waits for. */
  fetch: typeof fetch;
  /** Whether an operation has the page. A receipt follows when it ends. */
  isRunning(): boolean;
}

/** The property of a runtime that holds its Link. */
export const linkKey = Symbol.for("stepwell.link");

/** The link's options are the app's, with a `token` that keeps its last answer. */
export function newLink(given: Options, page: Page, session: { current: Session }, fetch: Link["fetch"]): Link {
  let last: Awaitable<string> | undefined;
  const ask = (): Awaitable<string> => {
    last = given.token?.();
    return last ?? "";
  };
  return {
    options: typeof given.token === "function" ? { ...given, token: ask } : given,
    tab: () => (session.current as { tab?: string }).tab,
    token: async (fresh) => (!fresh && (await Promise.resolve(last).catch(() => ""))) || ask(),
    fetch,
    isRunning: () => !!page.retired,
  };
}
