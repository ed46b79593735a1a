// What a gate's log tells about its results. These patterns only ever lower the trust in them.
import { existsSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { linesOf } from "./lines.ts";

/** A task runner took some package's result from its cache, so its tests did not run. */
const CACHED =
  /cache hit, (?:replaying|suppressing)|\[(?:local cache|remote cache|existing outputs match the cache)|Ran \d+ scripts? and skipped [1-9]/;
/** A task runner gave up on the packages that were left. */
const GAVE_UP = /ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL/;
/** A linter, a compiler or a coverage threshold. */
const OTHER_FAILURE =
  /^\S+:\d+:\d+:? \S|^\S+:\d+: error|\berror TS\d+|^Found [1-9]\d* errors?|^would reformat|^error: could not compile|does not meet .*threshold|threshold .* not met|Required test coverage .* not reached|^ERROR: Coverage/i;
const MAKE_FAILED = /^g?make(?:\[\d+\])?: \*\*\*/;
const MAX_LINE = 500;

export interface Signs {
  cached: boolean;
  gaveUp: boolean;
  otherFailure: boolean;
  make: boolean;
}

/** `messages` are those of the failed tests, which may quote a compiler. */
export async function signsIn(log: { file: string; start: number }, failed: boolean, messages: string): Promise<Signs> {
  const signs = { cached: false, gaveUp: false, otherFailure: false, make: false };
  if (!existsSync(log.file)) return signs;
  for await (const lines of linesOf(log.file, log.start)) {
    const text = stripVTControlCharacters(lines.join("\n"));
    signs.cached ||= CACHED.test(text);
    if (!failed) continue;
    signs.gaveUp ||= GAVE_UP.test(text);
    for (const whole of text.split("\n")) {
      const line = whole.slice(0, MAX_LINE).trimEnd();
      signs.make ||= MAKE_FAILED.test(line);
      signs.otherFailure ||= OTHER_FAILURE.test(line) && !messages.includes(line);
    }
  }
  return signs;
}
