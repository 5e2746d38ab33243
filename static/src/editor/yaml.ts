// <yaml-view> edits the text in its data-view attribute, and marks its problems.

import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { type Text, Transaction } from "@codemirror/state";
import { EditorView, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { minimalSetup } from "codemirror";
import { request } from "./edit.ts";

interface Mark {
  line: number;
  column: number;
  message: string;
}

const look = [
  EditorView.theme({
    "&": { height: "100%", fontSize: "0.8125rem" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.6" },
    ".cm-gutters": { background: "var(--surface)", color: "var(--muted)", border: "none" },
    ".cm-cursor": { borderColor: "var(--text)" },
    ".cm-selectionBackground": { background: "color-mix(in srgb, var(--accent) 22%, transparent) !important" },
    ".cm-tooltip": { background: "var(--surface)", border: "1px solid var(--edge)", maxWidth: "24rem" },
    // The stock underline is a data: image, which the content security policy refuses.
    ".cm-lintRange-error": { backgroundImage: "none", textDecoration: "underline wavy var(--bad)" },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.definition(tags.propertyName), color: "var(--accent)" },
      { tag: tags.string, color: "var(--good)" },
      { tag: [tags.comment, tags.punctuation], color: "var(--muted)" },
    ]),
  ),
];

function diagnostic(text: Text, mark: Mark): Diagnostic {
  const line = text.line(Math.min(Math.max(mark.line, 1), text.lines));
  const from = Math.min(line.from + Math.max(mark.column - 1, 0), line.to);
  return { from, to: line.to, severity: "error", message: mark.message };
}

customElements.define(
  "yaml-view",
  class extends HTMLElement {
    static observedAttributes = ["data-view"];

    // In a shadow root CodeMirror adopts its styles, where elsewhere it would add a <style> that the policy refuses.
    private editor = new EditorView({
      parent: this.attachShadow({ mode: "open" }),
      root: this.shadowRoot ?? undefined,
      extensions: [
        minimalSetup,
        lineNumbers(),
        yaml(),
        look,
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": "The flow as YAML", tabindex: "0" }),
        EditorView.updateListener.of(({ transactions, state }) => {
          if (!transactions.some((change) => change.docChanged && !change.annotation(Transaction.remote))) return;
          request(this, { op: "yaml", value: state.doc.toString() }, true);
        }),
      ],
    });

    attributeChangedCallback(_name: string, _before: string | null, view: string): void {
      const { text, marks }: { text: string; marks: Mark[] | null } = JSON.parse(view);
      const { editor } = this;
      if (text !== editor.state.doc.toString()) {
        editor.dispatch({
          changes: { from: 0, to: editor.state.doc.length, insert: text },
          annotations: [Transaction.remote.of(true), Transaction.addToHistory.of(false)],
        });
      }
      const diagnostics = (marks ?? []).map((mark) => diagnostic(editor.state.doc, mark));
      editor.dispatch(setDiagnostics(editor.state, diagnostics));
    }
  },
);
