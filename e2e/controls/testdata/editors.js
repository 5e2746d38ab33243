import { registerRichText } from "@lexical/rich-text";
import { Editor, Extension } from "@tiptap/core";
import { Plugin } from "@tiptap/pm/state";
import StarterKit from "@tiptap/starter-kit";
import { $createParagraphNode, $createTextNode, $getRoot, createEditor } from "lexical";
import Quill from "quill";

$("#root").innerHTML = `
  <div id="tiptap"></div>
  <div id="lexical" contenteditable style="white-space: pre-wrap"></div>
  <div id="quill"><div></div></div>
  <div id="plain" contenteditable style="min-height: 1em">Old <b>text</b></div>
  <div id="limited"></div>
  <div id="readonly"></div>`;
const content = "<h1>Old</h1><ul><li>text</li></ul>";

new Editor({
  element: $("#tiptap"),
  extensions: [StarterKit],
  content,
  onUpdate: ({ editor }) => Object.assign(app, { tiptap: editor.getText({ blockSeparator: "\n" }).trim() }),
});

const limit = Extension.create({
  addProseMirrorPlugins: () => [new Plugin({ filterTransaction: ({ doc }) => doc.textContent.length <= 10 })],
});
new Editor({ element: $("#limited"), extensions: [StarterKit, limit], content });
new Editor({ element: $("#readonly"), extensions: [StarterKit], content, editable: false });

const lexical = createEditor({ onError: reportError });
lexical.setRootElement($("#lexical"));
registerRichText(lexical);
lexical.update(() => $getRoot().append($createParagraphNode().append($createTextNode("Old text"))));
lexical.registerTextContentListener((text) => Object.assign(app, { lexical: text.replaceAll("\n\n", "\n") }));

const quill = new Quill("#quill div", { theme: "snow" });
quill.setText("Old text");
quill.on("text-change", () => Object.assign(app, { quill: quill.getText().replace(/\n$/, "") }));

// biome-ignore lint/performance/useDomNodeTextContent: the line breaks are wanted
$("#plain").addEventListener("input", ({ target }) => Object.assign(app, { plain: target.innerText.trim() }));

const editors = ["tiptap", "lexical", "quill", "plain"];
for (const id of [...editors, "limited"]) declare(id);
declare("readonly", { timeout: 100 });
sw.flow({
  id: "fill",
  desc: "Fill in every editor",
  params: [{ name: "text" }],
  steps: editors.map((action) => ({ action, args: { text: "{{text}}" } })),
});
