import { type Alias, isAlias, isMap, isNode, isScalar, isSeq, type Node, type Pair, type YAMLMap } from "yaml";
import type { Focus, Path } from "./place.ts";
import { isMergeKey, keyOf } from "./yaml-value.ts";

/** Finds paths in a parsed document, through aliases and merge keys. */
export function locator(root: unknown, text: string, targets: Map<Alias, Node>): (path: Path, focus?: Focus) => number {
  const indexes = new Map<YAMLMap, Map<string, Pair>>();
  const follow = (node: unknown): unknown => (isAlias(node) ? targets.get(node) : node);

  function pairsOf(map: YAMLMap): Map<string, Pair> {
    const known = indexes.get(map);
    if (known) return known;
    const pairs = new Map<string, Pair>();
    indexes.set(map, pairs);
    for (const pair of map.items) {
      if (!isMergeKey(pair.key)) pairs.set(keyOf(pair.key), pair);
      else {
        const value = follow(pair.value);
        for (const merged of (isSeq(value) ? value.items.map(follow) : [value]).filter(isMap)) {
          for (const [key, inherited] of pairsOf(merged)) if (!pairs.has(key)) pairs.set(key, inherited);
        }
      }
    }
    return pairs;
  }

  return (path, focus) => {
    let node = root;
    let key: unknown;
    let reached = 0;
    for (const part of path) {
      const parent = follow(node);
      const pair = isMap(parent) ? pairsOf(parent).get(String(part)) : undefined;
      const child = isSeq(parent) ? parent.items[Number(part)] : pair?.value;
      if (!pair && !child) break;
      [node, key] = [child, pair?.key];
      reached++;
    }
    const target = follow(node);
    if (typeof focus === "object" && isScalar(target) && target.range) {
      const [start, end] = target.range;
      return start + offsetInScalar(text.slice(start, end), focus.text, focus.offset);
    }
    // A block starts on the line after its key, and the key is what a reader looks for.
    const isBlock = (isMap(node) || isSeq(node)) && !node.flow;
    const isEmpty = !node || (isScalar(node) && node.value === null);
    const shown = key && ((focus === "key" && reached === path.length) || isBlock || isEmpty) ? key : node;
    return (isNode(shown) && shown.range?.[0]) || 0;
  };
}

/** Quotes, escapes and indentation shift offsets, but the nth occurrence of a word stays the nth. */
function offsetInScalar(written: string, value: string, offset: number): number {
  const word = /^[^\s"'\\]+/.exec(value.slice(offset, offset + 40))?.[0];
  if (!word) return 0;
  let found = written.indexOf(word);
  for (let at = value.indexOf(word); at < offset && found >= 0; at = value.indexOf(word, at + 1)) {
    found = written.indexOf(word, found + 1);
  }
  return Math.max(0, found);
}
