import type { Question } from "../assistant.ts";
import type { Json } from "../receipt.ts";
import { el } from "../ui/dialog.ts";
import { button, type Context, field, form, textOf } from "./parts.ts";
import { fill, humanize } from "./words.ts";

/** A question with its controls while it is open. `foreign` says that another run put it. */
export function questionCard(question: Question, foreign: boolean, context: Context): HTMLElement {
  const { words } = context;
  const { tool, arguments: args } = (question.details ?? {}) as { tool?: string; arguments?: Record<string, Json> };
  const isApproval = question.type === "confirmation" && tool && args;
  const facts = Object.entries(isApproval ? args : {}).flatMap(([name, value]) => [
    el("dt", {}, name),
    el("dd", {}, textOf(value)),
  ]);
  const given = question.answer?.value;
  const answer = typeof given === "boolean" ? (given ? words.yes : words.no) : given;
  return el(
    "div",
    { className: `card question ${question.status}` },
    foreign && el("small", {}, fill(words.askedBy, { flow: humanize(question.flowId) })),
    el("p", { className: "plain", dir: "auto" }, isApproval ? fill(words.allowTool, { name: tool }) : question.prompt),
    facts.length > 0 && el("dl", {}, ...facts),
    question.status === "open"
      ? controls(question, context)
      : el("small", {}, answer === undefined ? words.unanswered : fill(words.answered, { answer })),
  );
}

function controls(question: Question, { assistant, words, attempt }: Context): HTMLElement {
  const group = el("fieldset", { className: "choices" });
  const give = async (value: string | boolean): Promise<void> => {
    group.disabled = true;
    group.disabled = await attempt(() => assistant.answer(question, value));
  };
  if (question.type === "confirmation") {
    group.append(
      button(words.no, "", () => give(false)),
      button(words.yes, "primary", () => give(true)),
    );
  } else if (question.type === "choice") {
    group.append(...(question.options ?? []).map((option) => button(option, "", () => give(option))));
  } else {
    const text = el("textarea", { required: true, rows: 2, dir: "auto" });
    const submit = el("button", { className: "primary" }, words.answer);
    group.append(form(() => give(text.value), field(words.yourAnswer, text), submit));
  }
  return group;
}
