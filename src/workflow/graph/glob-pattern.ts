// A glob is compiled to patterns without braces, each a list of names. Matching, overlap and containment all read the
// same patterns, so they cannot disagree about what a glob means.
import { cached } from "../../model/cache.ts";
import { compileName, type Name, nameFault } from "./glob-name.ts";

export type Segment = Name;

export interface Pattern {
  segments: Segment[];
  /** Every match, with a slash added, starts with this. */
  prefix: string;
  /** It matches only the path that has the glob's own text as its name, braces included. */
  verbatim: boolean;
  /** The last segment is the folder rule's `**`, after a name with an extension. */
  probablyFile: boolean;
}

interface Compiled {
  patterns: Pattern[];
  fault?: string;
}

/** The segment `**`: any number of names. */
export const ANY_DEPTH: Segment = compileName("**", false);

const MAX_LENGTH = 4096;
const MAX_ALTERNATIVES = 100;
const MAX_CACHED = 200_000;
/** Extensions that folders do not have, unlike `chart.js` or `v1.2`. So README.md does not overlap every `**` glob. */
const FILE_NAME = /.\.(mdx?|rst|json|ya?ml|toml|lock|tsx?|jsx|[cm][jt]s)$/;
/** As in picomatch and GitHub's filters, **.ts reaches every depth. */
const LEADING_STARS = /^(\.\/)*\*\*(?=\.[^/]*$)/;
const JOINED_STARS = /\*\*[@+!?]?[({*]|[)}]\*\*/;

export const compile: (glob: string) => Compiled = cached(build, MAX_CACHED);

/** Without `./`, doubled slashes or a trailing one. */
export function normalise(glob: string): string {
  return namesOf(glob).join("/");
}

function build(glob: string): Compiled {
  if (glob.length > MAX_LENGTH) return { patterns: [], fault: `is longer than ${MAX_LENGTH} characters` };
  const alternatives = expandBraces(glob);
  const fault = expansionFault(glob, alternatives);
  if (fault) return { patterns: namesOf(glob).length > 0 ? [patternOf(glob, true)] : [], fault };
  const patterns = alternatives.map((alternative) => patternOf(alternative, false, glob));
  const asWritten = alternatives[0] === glob && !LEADING_STARS.test(glob);
  return { patterns: asWritten ? patterns : [...patterns, patternOf(glob, true)] };
}

function expansionFault(glob: string, alternatives: string[]): string | undefined {
  if (alternatives.length > MAX_ALTERNATIVES || alternatives.join("").length > MAX_LENGTH) {
    return "has too many alternatives in braces; split it into several globs";
  }
  if (JOINED_STARS.test(glob)) return "joins ** to a group or a third star, which is ambiguous; write **/ or *";
  return alternatives.map(faultOf).find(Boolean);
}

function faultOf(glob: string): string | undefined {
  const names = namesOf(glob);
  if (!glob.trim()) return "is empty";
  if (glob.includes("\0")) return "holds a NUL character";
  if (/^(\/|~\/|[A-Za-z]:[\\/])/.test(glob)) return "is absolute; write it relative to the repository root";
  if (/^!(?!\()/.test(glob)) return "is a negation, which is not supported; list what is included, or use protect";
  if (/\\[\w/]|\\$/.test(glob)) return "has a backslash; separate folders with /";
  if (names.includes("..")) return "has .. and could leave the repository; write it relative to the repository root";
  if (names.some((name) => name.toLowerCase() === ".git")) return "is inside .git, which no step may change";
  return names.map(nameFault).find(Boolean);
}

function patternOf(glob: string, verbatim: boolean, written: string = glob): Pattern {
  const names = namesOf(verbatim ? glob : glob.replace(LEADING_STARS, "**/*"));
  if (!verbatim && glob.endsWith("*") && names.at(-1) === "*" && names.at(-2) === "**") names.pop();
  const segments = names.map((name) => (name === "**" && !verbatim ? ANY_DEPTH : compileName(name, verbatim)));
  const firstWild = segments.findIndex((segment) => !segment.literal);
  const fixed = firstWild < 0 ? names : names.slice(0, firstWild);
  const prefix = fixed.map((name) => `${name}/`).join("") + (segments[firstWild]?.prefix ?? "");
  const last = names.at(-1) ?? "";
  const slash = glob.endsWith("/");
  const folder = slash || !(/[*?]/.test(last) || FILE_NAME.test(last));
  if (folder && segments.at(-1) !== ANY_DEPTH) segments.push(ANY_DEPTH);
  // `src/*/**` means what is inside the folders of src, and not the files beside them. picomatch agrees,
  // unless the star stands in braces.
  const parent = segments.at(-2);
  const afterStar = parent !== ANY_DEPTH && !parent?.literal && parent?.text.endsWith("*") && !/\*[,}]/.test(written);
  if (afterStar && segments.at(-1) === ANY_DEPTH) segments.splice(-1, 0, compileName("*", false));
  const probablyFile = folder && !slash && /.\.[A-Za-z][A-Za-z\d]*$/.test(last);
  return { segments, prefix, verbatim, probablyFile };
}

function namesOf(glob: string): string[] {
  return glob.split("/").filter((name) => name !== "" && name !== ".");
}

/** Stops once there are too many. Braces without a comma stay, for picomatch's ranges or as text. */
function expandBraces(glob: string): string[] {
  const done: string[] = [];
  const pending = [spellRanges(glob)];
  for (let text = pending.pop(); text !== undefined; text = pending.pop()) {
    const cuts = firstChoice(text);
    if (!cuts) done.push(text);
    else {
      const [before, after] = [text.slice(0, cuts[0]), text.slice((cuts.at(-1) ?? 0) + 1)];
      for (let at = cuts.length - 1; at > 0; at--) {
        pending.push(before + text.slice((cuts[at - 1] ?? 0) + 1, cuts[at]) + after);
      }
    }
    if (done.length + pending.length > MAX_ALTERNATIVES) return [...done, ...pending];
  }
  return [...new Set(done)];
}

/** picomatch reads a range as one character, which is wrong for {1..12}. */
function spellRanges(glob: string): string {
  return glob.replace(/(?<!\\)\{(\d+)\.\.(\d+)\}/g, (range, from: string, to: string) => {
    const length = Math.min(Number(to) - Number(from), MAX_ALTERNATIVES) + 1;
    const numbers = Array.from({ length }, (_, index) => String(Number(from) + index).padStart(from.length, "0"));
    return numbers.length > 1 ? `{${numbers.join(",")}}` : range;
  });
}

/** Where the first group with a comma to close has its `{`, its commas and its `}`. */
function firstChoice(text: string): number[] | undefined {
  const open: number[][] = [];
  let found: number[] | undefined;
  for (let at = text.indexOf("{"); at >= 0 && at < text.length; at++) {
    if (text[at - 1] === "\\") continue;
    if (text[at] === "{") open.push([at]);
    else if (text[at] === ",") open.at(-1)?.push(at);
    else if (text[at] === "}") {
      const cuts = open.pop();
      if (cuts && cuts.length > 1) found = [...cuts, at];
      if (found && open.length === 0) break;
    }
  }
  return found;
}
