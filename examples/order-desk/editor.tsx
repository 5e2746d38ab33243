import { type ReactNode, useRef } from "react";
import type { Args } from "stepwell";
import { change, desk, save, useDesk } from "./desk.ts";
import { sw, useDeclared } from "./stepwell.ts";

/** The editor's actions exist only while it is open. */
export function Editor({ orderId }: { orderId: string }): ReactNode {
  const { draft, saving, locked } = useDesk();
  const field = useRef<HTMLTextAreaElement>(null);
  const saveButton = useRef<HTMLButtonElement>(null);

  useDeclared(sw.action<Args>, { id: "note_input", desc: "Type in the open note", element: field, record: orderId });
  useDeclared(sw.action<Args>, {
    id: "save_note",
    desc: "Save the open note",
    element: saveButton,
    record: orderId,
    available: !locked || "saving is locked",
    expect: {
      desc: "The note is stored and the editor is closed",
      // This runs after the editor has gone, so it reads the store and not this render's values.
      check: () => !desk().editingId && desk().orders.some(({ id, note }) => id === orderId && note === draft.trim()),
    },
  });

  return (
    <section className="card editor">
      <label htmlFor="note">Note for {orderId}</label>
      <textarea
        ref={field}
        id="note"
        rows={2}
        value={draft}
        onChange={(event) => change({ draft: event.target.value })}
      />
      <footer>
        {locked && <span className="warning">Saving is locked</span>}
        <button type="button" id="cancel" onClick={() => change({ editingId: null })}>
          Cancel
        </button>
        <button ref={saveButton} type="button" id="save" className="primary" disabled={locked || saving} onClick={save}>
          {saving ? "Saving…" : "Save"}
        </button>
      </footer>
    </section>
  );
}
