// <flow-canvas> shows the workflow in its data-view attribute, and asks for an edit at each gesture.

import {
  Background,
  Controls,
  Panel,
  ReactFlow,
  useEdgesState,
  useNodesState,
  useReactFlow,
  useViewportStore,
} from "@xyflow/react";
import { type KeyboardEvent, type ReactNode, useEffect, useEffectEvent, useMemo } from "react";
import { createRoot } from "react-dom/client";
import type { Picture } from "../graph/layout.ts";
import { type Edit, request } from "./edit.ts";
import { type ArrowEdge, ArrowView, type BoxNode, BoxView, elementsOf } from "./elements.tsx";

interface Props {
  picture: Picture;
  selected: string;
  ask(edit: Edit): void;
}

const nodeTypes = { default: BoxView };
const edgeTypes = { default: ArrowView };
const fit = { maxZoom: 1, padding: 0.12 };

/** The most nodes that can still be read when all are in view. */
const overview = 8;

/** Follows the graph as its shape or the canvas's size changes: all of it while that is readable, else the selected node. */
function KeepInView({ count, isAutomatic }: { count: number; isAutomatic: boolean }): ReactNode {
  const { fitView, getNodes } = useReactFlow<BoxNode>();
  const size = useViewportStore(({ width, height }) => `${width} ${height}`);
  const follow = useEffectEvent(() => {
    const all = getNodes();
    const focus = all.find((node) => node.selected) ?? all.find((node) => node.data.first);
    void fitView(all.length > overview && focus ? { maxZoom: 0.9, nodes: [focus] } : fit);
  });
  useEffect(() => void (count && size && follow()), [count, size]);
  useEffect(() => void (isAutomatic && follow()), [isAutomatic]);
  return null;
}

function Canvas({ picture, selected, ask }: Props): ReactNode {
  const wanted = useMemo(() => elementsOf(picture, selected), [picture, selected]);
  const [nodes, setNodes, onNodesChange] = useNodesState<BoxNode>(wanted.nodes);
  const [edges, setEdges, onEdgesChange] = useEdgesState<ArrowEdge>(wanted.edges);
  useEffect(() => {
    // A node that loses its measurements has its handles, and so its edges, drawn anew.
    setNodes((before) => wanted.nodes.map((node, i) => ({ ...node, measured: before[i]?.measured })));
    setEdges(wanted.edges);
  }, [wanted, setNodes, setEdges]);

  const select = (path: string): void => ask({ op: "select", path });
  const place = (moved: BoxNode[]): void => {
    const places = nodes.map((node) => (moved.find(({ id }) => id === node.id) ?? node).position);
    ask({ op: "place", value: JSON.stringify(places.map(({ x, y }) => ({ x: Math.round(x), y: Math.round(y) }))) });
  };
  const onKeyUp = ({ key, target }: KeyboardEvent): void => {
    const path = (target as Element).closest("[data-id]")?.getAttribute("data-id");
    if (!path) return;
    if (key === "Enter" || key === " ") select(path);
    else if (key === "Delete" || key === "Backspace") ask({ op: "remove", path });
    else if (key.startsWith("Arrow")) place([]);
  };
  const isAutomatic = !picture.boxes.some((box) => box.position);

  return (
    <ReactFlow
      {...{ nodes, edges, nodeTypes, edgeTypes, onNodesChange, onEdgesChange, onKeyUp }}
      onNodeClick={(_, node) => select(node.id)}
      onEdgeClick={(_, edge) => select(edge.id)}
      onPaneClick={() => select("")}
      onNodeDragStart={() => setEdges((all) => all.map((edge) => ({ ...edge, data: {} })))}
      onNodeDragStop={(_, __, moved) => place(moved)}
      onConnect={({ source, target }) =>
        ask({ op: "connect", path: source, value: nodes.find(({ id }) => id === target)?.data.id })
      }
      deleteKeyCode={null}
      selectionKeyCode={null}
      multiSelectionKeyCode={null}
      selectNodesOnDrag={false}
      nodeDragThreshold={4}
      connectionRadius={48}
      minZoom={0.05}
      onlyRenderVisibleElements={nodes.length > 100}
      attributionPosition="bottom-right"
    >
      <Background gap={20} />
      <Controls showInteractive={false} fitViewOptions={fit} />
      <KeepInView count={nodes.length} isAutomatic={isAutomatic} />
      {nodes.length === 0 && (
        <Panel position="top-center" className="muted invitation">
          Add the first node with one of the buttons above. Each new node follows the selected one.
        </Panel>
      )}
    </ReactFlow>
  );
}

customElements.define(
  "flow-canvas",
  class extends HTMLElement {
    static observedAttributes = ["data-view"];
    private root = createRoot(this);

    attributeChangedCallback(_name: string, _before: string | null, view: string): void {
      this.root.render(<Canvas {...JSON.parse(view)} ask={(edit) => request(this, edit)} />);
    }
  },
);
