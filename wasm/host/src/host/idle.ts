import type { Activity } from "../activity.ts";

interface Scheduler {
  postTask(task: () => void, options: { priority: "background" }): Promise<void>;
}

/** Resolves once the page has nothing left to run, and the frames that the step asked for have been drawn. */
export async function idle(activity: Activity, signal: AbortSignal): Promise<void> {
  await quietMoment(signal);
  // A hidden tab draws no frames.
  while (activity.frames.size && !document.hidden && !signal.aborted) {
    await nextFrame(activity);
    await quietMoment(signal);
  }
}

/**
 * Asks for a frame that draws nothing, and for more while `again` holds. Chromium draws a resting page the moment
 * that it changes, ahead of any background task. One that has had its frame is drawn at the next, after the settle.
 */
export function spendFrames(activity: Activity, again?: () => boolean): void {
  if (!document.hidden) activity.untrackedFrame(() => again?.() && spendFrames(activity, again));
}

function nextFrame(activity: Activity): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      document.removeEventListener("visibilitychange", done);
      resolve();
    };
    document.addEventListener("visibilitychange", done);
    activity.untrackedFrame(done);
  });
}

/** A background task runs only when no other is ready, so it comes after a framework's sliced work. */
function quietMoment(signal: AbortSignal): Promise<void> {
  const { scheduler } = globalThis as { scheduler?: Partial<Scheduler> };
  return scheduler?.postTask?.(() => {}, { priority: "background" }) ?? quickTurns(signal);
}

/** Safari has no postTask. Work in progress takes turns with our messages, so a row of quick turns means that there is none. */
function quickTurns(signal: AbortSignal): Promise<void> {
  const [needed, quickMs] = [16, 2];
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    let [quick, last] = [0, performance.now()];
    port1.onmessage = (): void => {
      const now = performance.now();
      [quick, last] = [now - last <= quickMs ? quick + 1 : 0, now];
      if (quick < needed && !signal.aborted) port2.postMessage(null);
      else {
        port1.close();
        resolve();
      }
    };
    port2.postMessage(null);
  });
}
