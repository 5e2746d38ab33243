// The console's pages are rendered on the server. This script keeps them current.

import htmx from "htmx.org";
import { enableCopying } from "./copy.ts";
import { followNews } from "./live.ts";
import { morph } from "./morph.ts";
import { pickRange } from "./picks.ts";
import { showStreamed } from "./stream.ts";
import { localizeTimes } from "./time.ts";

// The content security policy allows no eval, no inline script and no inline style.
Object.assign(htmx.config, {
  allowEval: false,
  allowScriptTags: false,
  includeIndicatorStyles: false,
  historyEnabled: false,
  attributesToSettle: [],
});

htmx.defineExtension("morph", {
  handleSwap: (style, region, fresh) => style === "morph" && morph(region as Element, fresh),
});

function enhance(): void {
  showStreamed();
  localizeTimes();
  enableCopying();
}

enhance();
document.querySelector(".sidebar [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
document.addEventListener("click", pickRange);
document.addEventListener("htmx:afterSwap", enhance);
document.addEventListener("DOMContentLoaded", () => {
  const region = document.getElementById("live");
  if (region) followNews(region, () => htmx.trigger(region, "news"));
});
