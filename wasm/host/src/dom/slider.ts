// Moves a custom slider or spin button with the arrow keys.

import { press } from "./keyboard.ts";
import { type Pace, Refusal } from "./pace.ts";

/** Stops at the number or just past it, where the read-back finds that the steps do not meet it. */
export async function slide(slider: HTMLElement, text: string, pace: Pace): Promise<void> {
  const wanted = Number.parseFloat(text);
  const [min, max] = [slider.ariaValueMin ?? Number.NEGATIVE_INFINITY, slider.ariaValueMax ?? Number.POSITIVE_INFINITY];
  if (wanted !== Number(text) || wanted < Number(min) || wanted > Number(max)) {
    throw new Refusal(`text must be a number from ${min} to ${max}`);
  }
  const gap = (): number => wanted - Number(slider.ariaValueNow);
  const direction = Math.sign(gap());
  while (gap() * direction > 0) {
    const before = gap();
    press(slider, direction > 0 ? "ArrowUp" : "ArrowDown");
    if (!(await pace.until(() => Math.abs(gap()) < Math.abs(before) || gap() * direction <= 0, 250))) return;
  }
}
