import { stripVTControlCharacters } from "node:util";
import { type TestResults, testKey } from "../../model/test-results.ts";
import { clip, inert, oneLine } from "../../model/text.ts";
import { kindOf } from "../excerpt/log-lines.ts";

export type Outcome = "pass" | "fail" | "skip";

/** Past this many tests, the results would crowd the journal and memory, and only the failures are counted. */
const MAX_TESTS = 200_000;
const MAX_MESSAGES = 50;
const MAX_MESSAGE = 1500;
const MAX_ID = 300;
/** Readers clip a message well past this, so the piece of a secret that their cut could leave is dropped here. */
const MAX_READ = 10_000;

/** node --test reports a file that registered no test as a passing test of the file's name. */
export function standsForFile(title: string | undefined): boolean {
  return /^(?:\/.+|\S+)\.[cm]?[jt]sx?$/.test(title ?? "");
}

export interface Naming {
  /** The workspace's spellings, which ids and messages leave out. */
  tops: string[];
  /** Folders whose names differ from run to run. */
  temporary: string[];
  mask(text: string): string;
}

/** Collects tests from any number of reports, under names that are the same in every workspace. */
export class Tally {
  readonly failed: TestResults["failed"] = [];
  readonly #passed: string[] = [];
  readonly #seen = new Map<string, number>();
  #skipped = 0;
  #count = 0;

  constructor(private readonly naming: Naming) {}

  /** `path` is the file or package, the suites, and the test's own name, as far as they are known. */
  add(path: (string | undefined)[], outcome: Outcome, message = ""): void {
    if (++this.#count > MAX_TESTS && (outcome !== "fail" || this.failed.length >= MAX_MESSAGES)) return;
    const name = this.#idOf(path);
    const times = (this.#seen.get(name) ?? 0) + 1;
    this.#seen.set(name, times);
    const id = times > 1 ? `${name} (${times})` : name;
    if (outcome === "skip") this.#skipped++;
    else if (outcome === "pass") this.#passed.push(id);
    else this.failed.push({ id, message: this.failed.length < MAX_MESSAGES ? this.#readable(message) : "" });
  }

  results(complete: boolean, listed = false): TestResults | undefined {
    if (this.#count > MAX_TESTS) return undefined;
    const names = this.#passed.sort();
    const passed = names.map(testKey).join("");
    return { passed, ...(listed && { names }), failed: this.failed, skipped: this.#skipped, complete };
  }

  #idOf(path: (string | undefined)[]): string {
    let text = this.#relative(path.filter(Boolean).join(" > "));
    for (const folder of this.naming.temporary) text = text.replaceAll(`${folder}/`, "$TMPDIR/");
    text = text.replace(/\$TMPDIR\/[^/\s]+/g, "$TMPDIR/…");
    // Long names often differ only near their end.
    return text.length > MAX_ID
      ? `${oneLine(text, MAX_ID)} ${testKey(text)}`
      : oneLine(text, 6 * MAX_ID) || "(unnamed)";
  }

  #readable(message: string): string {
    const lines = inert(this.#relative(message).slice(0, MAX_READ)).split("\n");
    return clip(lines.filter((line) => kindOf(line) !== "clutter").join("\n"), MAX_MESSAGE).trimEnd();
  }

  #relative(text: string): string {
    const { mask, tops } = this.naming;
    const masked = text.includes("\u001b") ? mask(stripVTControlCharacters(mask(text))) : mask(text);
    return tops.reduce(
      (rest, top) => rest.replaceAll(`file://${top}/`, "").replaceAll(`${top}/`, "").replaceAll(top, "."),
      masked,
    );
  }
}
