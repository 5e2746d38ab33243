/** The wording of the built-in dialogs. */
export const english = {
  approveTitle: "Allow this change?",
  approveDangerTitle: "Allow this? It may not be undoable.",
  approveReadTitle: "Allow this?",
  resumeTitle: "Continue where it stopped?",
  within: "Part of",
  steps: "Steps",
  done: "done",
  danger: "cannot be undone",
  remember: "Don't ask again for this in this tab",
  approve: "Allow",
  refuse: "Don't allow",
  secretTitle: "Enter this yourself",
  secretNote: "It stays in this page. The assistant never sees it.",
  submit: "Continue",
  cancel: "Cancel",
};

export type Words = typeof english;
