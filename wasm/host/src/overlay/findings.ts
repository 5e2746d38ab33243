import type { Description } from "../description.ts";
import type { Problem } from "../receipt.ts";

/**
 * Lists what is probably a mistake. A step whose action is not declared is no
 * mistake by itself, as an earlier step may bring it. It counts when its action
 * has never been seen, and another has nearly its name.
 */
export function findingsOf({ problems = [], actions }: Description): Problem[] {
  const misspelt = actions.flatMap(({ id, flow }) =>
    (flow?.unmatched ?? [])
      .filter(({ seen, nearest }) => !seen && nearest?.length)
      .map(({ index, action, nearest }) => ({
        path: id,
        message: `step ${index}: nothing is named "${action}"; did you mean "${nearest?.[0]}"?`,
      })),
  );
  return [...problems, ...misspelt];
}
