import { graphlib, layout } from "@dagrejs/dagre";
import type { LiveCard } from "../generated/types";

export const NODE = { width: 176, height: 68 };

/** Laying out takes far more than linear time, so a larger graph is shown in part. */
const MOST_NODES = 60;
const MOST_EDGES = 200;
const SPACING = { rankdir: "LR", nodesep: 18, ranksep: 44, marginx: 24, marginy: 24 };

interface Point {
  x: number;
  y: number;
}

export type Edge = [dependency: string, dependent: string];

export interface Shape {
  nodes: string[];
  edges: Edge[];
}

export interface Drawing {
  width: number;
  height: number;
  nodes: (Point & { id: string })[];
  edges: { from: string; to: string; path: string }[];
}

/** All the cards, or if they are too many, those nearest to `centre`. */
export function shapeAround(cards: LiveCard[], centre: string | undefined): Shape {
  const neighbours = new Map<string, string[]>(cards.map((card) => [card.id, []]));
  const edges = cards.flatMap((card) =>
    card.depends_on.filter((id) => neighbours.has(id)).map((id): Edge => [id, card.id]),
  );
  for (const [from, to] of edges) {
    neighbours.get(from)?.push(to);
    neighbours.get(to)?.push(from);
  }
  const near = new Set<string>();
  for (const start of [centre ?? "", ...neighbours.keys()]) {
    if (neighbours.has(start)) spread(start, neighbours, near);
  }
  const within = () => edges.filter((edge) => edge.every((id) => near.has(id)));
  for (const farthest of [...near].reverse()) {
    if (within().length <= MOST_EDGES) break;
    near.delete(farthest);
  }
  return { nodes: [...neighbours.keys()].filter((id) => near.has(id)), edges: within() };
}

/** Breadth first, until there is no more room. */
function spread(start: string, neighbours: Map<string, string[]>, reached: Set<string>): void {
  const queue = new Set([start]);
  for (const id of queue) {
    if (reached.size >= MOST_NODES) return;
    if (reached.has(id)) continue;
    reached.add(id);
    for (const next of neighbours.get(id) ?? []) queue.add(next);
  }
}

export function draw({ nodes, edges }: Shape): Drawing {
  const graph = new graphlib.Graph().setGraph({ ...SPACING });
  for (const id of nodes) graph.setNode(keyOf(id), { ...NODE });
  for (const [from, to] of edges) graph.setEdge(keyOf(from), keyOf(to), {});
  layout(graph);
  const centreOf = (id: string): Point => graph.node(keyOf(id));
  return {
    width: graph.graph().width,
    height: graph.graph().height,
    nodes: nodes.map((id) => ({
      id,
      x: centreOf(id).x - NODE.width / 2,
      y: centreOf(id).y - NODE.height / 2,
    })),
    edges: edges.map(([from, to]) => {
      const [start, end] = [centreOf(from), centreOf(to)];
      const bends: Point[] = graph.edge(keyOf(from), keyOf(to)).points.slice(2, -2);
      // The even bends are those beside a column of nodes, which the edge has to pass.
      const passes = bends.filter((_, index) => index % 2 === 0);
      return { from, to, path: pathThrough(start, [...passes, end]) };
    }),
  };
}

/** Dagre keeps nodes in plain objects, where a task called `constructor` would clash. */
function keyOf(id: string): string {
  return `task:${id}`;
}

/** Curves between the columns, and runs straight across each one that it passes. */
function pathThrough(start: Point, stops: Point[]): string {
  const half = NODE.width / 2;
  let previous = start;
  const segments = stops.map((stop) => {
    const [leaves, arrives] = [previous.x + half, stop.x - half];
    const middle = (leaves + arrives) / 2;
    const segment = `H${leaves} C${middle},${previous.y} ${middle},${stop.y} ${arrives},${stop.y}`;
    previous = stop;
    return segment;
  });
  return `M${start.x + half},${start.y} ${segments.join(" ")}`;
}
