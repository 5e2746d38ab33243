// How the overlay draws each thing. Everything from the page goes in as text.

import type { Description, Tool } from "../description.ts";
import type { Problem, Receipt } from "../receipt.ts";
import { el } from "../ui/dialog.ts";
import { likelyName } from "./findings.ts";
import type { View } from "./section.ts";

type Tone = "good" | "warn" | "bad" | "muted";

const tag = (text: string, tone: Tone): HTMLElement => el("span", { className: `tag ${tone}` }, text);
const code = (text: string): HTMLElement => el("code", {}, text);
const dump = (value: unknown): HTMLElement => el("pre", {}, JSON.stringify(value, null, 2));
const note = (text: string | undefined, tone: Tone): HTMLElement | undefined =>
  text ? el("span", { className: `note ${tone}` }, text) : undefined;

function fold(summary: (Node | undefined | false)[], ...body: (Node | undefined | false)[]): HTMLElement {
  return el("details", {}, el("summary", {}, ...summary), el("div", { className: "inside" }, ...body));
}

export function findingView(problem: Problem): View {
  const { path, message } = problem;
  const draw = (): HTMLElement => el("p", { className: "problem" }, !!path && code(path), " ", message);
  return { key: `${path} ${message}`, data: problem, draw };
}

export function toolView(tool: Tool): View {
  const { id, desc, kind, flow, rows, internal, available, reason, inputSchema } = tool;
  const unmatched = flow?.unmatched?.length;
  const draw = (): HTMLElement =>
    fold(
      [
        code(id),
        flow && tag(flow.hosted ? "hosted flow" : "flow", "muted"),
        !!rows && tag(rows === 1 ? "1 row" : `${rows} rows`, "muted"),
        !!internal && tag("internal", "muted"),
        tag(kind, kind === "danger" ? "bad" : "muted"),
        note(available ? undefined : `Unavailable: ${reason}`, "warn"),
        note(unmatched ? `Steps not declared now: ${unmatched} of ${flow.steps}` : undefined, "muted"),
      ],
      !!desc && el("p", {}, desc),
      flow && el("ol", {}, ...(flow.actions ?? []).map((action, i) => stepView(flow, action, i + 1))),
      Object.keys(inputSchema.properties).length
        ? dump(inputSchema.properties)
        : note("It takes no arguments.", "muted"),
    );
  return { key: id, data: tool, draw };
}

function stepView(flow: NonNullable<Tool["flow"]>, action: string, index: number): HTMLElement {
  const unmatched = flow.unmatched?.find((step) => step.index === index);
  if (!unmatched) return el("li", {}, code(action));
  if (unmatched.seen) return el("li", {}, code(action), note("Declared earlier, but not now.", "muted"));
  const likely = likelyName(flow, unmatched);
  const advice = likely ? `Did you mean ${likely}?` : "An earlier step must bring it.";
  return el("li", {}, code(action), note(`Matches nothing. ${advice}`, likely ? "bad" : "warn"));
}

export function receiptView(receipt: Receipt): View {
  const { id, ok, action, ms, flow, error } = receipt;
  const draw = (): HTMLElement =>
    fold(
      [
        code(action),
        flow && tag(`${flow.completed} of ${flow.total} steps`, "muted"),
        tag(`${ms.toFixed(ms < 10 ? 1 : 0)} ms`, "muted"),
        tag(ok ? "ok" : (error?.cause ?? error?.code ?? ""), ok ? "good" : "bad"),
        note(error?.message, "muted"),
      ],
      dump(receipt),
    );
  return { key: id, data: id, draw };
}

export function readableViews({ state, regions = [], records, totalRecords }: Description): View[] {
  const parts: [string, number, unknown][] = [
    ["State", Object.keys(state).length, state],
    ["Regions", regions.length, regions],
    ["Records", totalRecords, records],
  ];
  return parts.map(([key, count, value]) => ({
    key,
    data: [count, value],
    draw: () =>
      fold(
        [el("span", { className: "name" }, key), tag(String(count), "muted")],
        value === records && records.length < count && note(`The first ${records.length}:`, "muted"),
        dump(value),
      ),
  }));
}
