import type { ReactNode } from "react";
import { useAction } from "stepwell/react";
import { change, save, useDesk } from "./desk.ts";

/** The editor's actions exist only while it is open. */
export function Editor({ orderId }: { orderId: string }): ReactNode {
  const [draft, saving, locked] = [useDesk("draft"), useDesk("saving"), useDesk("locked")];
  const field = useAction({ id: "note_input", desc: "Type in the open note", record: orderId });
  const saveButton = useAction({
    id: "save_note",
    desc: "Save the open note",
    record: orderId,
    available: !locked || "saving is locked",
    // Saving unmounts the editor, so the check is named here and declared in its parent.
    expect: { desc: "The note is stored and the editor is closed", check: "note_saved" },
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
