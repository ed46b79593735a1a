import { inspect } from "node:util";
import { Parser, type Result } from "tap-parser";
import { linesOf } from "./lines.ts";
import { standsForFile, type Tally } from "./tally.ts";

const STRUCTURE = /^\s*(?:(?:not )?ok\b|\d+\.\.\d+|# Subtest|Bail out!|TAP version|\.\.\.\s*$|\}\s*$)/i;
/** The parser holds all that is said about a test, so this much is passed on. */
const MAX_SAID = 20_000;

/** Throws if the file holds no TAP. Says whether it came to the end of its plan. */
export async function readTap(file: string, tally: Tally): Promise<boolean> {
  const parser = new Parser();
  const seen = follow(parser, [], tally);
  let whole = false;
  parser.on("complete", ({ plan, count, bailout }) => {
    whole = !bailout && plan.end !== null && plan.end - (plan.start ?? 1) + 1 === count;
  });
  let said = 0;
  let planned = false;
  for await (const lines of linesOf(file)) {
    for (const line of lines) {
      said = STRUCTURE.test(line) ? 0 : said + line.length + 1;
      planned ||= /^\d+\.\.\d+/.test(line);
      if (said <= MAX_SAID) parser.write(`${line}\n`);
    }
  }
  parser.end();
  if (seen.tests === 0 && !planned) throw new Error("it is neither JUnit XML nor TAP");
  if (parser.bailedOut) tally.add(["Bail out!"], "fail", String(parser.bailedOut));
  return whole;
}

function follow(parser: Parser, path: string[], tally: Tally): { tests: number; failures: number } {
  const seen = { tests: 0, failures: 0 };
  let below: typeof seen | undefined;
  parser.on("child", (child: Parser) => {
    below = follow(child, [...path, untimed(child.name)], tally);
  });
  parser.on("assert", ({ ok, name, skip, todo, diag }: Result) => {
    const { tests = 0, failures = 0 } = below ?? {};
    below = undefined;
    const title = untimed(name);
    const outcome = skip || todo ? "skip" : ok ? "pass" : "fail";
    seen.tests++;
    if (outcome === "fail") seen.failures++;
    // A line that sums up its subtests, or stands for a file that had none, is no test of its own.
    const group = tests > 0 || diag?.type === "suite" || standsForFile(title);
    if (outcome === "fail" ? failures === 0 : !group) tally.add([...path, title], outcome, explain(diag));
  });
  return seen;
}

function untimed(name: string | undefined): string {
  return (name ?? "").replace(/\s*# time=\S+$| in \d+m?s$/, "");
}

function explain(diagnostics: Record<string, unknown> | null): string {
  return Object.entries(diagnostics ?? {})
    .map(([key, value]) => `${key}: ${typeof value === "string" ? value : inspect(value)}`)
    .join("\n");
}
