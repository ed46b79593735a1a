/** Stands for an expression. No command can hold this character itself. */
export const HOLE = "\0";

export type Quoting = "bare" | "double" | "single" | "heredoc" | "comment";
export type Place = { quoting: Quoting } | { refused: string };

export interface Word {
  /** With quotes removed, and expansions as they are written. */
  text: string;
  expands: boolean;
  /** Numbers of the holes in it, those in its command substitutions included. */
  holes: number[];
  variables: string[];
}

export function newWord(): Word {
  return { text: "", expands: false, holes: [], variables: [] };
}

const MAX_DEPTH = 100;

/** A position in a command. Every hole that it passes gets exactly one entry in `places`. */
export class Cursor {
  readonly places: Place[] = [];
  at = 0;
  private depth = 0;
  private refusal: string | undefined;
  private doubt: string | undefined;

  constructor(public source: string) {}

  /** Empty at the end. */
  get char(): string {
    return this.source.charAt(this.at);
  }

  /** Moves past the first of these that comes next. */
  take(...texts: string[]): boolean {
    const found = texts.find((text) => this.source.startsWith(text, this.at));
    this.at += found?.length ?? 0;
    return found !== undefined;
  }

  /** `pattern` is sticky. */
  match(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const text = pattern.exec(this.source)?.[0] ?? "";
    this.at += text.length;
    return text;
  }

  endOf(mark: string, from: number = this.at): number {
    const index = this.source.indexOf(mark, from);
    return index < 0 ? this.source.length : index;
  }

  /** Moves over text in which nothing but a hole is special. */
  plainUpTo(end: number, quoting: Quoting, word: Word = newWord()): void {
    const text = this.source.slice(this.at, end);
    const refused = this.doubt ?? this.refusal;
    for (let at = text.indexOf(HOLE); at >= 0; at = text.indexOf(HOLE, at + 1)) {
      word.holes.push(this.places.length);
      this.places.push(refused ? { refused } : { quoting });
    }
    word.text += text;
    this.at += text.length;
  }

  /** Refuses the holes that `scan` passes. */
  refusing<T>(where: string, scan: () => T): T {
    const before = this.refusal;
    this.refusal ??= where;
    const result = scan();
    this.refusal = before;
    return result;
  }

  /** Refuses every hole from here on, since the quoting is no longer certain. */
  giveUp(where: string): void {
    this.doubt ??= where;
  }

  /** Runs `scan`, which stops before `closer`, and moves past that. */
  enclosed(closer: string, scan: () => void): void {
    const first = this.places.length;
    if (++this.depth <= MAX_DEPTH) scan();
    else this.giveUp("in a command that is nested this deeply");
    this.depth--;
    if (this.take(closer) || this.doubt) return;
    const refused = `where a closing ${closer} is missing`;
    this.giveUp(refused);
    this.places.fill({ refused }, first);
  }
}
