const paths = {
  chat: "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-6l-5 4v-4H6a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3Z",
  close: "m6 6 12 12M18 6 6 18",
  add: "M12 5v14M5 12h14",
  back: "m14 6-6 6 6 6",
  history: "M12 3.5a8.5 8.5 0 1 0 0 17 8.5 8.5 0 0 0 0-17ZM12 8v4.5l3 1.5",
  plug: "M9 3v5m6-5v5M6 8h12v3a6 6 0 0 1-12 0Zm6 9v4",
  send: "M12 19V5m-6 6 6-6 6 6",
  stop: "M7 7h10v10H7Z",
  bolt: "M13 3 5 14h6l-1 7 8-11h-6Z",
  done: "m5 12.5 4.5 4.5L19 7.5",
  failed: "m7 7 10 10M17 7 7 17",
  pending: "M12 8a4 4 0 1 0 0 8 4 4 0 0 0 0-8Z",
  running: "M12 5a7 7 0 1 1-7 7",
  skipped: "M7 12h10",
};

export type Icon = keyof typeof paths;

export function icon(name: Icon): SVGElement {
  const namespace = "http://www.w3.org/2000/svg";
  const [svg, path] = [document.createElementNS(namespace, "svg"), document.createElementNS(namespace, "path")];
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", `icon-${name}`);
  svg.ariaHidden = "true";
  path.setAttribute("d", paths[name]);
  svg.append(path);
  return svg;
}
