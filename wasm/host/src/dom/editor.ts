// Enters text in a rich-text editor, and reads it back.

import { is, isElement } from "./element.ts";
import { fire, focus } from "./events.ts";
import { stroke } from "./keyboard.ts";
import type { Pace } from "./pace.ts";

/**
 * Replaces the content with plain text. An editor keeps a model of its own, and
 * pasting is the one way into it that all of them offer for several lines.
 */
export async function typeRichText(editor: HTMLElement, text: string, pace: Pace): Promise<void> {
  const owner = editor.ownerDocument;
  focus(editor);
  await pace.settle();
  const held = /Mac|iP/.test(navigator.platform) ? { metaKey: true } : { ctrlKey: true };
  stroke(editor, "a", () => owner.getSelection()?.selectAllChildren(editor), held);
  fire(owner, "Event", "selectionchange");
  await pace.settle();
  if (!text) stroke(editor, "Backspace", () => edit(editor, "deleteContentBackward", "delete"));
  else if (paste(editor, text)) edit(editor, "insertText", "insertText", text);
  await pace.settle();
}

/** Returns false if the editor took the text. */
function paste(editor: HTMLElement, text: string): boolean {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const event = new (editor.ownerDocument.defaultView ?? window).ClipboardEvent("paste", {
    bubbles: true,
    cancelable: true,
    composed: true,
  });
  // Firefox drops the data that the constructor is given.
  return editor.dispatchEvent(Object.defineProperty(event, "clipboardData", { value: clipboardData }));
}

function edit(editor: HTMLElement, inputType: string, command: string, data?: string): void {
  if (fire(editor, "InputEvent", "beforeinput", { inputType, data })) {
    editor.ownerDocument.execCommand(command, false, data);
  }
}

/** The text with a line for each block. `innerText` would put an empty line between paragraphs. */
export function linesOf(editor: Element): string {
  let text = "";
  const endLine = (): void => {
    if (text && !text.endsWith("\n")) text += "\n";
  };
  const add = (node: Node): void => {
    if (node.nodeType === Node.TEXT_NODE) text += node.nodeValue;
    if (!isElement(node) || node.matches("[aria-hidden=true], [data-slate-placeholder]")) return;
    if (is(node, "br")) text += "\n";
    const block = node.matches("p, div, li, tr, pre, blockquote, h1, h2, h3, h4, h5, h6");
    if (block) endLine();
    node.childNodes.forEach(add);
    if (block) endLine();
  };
  add(editor);
  return text.replace(/\n$/, "").replaceAll("\u00a0", " ").replaceAll("\ufeff", "");
}
