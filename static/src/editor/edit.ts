/** An edit or command, which the server carries out. */
export interface Edit {
  op: string;
  path?: string;
  value?: string;
  /** For a merge, the clashes in which the other person's value wins. */
  theirs?: string[];
  /** The name of a field to focus afterwards. */
  focus?: string;
}

/** Asks the editor around an element for an edit. One that is typed waits for a pause in the typing. */
export function request(from: Element, edit: Edit, typed = false): void {
  from.dispatchEvent(new CustomEvent(typed ? "typed" : "edit", { bubbles: true, detail: edit }));
}
