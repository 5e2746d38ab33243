// Draws a model's Markdown from the parser's tokens. No text is ever read as HTML,
// and nothing in an answer makes a request.

import MarkdownIt, { type Token } from "markdown-it";
import { el } from "../ui/dialog.ts";
import { fill, type PanelWords } from "./words.ts";

const parser = MarkdownIt({ html: false, linkify: true });
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });

const plainTags = new Set("p ul ol li blockquote strong em s table thead tbody tr th td".split(" "));
/** Past this an answer is shown as plain text. */
const maxParsed = 100_000;

export function markdown(text: string, words: PanelWords): HTMLElement {
  const root = el("div", { className: "markdown", dir: "auto" });
  if (text.length > maxParsed) root.append(el("p", { className: "plain" }, text));
  else draw(root, parser.parse(text, {}), words);
  return root;
}

function draw(root: HTMLElement, tokens: Token[], words: PanelWords): void {
  const open = [root];
  for (const token of tokens) {
    const parent = open.at(-1) ?? root;
    if (token.hidden) continue;
    if (token.nesting === 1) open.push(parent.appendChild(container(token)));
    else if (token.nesting === -1) nameDestination(open.pop());
    else if (token.type === "inline") draw(parent, token.children ?? [], words);
    else parent.append(leaf(token, words));
  }
}

function container(token: Token): HTMLElement {
  if (token.type === "link_open") return link(String(token.attrGet("href")));
  if (token.type === "heading_open") return el("p", { className: "heading" });
  if (token.tag === "ol") return el("ol", { start: Number(token.attrGet("start") ?? 1) });
  const element = document.createElement(plainTags.has(token.tag) ? token.tag : "span");
  if (token.tag === "table") element.tabIndex = 0; // it may scroll
  const alignment = /right|center/.exec(String(token.attrGet("style")));
  if (alignment) element.className = alignment[0];
  return element;
}

function leaf(token: Token, words: PanelWords): Node | string {
  switch (token.type) {
    case "fence":
    case "code_block":
      return el("pre", { tabIndex: 0 }, el("code", {}, token.content));
    case "code_inline":
      return el("code", {}, token.content);
    case "softbreak":
    case "hardbreak":
      return el("br");
    case "hr":
      return el("hr");
    case "image":
      return el("span", { className: "image" }, fill(words.image, { text: token.content }));
    default:
      return token.content;
  }
}

function link(href: string): HTMLElement {
  const url = URL.canParse(href, document.baseURI) && new URL(href, document.baseURI);
  if (!url || !/^(https?|mailto):$/.test(url.protocol) || url.username) return el("span");
  return el("a", { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer nofollow" });
}

/** A link's words are the model's, so one that leaves the app says where it goes. */
function nameDestination(element: HTMLElement | undefined): void {
  if (!(element instanceof HTMLAnchorElement) || element.origin === location.origin) return;
  const destination = element.host || element.pathname;
  if (![element.href, destination].some((text) => text.replace(/\/$/, "") === element.text.replace(/\/$/, ""))) {
    element.after(el("small", {}, ` (${destination})`));
  }
}
