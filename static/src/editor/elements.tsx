// A workflow's picture as React Flow's nodes and edges. The id of each is its path in the flow.

import {
  BaseEdge,
  type Edge,
  type EdgeProps,
  getBezierPath,
  Handle,
  MarkerType,
  type Node,
  type NodeProps,
  Position,
} from "@xyflow/react";
import type { ReactNode } from "react";
import {
  arrange,
  type Box,
  boxSize,
  curve,
  labelOf,
  type Picture,
  type Point,
  pitch,
  type Route,
} from "../graph/layout.ts";

export type BoxNode = Node<Box>;
/** An edge has a route for as long as the layout is automatic. */
export type ArrowEdge = Edge<{ route?: Route }>;

/** Puts each box that has no position below the one that leads to it, clear of the others. */
function complete({ boxes, arrows }: Picture): Point[] {
  const taken = boxes.flatMap((box) => box.position ?? []);
  const known = new Map(boxes.map((box) => [box.id, box.position]));
  return boxes.map((box) => {
    if (box.position) return box.position;
    const above = known.get(arrows.find((arrow) => arrow.to === box.id)?.from ?? "") ?? taken.at(-1);
    const spot = { x: above?.x ?? 0, y: (above?.y ?? 0) + pitch.y };
    while (taken.some(({ x, y }) => Math.abs(x - spot.x) < pitch.x && Math.abs(y - spot.y) < boxSize.height)) {
      spot.x += pitch.x;
    }
    taken.push(spot);
    known.set(box.id, spot);
    return spot;
  });
}

export function elementsOf(picture: Picture, selected: string): { nodes: BoxNode[]; edges: ArrowEdge[] } {
  const automatic = picture.boxes.some((box) => box.position) ? undefined : arrange(picture);
  const corners = automatic?.corners ?? complete(picture);
  const routes = new Map(automatic?.routes.map((route) => [route.arrow, route]));
  const nodes = picture.boxes.map((box, i): BoxNode => {
    const id = `definition.nodes[${i}]`;
    const position = corners[i] ?? { x: 0, y: 0 };
    return { id, position, ...boxSize, data: box, selected: id === selected, ariaLabel: `${box.title}, ${box.detail}` };
  });
  const paths = new Map(nodes.map((node) => [node.data.id, node.id]));
  const edges = picture.arrows.flatMap((arrow, i): ArrowEdge[] => {
    const [id, source, target] = [`definition.edges[${i}]`, paths.get(arrow.from), paths.get(arrow.to)];
    if (!source || !target) return [];
    return [
      {
        id,
        source,
        target,
        label: labelOf(arrow),
        data: { route: routes.get(arrow) },
        selected: id === selected,
        className: `${arrow.dashed ? "dashed" : ""} ${arrow.problem ? "bad" : ""}`,
        markerEnd: { type: MarkerType.ArrowClosed, color: "var(--muted)", width: 16, height: 16 },
        ariaLabel: `Edge from ${arrow.from} to ${arrow.to}`,
      },
    ];
  });
  return { nodes, edges };
}

export function BoxView({ data: box }: NodeProps<BoxNode>): ReactNode {
  return (
    <div className={box.problem ? "node bad" : "node"} title={box.problem ?? box.detail} data-node={box.id}>
      <Handle type="target" position={Position.Top} />
      <span className="name">{box.title}</span>
      {box.first && <span className="tag">first</span>}
      <span className="detail">{box.problem ?? box.detail}</span>
      <Handle type="source" position={Position.Bottom} />
    </div>
  );
}

export function ArrowView(edge: EdgeProps<ArrowEdge>): ReactNode {
  const [direct, x, y] = getBezierPath(edge);
  const route = edge.data?.route;
  const ends = [
    { x: edge.sourceX, y: edge.sourceY },
    { x: edge.targetX, y: edge.targetY },
  ] as const;
  const path = route ? curve([ends[0], ...route.points.slice(1, -1), ends[1]]) : direct;
  const at = route?.label ?? { x, y };
  return <BaseEdge path={path} label={edge.label} labelX={at.x} labelY={at.y} markerEnd={edge.markerEnd} />;
}
