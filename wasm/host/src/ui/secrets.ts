import type { Prompt } from "../bridge.ts";
import { ask, el } from "./dialog.ts";
import type { Words } from "./words.ts";

/** Resolves with the values by name, or null if the person declines. */
export async function askSecrets(
  prompt: Prompt,
  words: Words,
  signal: AbortSignal,
): Promise<Record<string, string> | null> {
  const fields = prompt.params.map(({ name, label, optional }, i) => ({
    label: label ?? name,
    input: el("input", { type: "password", name, required: !optional, autocomplete: "off", autofocus: i === 0 }),
  }));
  const body = [
    el("p", { className: "what" }, prompt.desc || prompt.action),
    el("p", { className: "aside" }, words.secretNote),
    ...fields.map(({ label, input }) => el("label", { className: "field" }, label, input)),
  ];
  const given = await ask({ title: words.secretTitle, body, yes: words.submit, no: words.cancel }, signal);
  return given ? Object.fromEntries(fields.map(({ input }) => [input.name, input.value])) : null;
}
