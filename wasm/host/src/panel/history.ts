import type { ConversationSummary } from "../assistant.ts";
import { el } from "../ui/dialog.ts";
import { button, type Context, timeOf } from "./parts.ts";

/** The list of the person's conversations. `leave` is called once one has been opened. */
export function historyPage({ assistant, words, attempt }: Context, leave: () => void): HTMLElement {
  const list = el("ul", { className: "listing" });
  const page = el("div", { className: "page", tabIndex: -1 }, list);
  const line = ({ id, title, updatedAt }: ConversationSummary): HTMLElement => {
    const open = button(title, "entry", async () => (await attempt(() => assistant.openConversation(id))) && leave());
    open.append(el("small", {}, timeOf(updatedAt)));
    const remove = button(words.delete, "quiet", async () => {
      page.focus();
      await attempt(() => assistant.deleteConversation(id).then(load));
    });
    remove.ariaLabel = `${words.delete}: ${title}`;
    return el("li", {}, open, remove);
  };
  const load = async (): Promise<void> => {
    const lines = (await assistant.conversations()).map(line);
    list.replaceChildren(...(lines.length ? lines : [el("li", { className: "none" }, words.noHistory)]));
  };
  void attempt(load);
  return page;
}
