// Nodes get made-up names, and ids appear only inside escaped labels, so that no id is ever read as syntax.
import { oneLine } from "../../../model/text.ts";
import type { PlanView } from "../../../views/plan.ts";
import type { PlanStep } from "../../../views/plan-steps.ts";
import { describe } from "./plan-text.ts";

export function planAsMermaid(view: PlanView): string {
  const text = (label: string): string => label.replace(/[^\p{L}\p{N} ./,;_-]/gu, (char) => `#${char.codePointAt(0)};`);
  const lines = draw(view, {
    node: (name, step) => `${name}["${text(oneLine(step.id))}<br/>${text(describe(step))}"]`,
    open: (name, step) => `subgraph ${name}["${text(oneLine(step.id))}"]`,
    close: "end",
    edge: (from, to) => `${from.name} --> ${to.name}`,
    overlap: (a, b, policy) => `${a} -. ${policy} .- ${b}`,
    critical: (name) => `style ${name} stroke-width:3px`,
  });
  return ["flowchart LR", ...lines].join("\n");
}

export function planAsDot(view: PlanView): string {
  const text = (label: string): string => label.replace(/["\\]/g, "\\$&").replaceAll("&", "&amp;");
  const lines = draw(view, {
    node: (name, step) => `${name} [label="${text(oneLine(step.id))}\\n${text(describe(step))}"];`,
    // An edge cannot end at a cluster, so it ends at a point inside and is clipped at the border.
    open: (name, step) =>
      `subgraph cluster_${name} { label="${text(oneLine(step.id))}"; ${name} [shape=point, style=invis];`,
    close: "}",
    edge(from, to) {
      const clips = [from.isParent && `ltail=cluster_${from.name}`, to.isParent && `lhead=cluster_${to.name}`].filter(
        Boolean,
      );
      return `${from.name} -> ${to.name}${clips.length > 0 ? ` [${clips.join(", ")}]` : ""};`;
    },
    overlap: (a, b, policy) => `${a} -> ${b} [label=${policy}, style=dashed, dir=none, constraint=false];`,
    critical: (name) => `${name} [penwidth=3];`,
  });
  return [
    `digraph "${text(oneLine(view.workflow))}" {`,
    "  rankdir=LR; compound=true; node [shape=box];",
    ...lines,
    "}",
  ].join("\n");
}

interface End {
  name: string;
  isParent: boolean;
}

interface Notation {
  node(name: string, step: PlanStep): string;
  open(name: string, step: PlanStep): string;
  close: string;
  edge(from: End, to: End): string;
  overlap(a: string, b: string, policy: string): string;
  critical(name: string): string;
}

function draw({ steps, overlaps, criticalPath }: PlanView, notation: Notation): string[] {
  const numbers = new Map(steps.map(({ id }, index) => [id, index]));
  const parents = new Set(steps.map(({ parent }) => parent));
  const nameOf = (id: string): string => `s${numbers.get(id)}`;
  const endOf = (id: string): End => ({ name: nameOf(id), isParent: parents.has(id) });
  const lines: string[] = [];
  const open: string[] = [];
  const put = (line: string): number => lines.push("  ".repeat(open.length + 1) + line);
  const closeUpTo = (parent: string | null): void => {
    while (open.length > 0 && open.at(-1) !== parent) {
      open.pop();
      put(notation.close);
    }
  };
  for (const step of steps) {
    closeUpTo(step.parent);
    put((parents.has(step.id) ? notation.open : notation.node)(nameOf(step.id), step));
    if (parents.has(step.id)) open.push(step.id);
  }
  closeUpTo(null);
  for (const { id, dependsOn } of steps) for (const need of dependsOn) put(notation.edge(endOf(need), endOf(id)));
  for (const {
    steps: [a, b],
    policy,
  } of overlaps)
    put(notation.overlap(nameOf(a), nameOf(b), policy));
  for (const id of criticalPath) put(notation.critical(nameOf(id)));
  return lines;
}
