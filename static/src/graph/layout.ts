import { Graph, layout } from "@dagrejs/dagre";

export interface Point {
  x: number;
  y: number;
}

/** These mirror the types in templates/picture.go. */
export type Box = {
  id: string;
  title: string;
  detail: string;
  position?: Point;
  first?: boolean;
  tone?: string;
  problem?: string;
};
export type Arrow = { from: string; to: string; label?: string; dashed?: boolean; problem?: string };
export interface Picture {
  boxes: Box[];
  arrows: Arrow[];
}

export const boxSize = { width: 200, height: 54 };

export function shorten(text: string, most: number): string {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

export const labelOf = (arrow: Arrow): string => shorten(arrow.label ?? "", 30);

/** The way of an arrow, and the middle of its label. */
export interface Route {
  arrow: Arrow;
  points: Point[];
  label: Point;
}

/** A line through the first and last points, which bends towards those between. */
export function curve(points: Point[]): string {
  const steps = points.map(({ x, y }, i) => {
    const next = points[i + 1];
    if (i === 0 || !next) return `${i ? "L" : "M"}${x} ${y}`;
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return steps.join("");
}

export interface Arrangement {
  width: number;
  height: number;
  /** The top left corner of each box. */
  corners: Point[];
  /** One for each arrow whose ends exist. */
  routes: Route[];
}

/** Lays a picture out from top to bottom. */
export function arrange({ boxes, arrows }: Picture): Arrangement {
  const graph = new Graph({ multigraph: true }).setGraph({ nodesep: 28, ranksep: 44, marginx: 16, marginy: 16 });
  // Keys are numbers because ids may repeat in a draft, and dagre keeps them in plain objects.
  const keys = new Map(boxes.map((box, i) => [box.id, `${i}`]));
  for (const i of boxes.keys()) graph.setNode(`${i}`, { ...boxSize });
  const edges = arrows.flatMap((arrow, i) => {
    const [v, w] = [keys.get(arrow.from), keys.get(arrow.to)];
    if (!v || !w) return [];
    const edge = { v, w, name: `${i}` };
    graph.setEdge(edge, arrow.label ? { width: 6.8 * labelOf(arrow).length, height: 16, labelpos: "c" } : {});
    return [{ arrow, edge }];
  });
  if (boxes.length) layout(graph);
  return {
    width: graph.graph().width ?? 0,
    height: graph.graph().height ?? 0,
    corners: boxes.map((_, i) => {
      const { x, y } = graph.node(`${i}`);
      return { x: Math.round(x - boxSize.width / 2), y: Math.round(y - boxSize.height / 2) };
    }),
    routes: edges.map(({ arrow, edge }) => {
      const { points, x, y } = graph.edge(edge);
      return { arrow, points, label: { x: x ?? 0, y: y ?? 0 } };
    }),
  };
}
