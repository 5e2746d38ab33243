import type { AssistantState } from "../assistant.ts";
import { el } from "../ui/dialog.ts";
import type { Suggestion } from "./options.ts";
import type { Palette } from "./palette.ts";
import { button, type Context, type Row } from "./parts.ts";
import { sentence, wordsFor } from "./words.ts";

/** What an empty conversation shows. */
export function welcomeRow(state: AssistantState, suggestions: Suggestion[], palette: Palette, context: Context): Row {
  const { assistant, words, attempt } = context;
  const chatting = state.mode === "chat";
  const toolOf = ({ action }: Suggestion) => assistant.state.tools.find(({ id }) => id === action);
  const offered = suggestions.filter((suggestion) => chatting || toolOf(suggestion));
  const take = (suggestion: Suggestion): void => {
    const tool = toolOf(suggestion);
    if (chatting) void attempt(() => assistant.send(suggestion.text));
    else if (tool) palette.choose(tool, suggestion.args);
  };
  const draw = (): HTMLElement =>
    el(
      "div",
      { className: "welcome" },
      el("h3", {}, words.welcome),
      el("p", { className: "muted" }, chatting ? words.welcomeNote : words.paletteNote),
      ...offered.map((suggestion) => button(suggestion.text, "suggestion", () => take(suggestion))),
    );
  return { key: "welcome", inputs: [chatting, offered], draw };
}

/** Says why there is no chat, and how to get it. */
export function setupRows({ problem }: AssistantState, { assistant, words, attempt }: Context): Row[] {
  if (!problem || problem.code === "ASSISTANT_DISABLED") return [];
  const { code, message = "" } = problem;
  const unset = code === "NO_SERVER" || code === "MODEL_NOT_CONFIGURED";
  const draw = (): HTMLElement =>
    el(
      "details",
      { className: "setup" },
      el("summary", {}, unset ? words.chatOff : words.chatDown),
      el("p", {}, (code === "NO_SERVER" && wordsFor(words, code)) || sentence(message)),
      code !== "NO_SERVER" && button(words.checkAgain, "", () => attempt(() => assistant.refresh())),
    );
  return [{ key: "setup", inputs: [problem], draw }];
}
