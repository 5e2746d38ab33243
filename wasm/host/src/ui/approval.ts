import type { ApprovalRequest, Labelled } from "../api.ts";
import { ask, el } from "./dialog.ts";
import type { Words } from "./words.ts";

export async function askApproval(
  request: ApprovalRequest,
  words: Words,
  signal: AbortSignal,
): Promise<boolean | "always"> {
  const { action, desc, kind, values, preview = [], steps, within, resuming, canRemember } = request;
  const titles = { read: words.approveReadTitle, write: words.approveTitle, danger: words.approveDangerTitle };
  const remember = el("input", { type: "checkbox", name: "remember" });
  const body = [
    el("p", { className: "what" }, desc || action),
    el(
      "p",
      { className: "aside" },
      el("code", {}, action),
      within && ` · ${words.within} `,
      within && el("code", {}, within),
    ),
    facts([...preview, ...values]),
    steps && el("h3", {}, words.steps),
    steps && el("ol", {}, ...steps.map((step) => stepLine(step, words))),
    canRemember && el("label", { className: "remember" }, remember, words.remember),
  ];
  const title = resuming ? words.resumeTitle : titles[kind];
  const approved = await ask({ title, body, yes: words.approve, no: words.refuse, danger: kind === "danger" }, signal);
  return approved && (remember.checked ? "always" : true);
}

function facts(values: Labelled[]): HTMLElement | false {
  return (
    values.length > 0 &&
    el("dl", {}, ...values.flatMap(({ label, value }) => [el("dt", {}, label), el("dd", {}, value)]))
  );
}

function stepLine(step: NonNullable<ApprovalRequest["steps"]>[number], words: Words): HTMLElement {
  const args = Object.values(step.args ?? {}).map((value) => JSON.stringify(value));
  const line = el(
    "li",
    { className: step.done ? "done" : step.kind },
    step.desc || step.action,
    (step.done || step.kind === "danger") && el("em", {}, step.done ? words.done : words.danger),
    el("code", {}, [step.action, ...args].join(" ")),
  );
  line.style.marginInlineStart = `${step.depth}rem`;
  return line;
}
