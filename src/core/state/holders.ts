import type { Claim } from "../../model/events.ts";
import { patternsOf } from "../../workflow/graph/glob.ts";
import type { Holders, Node } from "./state.ts";

/**
 * The nodes that hold their paths and locks. Thousands may, while they wait for their `landWith` group, so they are
 * filed by lock and by the fixed folders with which their globs start.
 */
export class HolderIndex implements Holders {
  private readonly keys = new Map<Node, string[]>();
  private readonly byKey = new Map<string, Set<Node>>();

  get size(): number {
    return this.keys.size;
  }

  has(node: Node): boolean {
    return this.keys.has(node);
  }

  all(): Iterable<Node> {
    return this.keys.keys();
  }

  add(node: Node): void {
    if (this.has(node)) return;
    const keys = keysOf(node.progress.claim ?? {}, "below", ["below", "at"]);
    this.keys.set(node, keys);
    for (const key of keys) this.byKey.set(key, (this.byKey.get(key) ?? new Set<Node>()).add(node));
  }

  delete(node: Node): void {
    for (const key of this.keys.get(node) ?? []) {
      const nodes = this.byKey.get(key);
      nodes?.delete(node);
      if (nodes?.size === 0) this.byKey.delete(key);
    }
    this.keys.delete(node);
  }

  *near(claim: Claim): Iterable<Node> {
    for (const key of keysOf(claim, "at", ["below"])) yield* this.byKey.get(key) ?? [];
  }
}

/** Two globs can meet only if one's fixed folder is at or below the other's. */
type Relation = "at" | "below";

function keysOf({ locks = [], writes = [] }: Claim, toOuter: Relation, toOwn: Relation[]): string[] {
  const keys = new Set(locks.map((lock) => `lock ${lock}`));
  for (const { prefix } of patternsOf(writes)) {
    let folder = "";
    for (const name of prefix.split("/").slice(0, -1)) {
      keys.add(`${toOuter} ${folder}`);
      folder += `${name}/`;
    }
    for (const relation of toOwn) keys.add(`${relation} ${folder}`);
  }
  return [...keys];
}
