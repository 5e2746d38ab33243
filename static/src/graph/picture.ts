// <flow-picture> draws the flow in its data-picture attribute, and again whenever that changes.

import { arrange, type Box, boxSize, curve, labelOf, type Picture, type Point, type Route, shorten } from "./layout.ts";

const statusWords: Record<string, string> = { good: "done", bad: "failed", warn: "waiting", busy: "running" };

function shape(name: string, attributes: Record<string, string | number>, ...children: (Node | string)[]): SVGElement {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, `${value}`);
  element.append(...children);
  return element;
}

function drawArrow({ arrow, points, label }: Route): SVGElement {
  const line = shape("path", { d: curve(points), "marker-end": "url(#arrowhead)" });
  const group = shape("g", { class: arrow.dashed ? "arrow dashed" : "arrow" }, line);
  if (arrow.label) group.append(shape("title", {}, arrow.label), shape("text", { ...label }, labelOf(arrow)));
  return group;
}

function drawBox(box: Box, { x, y }: Point): SVGElement {
  const status = statusWords[box.tone ?? ""] ?? "";
  return shape(
    "g",
    { class: `box ${box.tone ?? ""}`, transform: `translate(${x} ${y})`, "data-id": box.id },
    shape("title", {}, `${box.title}: ${box.detail}`),
    shape("rect", { ...boxSize, rx: 9 }),
    shape("text", { class: "name", x: 14, y: 23 }, shorten(box.title, status ? 15 : 22)),
    shape("text", { class: "status", x: boxSize.width - 12, y: 23 }, status),
    shape("text", { class: "detail", x: 14, y: 41 }, shorten(box.detail, 27)),
  );
}

function draw(picture: Picture): SVGElement {
  const { width, height, corners, routes } = arrange(picture);
  const head = { id: "arrowhead", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 6, markerHeight: 6 };
  const svg = shape(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, width, height },
    shape("marker", { ...head, orient: "auto" }, shape("path", { d: "M0 0l8 4-8 4z" })),
    ...routes.map(drawArrow),
    ...picture.boxes.map((box, i) => drawBox(box, corners[i] ?? { x: 0, y: 0 })),
  );
  svg.style.minWidth = `${0.7 * width}px`; // any smaller is hard to read, so it scrolls instead
  return svg;
}

customElements.define(
  "flow-picture",
  class extends HTMLElement {
    static observedAttributes = ["data-picture"];

    attributeChangedCallback(_name: string, _before: string | null, picture: string | null): void {
      if (picture) this.replaceChildren(draw(JSON.parse(picture)));
    }
  },
);
