// A running action or flow, and then its receipt in plain words.

import type { Change, Failure, Receipt, StepReport } from "../receipt.ts";
import { el } from "../ui/dialog.ts";
import { icon } from "./icons.ts";
import { button, type Context, spoken, textOf } from "./parts.ts";
import { fill, humanize, type PanelWords, sentence, wordsFor } from "./words.ts";

const changesShown = 6;

export interface Work {
  title: string;
  steps?: StepReport[];
  receipt?: Receipt;
  /** It ended with no receipt. */
  lost?: boolean;
  resumable: boolean;
}

export function workCard({ title, steps, receipt, lost, resumable }: Work, context: Context): HTMLElement {
  const { words, assistant, attempt } = context;
  const failure = receipt?.error;
  const resume = resumable && failure?.resume;
  const tone = receipt?.ok ? "done" : failure || lost ? "failed" : "running";
  const verdict = receipt ? verdictOf(receipt, words) : lost ? words.unconfirmed : words.running;
  const reports = receipt?.flow?.steps ?? (lost ? [] : (steps ?? []));
  const begun = reports.some(({ status }) => status !== "pending");
  return el(
    "div",
    { className: `card work ${tone}` },
    el("div", { className: "head" }, el("strong", {}, title), el("span", { className: "verdict" }, verdict)),
    begun && el("ol", { className: "steps" }, ...reports.map((step) => stepLine(step, words))),
    failure && el("p", { className: "reason" }, explain(failure, words)),
    receipt && changes(receipt, words),
    resume &&
      button(fill(words.resume, { step: resume.from }), "primary resume", () =>
        attempt(() => assistant.resume(resume.runId)),
      ),
  );
}

export function verdictOf({ ok, error, flow }: Receipt, words: PanelWords): string {
  if (ok) return words.done;
  if (error?.step && flow) return fill(words.stoppedAt, { step: error.step, total: flow.total });
  return error?.effect === "unknown" ? words.unconfirmed : words.notDone;
}

function stepLine({ status, desc, action }: StepReport, words: PanelWords): HTMLElement {
  return el("li", { className: status }, icon(status), desc || humanize(action), spoken(`: ${words[status]}`));
}

function explain(failure: Failure, words: PanelWords): string {
  const problems = failure.problems?.map(({ path, message }) => sentence(`${humanize(path)}: ${message}`)).join(" ");
  const reason =
    wordsFor(words, failure.cause ?? failure.code) ?? (problems || sentence(failure.reason ?? failure.message));
  const notes = [(failure.step ?? 0) > 1 && words.stepsStand, failure.effect === "unknown" && words.unknownEffect];
  return [reason, ...notes].filter(Boolean).join(" ");
}

function changes({ changed, data }: Receipt, words: PanelWords): HTMLElement | false {
  const { records, state, page, omitted = 0 } = changed;
  const value = (given: Change["old"]): Node | string =>
    (given ?? "") === "" ? el("i", {}, words.empty) : textOf(given);
  const diff = (name: string, change: Change): (Node | string)[] => [
    `${name}: `,
    el("span", { className: "old" }, value(change.old)),
    el("span", { ariaHidden: "true" }, " → "),
    spoken(` ${words.becomes} `),
    el("b", {}, value(change.new)),
  ];
  const named = (text: string, ids: string[] = []): string[][] =>
    ids.length ? [[fill(text, { names: ids.join(", ") })]] : [];
  const lines = [
    ...(page.alerts ?? []).map((alert) => [alert]),
    ...(page.fieldErrors ?? []).map(({ field, message }) => [`${field}: ${message}`]),
    ...(data === undefined ? [] : [[textOf(data).slice(0, 2000)]]),
    ...Object.entries(records.updated ?? {}).flatMap(([id, fields]) =>
      Object.entries(fields).map(([name, change]) => diff(`${id} · ${humanize(name)}`, change)),
    ),
    ...Object.entries(state).map(([name, change]) => diff(humanize(name), change)),
    ...named(words.added, records.added),
    ...named(words.removed, records.removed),
  ];
  const more = Math.max(0, lines.length - changesShown) + omitted;
  const shown = [...lines.slice(0, changesShown), ...(more ? [[fill(words.moreChanges, { count: more })]] : [])];
  return shown.length > 0 && el("ul", { className: "changes" }, ...shown.map((line) => el("li", {}, ...line)));
}
