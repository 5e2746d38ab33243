// "Connect your agent": the person's own MCP tokens.

import type { AgentConnection, AgentToken } from "../assistant.ts";
import { el } from "../ui/dialog.ts";
import { button, type Context, field, form, timeOf } from "./parts.ts";
import { fill } from "./words.ts";

const lifetimesInHours = [1, 24, 7 * 24, 30 * 24];

export function connectPage(context: Context): HTMLElement {
  const { assistant, words, attempt } = context;
  const scopes: Record<string, string> = { write: words.accessWrite, read: words.accessRead };
  const name = el("input", { name: "name", required: true, maxLength: 64, placeholder: words.agentNameHint });
  const scope = el(
    "select",
    { name: "scope" },
    ...Object.entries(scopes).map(([value, text]) => new Option(text, value)),
  );
  const lifetime = el("select", { name: "lifetime" }, ...lifetimesInHours.map(lifetimeOption));
  const issued = el("div", { className: "issued" });
  const list = el("ul", { className: "listing" });

  const line = (token: AgentToken): HTMLElement => {
    const about = [scopes[token.scope ?? ""], fill(words.expires, { time: timeOf(token.expiresAt) })];
    const revoke = button(words.revoke, "quiet", async () => {
      page.focus();
      if (issued.dataset.id === token.id) issued.replaceChildren();
      await attempt(() => assistant.revokeAgentToken(token.id).then(load));
    });
    revoke.ariaLabel = `${words.revoke}: ${token.name}`;
    const entry = el("div", { className: "entry" }, token.name, el("small", {}, about.filter(Boolean).join(" · ")));
    return el("li", {}, entry, revoke);
  };
  const load = async (): Promise<void> => {
    const lines = (await assistant.agentTokens()).map(line);
    list.replaceChildren(...(lines.length ? lines : [el("li", { className: "none" }, words.noAgents)]));
  };
  const create = async (): Promise<void> => {
    const connection = await assistant.createAgentToken({
      name: name.value,
      scope: scope.value,
      expiresIn: lifetime.value,
    });
    name.value = "";
    issued.dataset.id = connection.id;
    issued.replaceChildren(settings(connection, context));
    issued.querySelector("button")?.focus();
    await load();
  };

  const page = el(
    "div",
    { className: "page", tabIndex: -1 },
    el("p", { className: "muted" }, words.connectNote),
    form(
      () => attempt(create),
      field(words.agentName, name),
      el("div", { className: "pair" }, field(words.access, scope), field(words.lifetime, lifetime)),
      el("button", { className: "primary", name: "create" }, words.createToken),
    ),
    issued,
    el("h3", {}, words.connected),
    list,
  );
  void attempt(load);
  return page;
}

function lifetimeOption(hours: number): HTMLOptionElement {
  const [count, unit] = hours < 24 ? [hours, "hour"] : [hours / 24, "day"];
  const text = count.toLocaleString(undefined, { style: "unit", unit, unitDisplay: "long" });
  return new Option(text, `${hours}h`, false, hours === 24);
}

function settings({ url, token, app }: AgentConnection, { words, attempt }: Context): HTMLElement {
  const server = { type: "http", url, headers: { Authorization: `Bearer ${token}` } };
  const text = JSON.stringify({ mcpServers: { [app]: server } }, null, 2);
  const copy = button(words.copy, "", async () => {
    if (await attempt(() => navigator.clipboard.writeText(text))) copy.textContent = words.copied;
  });
  // A page that is not served over HTTPS has no clipboard API.
  return el("div", { className: "card" }, el("p", {}, words.tokenNote), el("pre", {}, text), isSecureContext && copy);
}
