import type { Options } from "../api.ts";
import type { Handlers } from "../bridge.ts";
import { askApproval } from "../ui/approval.ts";
import { askSecrets } from "../ui/secrets.ts";
import { english } from "../ui/words.ts";
import { then } from "./values.ts";

/** The questions that only the person can answer. */
export function personHandlers(options: Options): Handlers<"approve" | "secrets"> {
  const words = { ...english, ...options.words };
  return {
    approve(request, { signal }) {
      const answer = options.approve ? options.approve(request, { signal }) : askApproval(request, words, signal);
      return then(answer, (given) => ({
        approved: given === true || given === "always",
        remember: given === "always",
      }));
    },
    secrets: (prompt, { signal }) => askSecrets(prompt, words, signal),
  };
}
