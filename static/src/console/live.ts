import { addStreamed } from "./stream.ts";

const sessionEnded = 4401;
const longestPause = 10_000;

/** Calls refresh whenever the server has news for the region, and reconnects for as long as the page lives. */
export function followNews(region: HTMLElement, refresh: () => void, pause = 250): void {
  const url = new URL(region.dataset.socket ?? "", location.href);
  url.protocol = url.protocol.replace("http", "ws");
  const socket = new WebSocket(url);
  let nextPause = Math.min(2 * pause, longestPause);

  socket.onmessage = ({ data }) => {
    nextPause = 250;
    showState("good", "Live");
    if (data === "news") whenReleased(refresh);
    else if (data !== "quiet") addStreamed(JSON.parse(data));
  };
  socket.onclose = ({ code }) => {
    if (code === sessionEnded) return location.reload();
    showState("warn", "Reconnecting");
    setTimeout(() => followNews(region, refresh, nextPause), pause);
  };
}

/** Replacing a row between the press and the release of a button would swallow the click. */
function whenReleased(refresh: () => void): void {
  if (document.querySelector("#live:active")) setTimeout(whenReleased, 100, refresh);
  else refresh();
}

function showState(tone: string, text: string): void {
  const state = document.getElementById("live-state");
  if (!state || state.textContent === text) return;
  state.className = `badge ${tone}`;
  state.textContent = text;
}
