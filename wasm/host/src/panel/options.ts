import type { Json } from "../receipt.ts";
import type { PanelWords } from "./words.ts";

export interface PanelOptions {
  /** Starts open, until the person closes it in this tab. */
  open?: boolean;
  /** Offered in an empty conversation. */
  suggestions?: Suggestion[];
  /** False leaves out "Connect your agent". */
  connect?: boolean;
  /** Replaces the panel's wording. */
  words?: Partial<PanelWords>;
}

export interface Suggestion {
  text: string;
  /** Without a model the suggestion opens this action's form, filled with `args`. */
  action?: string;
  args?: Record<string, Json>;
}
