import type { Options } from "../api.ts";
import type { Event, Handlers } from "../bridge.ts";
import { messageOf, then } from "./values.ts";

export function socketHandlers(
  { server = "", token }: Options,
  send: (event: Event) => void,
  life: AbortSignal,
): Handlers<"token" | "connect" | "send" | "disconnect"> {
  let socket: WebSocket | undefined;
  const disconnect = (): void => {
    if (socket) socket.onopen = socket.onmessage = socket.onclose = null;
    socket?.close();
    socket = undefined;
  };
  life.addEventListener("abort", disconnect);

  return {
    token() {
      if (typeof token !== "function") throw new Error("createStepwell needs a token function when it has a server");
      return then(token(), (given) => (typeof given === "string" ? given.trim() : ""));
    },
    connect(path) {
      disconnect();
      try {
        const url = new URL(server.replace(/\/+$/, "") + path, location.href);
        socket = new WebSocket(url.href.replace(/^http/, "ws"));
        socket.onopen = (): void => send({ type: "opened" });
        socket.onmessage = ({ data }): void => send({ type: "frame", text: String(data) });
        socket.onclose = ({ code, reason }): void => send({ type: "closed", code, text: reason });
      } catch (error) {
        send({ type: "closed", code: 0, text: messageOf(error) });
      }
    },
    send(message) {
      if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
    },
    disconnect,
  };
}
