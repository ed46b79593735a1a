import { groupBy } from "../model/group-by.ts";

interface Found {
  start: number;
  needle: string;
}

const ANCHOR_LENGTH = 8;

/** Finds any of several strings, of any length, in one pass. */
export class Needles {
  private readonly anchors: RegExp;
  private readonly byFirst: Map<string | undefined, string[]>;
  private readonly longest: number;

  constructor(needles: Iterable<string>) {
    const sorted = [...new Set(needles)].sort((a, b) => b.length - a.length);
    this.byFirst = groupBy(sorted, (needle) => needle[0]);
    const anchors = sorted.map((needle) => needle.slice(0, ANCHOR_LENGTH).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    this.anchors = new RegExp([...new Set(anchors)].join("|") || "(?!)", "g");
    this.longest = sorted[0]?.length ?? 0;
  }

  /** The first needle at or after `from`; of several in one place, the longest. */
  find(text: string, from = 0): Found | undefined {
    for (let next = from; ; ) {
      this.anchors.lastIndex = next;
      const start = this.anchors.exec(text)?.index;
      if (start === undefined) return undefined;
      const needle = this.byFirst.get(text[start])?.find((candidate) => text.startsWith(candidate, start));
      if (needle !== undefined) return { start, needle };
      next = start + 1;
    }
  }

  /** The longest stretch before `end` that is the start of a needle. It is empty if there is none. */
  unfinished(text: string, end: number = text.length): Found {
    for (let start = Math.max(0, end - this.longest + 1); start < end; start++) {
      const begun = (needle: string): boolean =>
        needle.length > end - start && needle.startsWith(text.slice(start, end));
      const needle = this.byFirst.get(text[start])?.find(begun);
      if (needle !== undefined) return { start, needle };
    }
    return { start: end, needle: "" };
  }
}
