// The script for server-rendered pages. Its own tag holds the settings, and
// data-stepwell-* attributes hold the declarations.

import type { Options, Stepwell } from "./api.ts";
import { isOn } from "./html/attributes.ts";
import { follow } from "./html/follow.ts";
import { createStepwell } from "./index.ts";
import type { Receipt } from "./receipt.ts";

const isOwnTag = (tag: HTMLScriptElement): boolean => "stepwell" in tag.dataset || tag.src === import.meta.url;

/** The data attributes of the newest tag. Turbo adds one whenever a page's differs. */
let settings: DOMStringMap = { ...[...document.scripts].findLast(isOwnTag)?.dataset };

function optionsOf({ server, app, user, token, tokenUrl, webmcp, assistant }: DOMStringMap): Options {
  const options = { app, user, webmcp: isOn(webmcp ?? "true"), assistant: isOn(assistant) };
  if (!server && !token && !tokenUrl) return options;
  return { ...options, server: server ?? import.meta.url.replace(/[^/]*$/, ""), token: tokenSource() };
}

/** Gives the tag's own token once, which saves a request, and asks the URL after that. */
function tokenSource(): () => Promise<string> {
  let spent: string | undefined;
  return async () => {
    const { token, tokenUrl } = settings;
    if (token && (token !== spent || !tokenUrl)) {
      spent = token;
      return token;
    }
    if (!tokenUrl) throw new Error("the script tag needs data-token or data-token-url");
    const response = await fetch(tokenUrl, { cache: "no-store", headers: { Accept: "application/json" } });
    if (!response.ok) throw new Error(`${tokenUrl} answered ${response.status}`);
    return (await response.json()).token;
  };
}

async function addOverlay(sw: Stepwell): Promise<void> {
  // A flow from the last page may end before the overlay has loaded.
  const receipts: Receipt[] = [];
  const stop = sw.on("receipt", (receipt) => receipts.push(receipt));
  const { showOverlay } = await import("./overlay.ts").finally(stop);
  showOverlay(sw, { receipts });
}

function adopt(tag: HTMLScriptElement): void {
  if (!isOwnTag(tag)) return;
  const { user } = settings;
  settings = { ...tag.dataset };
  if (settings.user !== user) void stepwell.reset();
}

/** The page's runtime, which is also `window.stepwell`. */
export const stepwell: Stepwell = createStepwell(optionsOf(settings));
Object.assign(globalThis, { stepwell });

follow(stepwell, adopt);
if (isOn(settings.overlay)) void addOverlay(stepwell);
