import { distance } from "fastest-levenshtein";
import { listSome } from "../../model/text.ts";

/** Keeps a file with thousands of faults among thousands of names from taking quadratic time. */
const MAX_CANDIDATES = 500;

/** The candidate that `word` was most likely meant to be. Case, `_` and `-` make no difference. */
export function suggest(word: string, candidates: Iterable<string>): string | undefined {
  const wanted = fold(word);
  let best: string | undefined;
  let least = Math.min(3, Math.max(1, Math.floor(wanted.length / 3))) + 1;
  for (const candidate of first(candidates)) {
    const folded = fold(candidate);
    if (Math.abs(folded.length - wanted.length) >= least) continue;
    const edits = distance(wanted, folded);
    // Two swapped letters are one slip of the fingers.
    const cost = edits === 2 && sorted(wanted) === sorted(folded) ? 1 : edits;
    if (cost < least && cost < wanted.length) [best, least] = [candidate, cost];
  }
  return best;
}

/** A hint for a name that is not among `candidates`; `otherwise` when there are none. */
export function nameHint(word: string, candidates: Iterable<string>, otherwise: string): string {
  const names = first(candidates);
  const near = suggest(word, names);
  if (near !== undefined) return `did you mean "${near}"?`;
  if (names.length === 0) return otherwise;
  return names.length < MAX_CANDIDATES ? `choose from ${listSome(names, 16)}` : "check the spelling";
}

function first(candidates: Iterable<string>): string[] {
  const names: string[] = [];
  for (const name of candidates) if (names.push(name) === MAX_CANDIDATES) break;
  return names;
}

function fold(word: string): string {
  return word
    .normalize()
    .toLowerCase()
    .replace(/[\s_-]/g, "");
}

function sorted(word: string): string {
  return [...word].sort().join("");
}
