// A run's steps as boxes and curves. Large fans are folded first, so the picture and the time to lay it out are bounded.
import { Graph, layout } from "@dagrejs/dagre";
import { groupBy } from "../model/group-by.ts";
import { waves } from "../workflow/graph/graph.ts";

export interface GraphInput {
  id: string;
  parent: string | null;
  dependsOn: string[];
}

export interface Box {
  key: string;
  /** A `group` stands for several steps, and a `frame` is a parent drawn around its children. */
  kind: "step" | "group" | "frame";
  label: string;
  steps: string[];
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Edge {
  from: string;
  to: string;
  /** SVG path data. */
  path: string;
}

export interface GraphLayout {
  width: number;
  height: number;
  /** A frame comes before what it holds. */
  boxes: Box[];
  edges: Edge[];
}

const BOX = { width: 168, height: 44 };
const FRAME = { top: 32, side: 12 };
const GAP = 40;
const MAX_FAN = 12;
const MAX_SIBLINGS = 40;
const MAX_EDGES = 120;
/** Parents past this many boxes stay closed. */
const MAX_BOXES = 150;

export function layoutGraph(steps: GraphInput[]): GraphLayout {
  const children = groupBy(steps, ({ parent }) => parent ?? "");
  const result: GraphLayout = { width: 0, height: 0, boxes: [], edges: [] };
  const top = arrange(children.get("") ?? [], children, { boxes: MAX_BOXES });
  place(top, 0, 0, result);
  return { ...result, width: top.width, height: top.height };
}

interface Level {
  width: number;
  height: number;
  boxes: Map<string, Box & { inner?: Level }>;
  links: { from: string; to: string; bends: { x: number; y: number }[] }[];
}

function arrange(siblings: GraphInput[], children: Map<string, GraphInput[]>, room: { boxes: number }): Level {
  const boxes: Level["boxes"] = new Map();
  if (siblings.length === 0) return { width: 0, height: 0, boxes, links: [] };
  const units = fold(siblings);
  room.boxes -= units.length;
  const graph = new Graph().setGraph({ rankdir: "LR", ranksep: GAP, nodesep: 12, edgesep: 8 });
  for (const [index, unit] of units.entries()) {
    const steps = unit.map(({ id }) => id);
    const { id, parent } = unit[0] as GraphInput;
    const own = unit.length === 1 && room.boxes > 0 ? children.get(id) : undefined;
    const inner = own && arrange(own, children, room);
    const size = inner ? { width: inner.width + 2 * FRAME.side, height: inner.height + FRAME.top + FRAME.side } : BOX;
    const kind = inner ? "frame" : unit.length > 1 ? "group" : "step";
    const label = kind === "group" ? `${unit.length} steps` : id.slice(parent ? parent.length + 1 : 0);
    // Dagre files nodes in plain objects, so it is given numbers and never a step's own id.
    boxes.set(`${index}`, { key: id, kind, label, steps, x: 0, y: 0, ...size, inner });
    graph.setNode(`${index}`, { ...size });
  }
  for (const [from, to] of linksOf(units)) graph.setEdge(`${from}`, `${to}`, {});
  layout(graph);
  const links = graph.edges().map(({ v, w }) => ({ from: v, to: w, bends: graph.edge(v, w).points.slice(1, -1) }));
  // Dagre's bounds leave out edges that pass above or below every box.
  const bends = links.flatMap((link) => link.bends);
  const above = Math.max(0, ...bends.map(({ y }) => 1 - y));
  for (const bend of bends) bend.y += above;
  for (const [name, box] of boxes) {
    const { x, y } = graph.node(name);
    Object.assign(box, { x: x - box.width / 2, y: above + y - box.height / 2 });
  }
  const height = Math.max(above + graph.graph().height, ...bends.map(({ y }) => y + 1));
  return { width: graph.graph().width, height, boxes, links };
}

function place(level: Level, left: number, top: number, into: GraphLayout): void {
  for (const { inner, ...box } of level.boxes.values()) {
    into.boxes.push({ ...box, x: box.x + left, y: box.y + top });
    if (inner) place(inner, box.x + left + FRAME.side, box.y + top + FRAME.top, into);
  }
  for (const { from, to, bends } of level.links) {
    const [source, target] = [level.boxes.get(from), level.boxes.get(to)] as [Box, Box];
    let y = top + source.y + source.height / 2;
    let path = `M${left + source.x + source.width} ${y}`;
    // Bends alternate between the gaps and the columns. Turning only in gaps keeps an edge off every box.
    for (let index = 0; index < bends.length; index += 2) {
      const x = left + (bends[index]?.x ?? 0);
      const next = top + (bends[index + 1]?.y ?? target.y + target.height / 2);
      path += `H${x - GAP / 2}C${x} ${y} ${x} ${next} ${x + GAP / 2} ${next}`;
      y = next;
    }
    into.edges.push({ from: source.key, to: target.key, path: `${path}H${left + target.x}` });
  }
}

/** Joins steps that stand between the same neighbours, and if too much is left, whole waves. */
function fold(siblings: GraphInput[]): GraphInput[][] {
  const dependents = groupBy(
    siblings.flatMap(({ dependsOn }, index) => dependsOn.map((on) => ({ on, index }))),
    ({ on }) => on,
  );
  const fans = groupBy(siblings, ({ id, dependsOn }) =>
    JSON.stringify([dependsOn.toSorted(), dependents.get(id)?.map(({ index }) => index)]),
  );
  const units = [...fans.values()].flatMap((fan) => (fan.length > MAX_FAN ? [fan] : fan.map((step) => [step])));
  if (units.length <= MAX_SIBLINGS && linksOf(units).length <= MAX_EDGES) return units;
  const all = waves(siblings);
  const span = Math.ceil(all.length / MAX_FAN);
  const stage = new Map(all.flatMap((ids, wave) => ids.map((id) => [id, Math.floor(wave / span)] as const)));
  return [...groupBy(siblings, ({ id }) => stage.get(id)).values()];
}

function linksOf(units: GraphInput[][]): [number, number][] {
  const unitOf = new Map(units.flatMap((unit, index) => unit.map(({ id }) => [id, index] as const)));
  return units.flatMap((unit, to) =>
    [...new Set(unit.flatMap(({ dependsOn }) => dependsOn.map((id) => unitOf.get(id))))].flatMap(
      (from): [number, number][] => (from === undefined || from === to ? [] : [[from, to]]),
    ),
  );
}
