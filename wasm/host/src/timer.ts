/** Marks the runtime's own timers. It is a type, so that the loader knows it and stays a single file. */
export type Own = "stepwell.timer";

/** Sets a timer that no step mistakes for the app's. The mark is an argument, as error monitors replace the callback. */
export function ownTimer(run: () => void, ms: number): ReturnType<typeof setTimeout> {
  return setTimeout((_: Own) => run(), ms, "stepwell.timer");
}
