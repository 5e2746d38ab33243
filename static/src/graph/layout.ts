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

/** The distance between the corners of neighbours. */
export const pitch = { x: boxSize.width + 28, y: boxSize.height + 52 };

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

/** An arrow as the indexes of its boxes, since ids may repeat in a draft, and the width of its label. */
type Link = [from: number, to: number, label: number];
type Layout = Omit<Arrangement, "routes"> & { routes: Omit<Route, "arrow">[] };

const margin = 16;
/** Past these, dagre takes seconds or overflows the stack. A crossing is an arrow passing one row. */
const dagreLimits = { boxes: 500, crossings: 2000 };

let latest: { shape: string; layout: Layout } | undefined;

/** Lays a picture out from top to bottom. Most edits keep the graph's shape, and so its layout. */
export function arrange({ boxes, arrows }: Picture): Arrangement {
  const indexes = new Map(boxes.map((box, i) => [box.id, i]));
  const drawn = arrows.filter(({ from, to }) => indexes.has(from) && indexes.has(to));
  const links = drawn.map((a): Link => [indexes.get(a.from) ?? 0, indexes.get(a.to) ?? 0, 6.8 * labelOf(a).length]);
  const shape = JSON.stringify([boxes.length, links]);
  if (latest?.shape !== shape) {
    const rows = rowsOf(boxes.length, links);
    const crossings = links.reduce((sum, [from, to]) => sum + Math.abs((rows[to] ?? 0) - (rows[from] ?? 0)), 0);
    const fits = boxes.length > 0 && boxes.length <= dagreLimits.boxes && crossings <= dagreLimits.crossings;
    latest = { shape, layout: fits ? byDagre(boxes.length, links) : inRows(rows, links) };
  }
  return { ...latest.layout, routes: latest.layout.routes.map((route, i) => ({ ...route, arrow: drawn[i] as Arrow })) };
}

function byDagre(count: number, links: Link[]): Layout {
  const graph = new Graph({ multigraph: true }).setGraph({
    nodesep: 28,
    ranksep: 44,
    marginx: margin,
    marginy: margin,
  });
  const keys = Array.from({ length: count }, (_, i) => `${i}`);
  for (const key of keys) graph.setNode(key, { ...boxSize });
  const edges = links.map(([from, to, width], i) => {
    const edge = { v: `${from}`, w: `${to}`, name: `${i}` };
    graph.setEdge(edge, width ? { width, height: 16, labelpos: "c" } : {});
    return edge;
  });
  layout(graph);
  return {
    width: graph.graph().width ?? 0,
    height: graph.graph().height ?? 0,
    corners: keys.map((key) => {
      const { x, y } = graph.node(key);
      return { x: Math.round(x - boxSize.width / 2), y: Math.round(y - boxSize.height / 2) };
    }),
    routes: edges.map((edge) => {
      const { points, x = 0, y = 0 } = graph.edge(edge);
      return { points, label: { x, y } };
    }),
  };
}

/** Gives each box the row below all that lead to it. */
function rowsOf(count: number, links: Link[]): number[] {
  const boxes = Array.from({ length: count }, () => ({ row: 0, waiting: 0, next: [] as number[] }));
  for (const [from, to] of links) {
    boxes[from]?.next.push(to);
    if (boxes[to]) boxes[to].waiting++;
  }
  const ready = boxes.filter((box) => box.waiting === 0);
  for (const box of ready) {
    for (const next of box.next.flatMap((i) => boxes[i] ?? [])) {
      next.row = Math.max(next.row, box.row + 1);
      if (--next.waiting === 0) ready.push(next);
    }
  }
  return boxes.map((box) => box.row);
}

function inRows(rows: number[], links: Link[]): Layout {
  const filled: number[] = [];
  const corners = rows.map((row) => {
    const column = filled[row] ?? 0;
    filled[row] = column + 1;
    return { x: margin + column * pitch.x, y: margin + row * pitch.y };
  });
  const at = (i: number, down: number): Point => ({
    x: (corners[i]?.x ?? 0) + boxSize.width / 2,
    y: (corners[i]?.y ?? 0) + down,
  });
  return {
    width: Math.max(0, ...corners.map(({ x }) => x + pitch.x)),
    height: filled.length * pitch.y,
    corners,
    routes: links.map(([from, to]) => {
      const [start, end] = [at(from, boxSize.height), at(to, 0)];
      return { points: [start, end], label: { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 } };
    }),
  };
}
