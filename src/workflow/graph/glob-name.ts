// One name of a glob: what stands between two slashes.
import picomatch from "picomatch";

export interface Name {
  text: string;
  literal: boolean;
  /** Every match starts and ends with these. */
  prefix: string;
  suffix: string;
  test(name: string): boolean;
  shapes?: Shape[];
}

/** No file system takes a longer name. With the next two, this bounds how far a match can backtrack. */
const MAX_NAME_LENGTH = 255;
const MAX_REPEATS = 4;
const MAX_CHOICES = 12;
/** Parentheses alone are text, as in the route folder `(shop)`. */
const WILD = /[*?[{\\]|[@+!]\(|\(.*\|/s;
const SPECIAL = /[@+!]?\(|[*?[\]{}()\\|"+]/g;

export function compileName(text: string, verbatim: boolean): Name {
  if (verbatim || !WILD.test(text)) {
    return { text, literal: true, prefix: text, suffix: text, test: (name) => name === text };
  }
  const plain = text.split(SPECIAL);
  const [prefix = "", suffix = ""] = [plain[0], plain.at(-1)];
  let pattern: RegExp | undefined;
  const test = (name: string): boolean => {
    if (name.length > MAX_NAME_LENGTH || !name.startsWith(prefix) || !name.endsWith(suffix)) return false;
    pattern ??= picomatch.makeRe(forPicomatch(text), { dot: true, nonegate: true, posix: true, flags: "s" });
    return name === text || pattern.test(name);
  };
  return { text, literal: false, prefix, suffix, test };
}

export function nameFault(text: string): string | undefined {
  if (text.length > MAX_NAME_LENGTH) return `has a name longer than ${MAX_NAME_LENGTH} characters`;
  if (!WILD.test(text)) return undefined;
  const bare = text.replace(/\\./gs, "");
  const [unclosed] =
    ["[]", "{}", "()"].find((pair) => bare.lastIndexOf(pair.charAt(0)) > bare.lastIndexOf(pair.charAt(1))) ?? "";
  if (unclosed)
    return `has a ${unclosed} that is not closed within its name; write \\${unclosed} for the character itself`;
  const count = (pattern: RegExp): number => bare.match(pattern)?.length ?? 0;
  if (count(/\*+|[+!]\(/g) > MAX_REPEATS || count(/\||\?\(/g) > MAX_CHOICES) {
    return "has too many wildcards in one name; split it into several globs";
  }
  if (/\)\+|[*+]\([^)]*[*+?(|]/.test(bare))
    return "repeats a choice or a repetition, which is slow to match; use *, @( ) or several globs";
  return undefined;
}

/** Whether some name could match both. Exact when one is literal; otherwise their two ends are compared. */
export function namesMeet(a: Name, b: Name): boolean {
  if (a.literal) return b.test(a.text);
  if (b.literal) return a.test(b.text);
  if (!a.prefix.startsWith(b.prefix) && !b.prefix.startsWith(a.prefix)) return false;
  if (!a.suffix.endsWith(b.suffix) && !b.suffix.endsWith(a.suffix)) return false;
  if (a.test(b.text) || b.test(a.text)) return true;
  a.shapes ??= shapesOf(a.text);
  b.shapes ??= shapesOf(b.text);
  return a.shapes.some((first) => b.shapes?.some((second) => shapesMeet(first, second)));
}

export function nameWithin(inner: Name, outer: Name): boolean {
  if (inner.literal) return outer.test(inner.text);
  if (inner.text === outer.text) return !outer.literal;
  const oneStar = !outer.literal && outer.text === `${outer.prefix}*${outer.suffix}`;
  return oneStar && inner.prefix.startsWith(outer.prefix) && inner.suffix.endsWith(outer.suffix);
}

/** Outside a group of alternatives these characters are text here, and syntax to picomatch.  */
function forPicomatch(text: string): string {
  const groupOrText = /\\.|[@+!*?]\(.*\)|\([^)]*\|.*\)|["|+()]/gs;
  const escaped = text.replace(groupOrText, (found) => (found.length === 1 ? `\\${found}` : found));
  // It would also take a ? after a group to make the group optional.
  return escaped.replace(/(?<!\\)\)\?(?!\()/g, ")[^/]");
}

/** For each position the characters that may stand there, or ANY_ONE or ANY_RUN. */
type Shape = string[];
const ANY_ONE = "\0?";
const ANY_RUN = "\0*";
const SIMPLE_CLASS = /^\[(?:[a-z]-[a-z]|[A-Z]-[A-Z]|\d-\d|\w)+\]$/;
const MAX_CLASSES = 2;

/** Shapes that together match at least what the name does. */
function shapesOf(text: string): Shape[] {
  const tokens = text.match(/\[[^\]]*\]|./gs) ?? [];
  const classes = tokens.filter((token) => token.length > 1);
  const simple = classes.length <= MAX_CLASSES && classes.every((token) => SIMPLE_CLASS.test(token));
  if (!simple || /[{}()\\]/.test(text)) return [[ANY_RUN]];
  let shapes: Shape[] = [[]];
  for (const token of tokens) {
    // Brackets also match themselves, as in [id].tsx.
    const readings =
      token.length > 1 ? [[membersOf(token)], [...token]] : [[{ "*": ANY_RUN, "?": ANY_ONE }[token] ?? token]];
    shapes = shapes.flatMap((shape) => readings.map((reading) => [...shape, ...reading]));
  }
  return shapes;
}

function membersOf(token: string): string {
  return token.slice(1, -1).replace(/(.)-(.)/g, (_, from: string, to: string) => {
    const [low, high] = [from.charCodeAt(0), to.charCodeAt(0)];
    return String.fromCharCode(...Array.from({ length: high - low + 1 }, (_, index) => low + index));
  });
}

function shapesMeet(a: Shape, b: Shape): boolean {
  if (!a.includes(ANY_RUN) && !b.includes(ANY_RUN) && a.length !== b.length) return false;
  return endsMeet(a, b, 1) && endsMeet(a, b, -1);
}

/** Compares inwards from the start (1) or the end (-1), as far as the first ANY_RUN. */
function endsMeet(a: Shape, b: Shape, direction: 1 | -1): boolean {
  for (let at = Math.min(0, direction); ; at += direction) {
    const [left, right] = [a.at(at), b.at(at)];
    if (left === ANY_RUN || right === ANY_RUN) return true;
    if (left === undefined || right === undefined) return left === right;
    if (left !== ANY_ONE && right !== ANY_ONE && ![...left].some((char) => right.includes(char))) return false;
  }
}
