import type { Description, Tool, Unmatched } from "../description.ts";
import type { Problem } from "../receipt.ts";

/**
 * Lists what is probably a mistake. A step whose action is not declared is no
 * mistake by itself, as an earlier step may bring it.
 */
export function findingsOf({ problems = [], actions }: Description): Problem[] {
  const misspelt = actions.flatMap(({ id, flow }) =>
    (flow?.unmatched ?? []).flatMap((step) => {
      const likely = likelyName(flow, step);
      const message = `step ${step.index}: nothing is named "${step.action}"; did you mean "${likely}"?`;
      return likely ? [{ path: id, message }] : [];
    }),
  );
  return [...problems, ...misspelt];
}

/** Passes over the names that the flow has in other steps: its author knows those, and meant another. */
export function likelyName(flow: Tool["flow"], { nearest }: Unmatched): string | undefined {
  return nearest?.find((name) => !flow?.actions?.some((action) => action === name || action.startsWith(`${name}@`)));
}
