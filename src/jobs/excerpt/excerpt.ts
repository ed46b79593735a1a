import { createReadStream, existsSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { inert } from "../../model/text.ts";
import { HINT, kindOf } from "./log-lines.ts";

const GAP = "[…]";
const MAX_LINE = 500;
/** How many lines after a failure are taken to explain it. */
const DETAIL_LINES = 30;
const CHUNK_BYTES = 256 * 1024;

/**
 * The part of a gate's log that matters, in its own order and within `maxBytes`: a short log whole, otherwise the
 * summary at its end, the first failures with their details, and the names of the other failures. It
 * reads from the byte `start`.
 */
export async function excerptOfLog(
  file: string,
  { maxBytes = 6000, start = 0 }: { maxBytes?: number; start?: number } = {},
): Promise<string> {
  if (!existsSync(file)) return "";
  const digest = new Digest(maxBytes);
  let unfinished = "";
  for await (const chunk of createReadStream(file, { start, encoding: "utf8", highWaterMark: CHUNK_BYTES })) {
    const text: string = unfinished + chunk;
    const end = text.lastIndexOf("\n") + 1;
    if (end > 0) digest.read(text.slice(0, end - 1));
    unfinished = text.slice(end);
    if (unfinished.length > CHUNK_BYTES)
      unfinished = unfinished.slice(0, CHUNK_BYTES / 2) + unfinished.slice(-MAX_LINE);
  }
  if (unfinished) digest.read(unfinished);
  return digest.excerpt();
}

interface Line {
  /** Counts the lines that were not dropped as clutter, so a jump is a gap worth marking. */
  index: number;
  text: string;
  bytes: number;
}

/** The first lines of one sort, as many as could ever be shown. */
class Shelf {
  readonly lines: Line[] = [];
  constructor(private room: number) {}

  get full(): boolean {
    return this.room < 0;
  }

  add(line: Line): void {
    if (this.full) return;
    this.lines.push(line);
    this.room -= line.bytes;
  }
}

class Digest {
  private readonly whole: Shelf;
  private readonly failures: Shelf;
  private readonly details: Shelf;
  private readonly hints: Shelf;
  private readonly seen = new Set<string>();
  private tail: Line[] = [];
  private index = 0;
  private failure: Line | undefined;
  /** The lines that name the latest failure, until a detail follows them. */
  private heading: Line[] = [];

  constructor(private readonly maxBytes: number) {
    this.whole = new Shelf(maxBytes);
    this.failures = new Shelf(maxBytes);
    this.details = new Shelf(maxBytes);
    this.hints = new Shelf(maxBytes);
  }

  read(lines: string): void {
    let text = lines;
    // Most of a huge log can only matter as its end.
    const dull = (this.failures.full && this.details.full) || (this.whole.full && !this.failure && !HINT.test(text));
    const cut = dull ? text.lastIndexOf("\n", text.length - 2 * this.maxBytes) : -1;
    if (cut > 0) {
      text = text.slice(cut + 1);
      this.index++;
    }
    for (const line of text.split("\n")) this.add(readable(line, this.maxBytes));
    this.tail = this.tail.slice(-Math.ceil(this.maxBytes / 8));
  }

  excerpt(): string {
    if (!this.whole.full) {
      return this.whole.lines
        .map((line) => line.text)
        .join("\n")
        .replace(/^\n+|\n+$/g, "");
    }
    const chosen = new Map<number, string>();
    const gapBytes = Buffer.byteLength(GAP) + 1;
    let used = gapBytes;
    const choose = (lines: Line[], share: number): void => {
      const limit = Math.min(this.maxBytes, used + share * this.maxBytes);
      for (const { index, text, bytes } of lines) {
        if (chosen.has(index)) continue;
        const cost = bytes + gapBytes * (1 - Number(chosen.has(index - 1)) - Number(chosen.has(index + 1)));
        if (used + cost > limit) return;
        used += cost;
        chosen.set(index, text);
      }
    };
    const ending = this.tail.toReversed();
    choose(ending.slice(0, 12), 0.2);
    choose(this.details.lines, 0.5);
    choose(this.failures.lines, 1);
    choose(this.details.lines, 1);
    // Beside a recognised failure, more of the rest would only distract.
    if (this.failures.lines.length === 0) {
      choose(this.hints.lines, 0.5);
      choose(ending, 1);
    }
    return [...chosen]
      .sort(([a], [b]) => a - b)
      .map(([index, text]) => (index === 0 || chosen.has(index - 1) ? text : `${GAP}\n${text}`))
      .join("\n");
  }

  private add(full: string): void {
    if (!this.whole.full) this.whole.add(lineOf(this.index, full));
    const text = shortened(full, Math.min(MAX_LINE, this.maxBytes >> 3));
    const line = lineOf(this.index, text);
    const kind = kindOf(text);
    if (kind === "clutter") return;
    this.index++;
    if (kind === "progress" || line.index - (this.failure?.index ?? 0) > DETAIL_LINES) this.failure = undefined;
    if (kind === "failure") {
      this.heading = this.failure?.index === line.index - 1 ? [this.failure, line] : [line];
      this.failure = line;
      if (this.isNew(text, this.failures)) this.failures.add(line);
    } else if (this.failure) {
      for (const detail of [...this.heading.splice(0), line]) this.details.add(detail);
    } else if (kind === "hint" && this.isNew(text, this.hints)) {
      this.hints.add(line);
    }
    this.tail.push(line);
  }

  private isNew(text: string, shelf: Shelf): boolean {
    if (this.seen.has(text)) return false;
    if (!shelf.full) this.seen.add(text);
    return true;
  }
}

/** The line as a terminal would leave it: a progress bar shows its last state. */
function readable(raw: string, max: number): string {
  const line = raw.trimEnd();
  const last = shortened(line.slice(line.lastIndexOf("\r") + 1), max + 2);
  return inert(last.includes("\u001b") ? stripVTControlCharacters(last).trimEnd() : last);
}

function shortened(text: string, max: number): string {
  return text.length <= max ? text : `${text.slice(0, max - (max >> 2))}…${text.slice(-(max >> 2) - 1)}`;
}

function lineOf(index: number, text: string): Line {
  return { index, text, bytes: Buffer.byteLength(text) + 1 };
}
