import type { Session } from "./bridge.ts";

/**
 * Carries the engine's session to the tab's next document. It is in
 * sessionStorage only between documents, so a duplicated tab never copies it.
 */
export function carrySession(app: string, signal: AbortSignal): { current: Session } {
  const key = `stepwell:${app}`;
  const session = { current: {} };
  const take = (): void =>
    unlessDenied(() => {
      session.current = JSON.parse(sessionStorage.getItem(key) ?? "{}");
      sessionStorage.removeItem(key);
    });
  const leave = (): void => unlessDenied(() => sessionStorage.setItem(key, JSON.stringify(session.current)));
  take();
  addEventListener("pageshow", (event) => event.persisted && take(), { signal });
  addEventListener("pagehide", leave, { signal });
  return session;
}

function unlessDenied(use: () => void): void {
  try {
    use();
  } catch {
    // Without storage, each document is a new tab. The engine reports what that loses.
  }
}
