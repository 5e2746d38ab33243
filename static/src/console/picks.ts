let anchor: HTMLInputElement | undefined;

/** Lets a click with Shift tick every receipt between it and the one clicked before. */
export function pickRange({ target, shiftKey }: MouseEvent): void {
  if (!(target instanceof HTMLInputElement) || !target.matches(".pick")) return;
  const all = [...document.querySelectorAll<HTMLInputElement>(".pick")];
  const ends = [all.indexOf(anchor ?? target), all.indexOf(target)];
  if (shiftKey && !ends.includes(-1)) {
    for (const box of all.slice(Math.min(...ends), Math.max(...ends))) box.checked = target.checked;
  }
  anchor = target;
}
