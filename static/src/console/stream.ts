/** Text that a running step has written since the last message. */
interface Piece {
  /** The run's id and the step's key, joined by a slash. */
  step: string;
  text: string;
  /** The text replaces what came before. */
  fresh: boolean;
}

const mostKept = 256;
const written = new Map<string, string>();

export function addStreamed(pieces: Piece[]): void {
  for (const { step, text, fresh } of pieces) {
    const before = fresh ? "" : (written.get(step) ?? "…");
    written.delete(step);
    written.set(step, before + text);
  }
  for (const step of [...written.keys()].slice(0, -mostKept)) written.delete(step);
  showStreamed();
}

/** Puts the latest text of each running step, or of a step inside it, in that step's place. */
export function showStreamed(): void {
  const latestFirst = [...written].reverse();
  for (const place of document.querySelectorAll<HTMLElement>("[data-stream]")) {
    const found = latestFirst.find(([step]) => `${step}/`.startsWith(`${place.dataset.stream}/`));
    if (found) place.textContent = found[1];
  }
}
