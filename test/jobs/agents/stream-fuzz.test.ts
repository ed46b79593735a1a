// What a CLI prints is another program's word, and its next release may print anything.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { classify } from "../../../src/jobs/agents/classify.ts";
import { splitLines } from "../../../src/jobs/agents/lines.ts";
import { failed } from "../../../src/jobs/agents/outcome.ts";
import { Transcript } from "../../../src/jobs/agents/transcript.ts";
import { isObject } from "../../../src/model/json.ts";
import { AGENT_CLIS } from "../../../src/model/team.ts";
import { mutate, mutation, seeded } from "../../support/fuzz.ts";
import { ROOT, scratch } from "../../support/project.ts";

const STREAMS = join(ROOT, "test/fixtures/streams");
const hasRealTime = (failure) => !Number.isNaN(new Date(failed(failure).failure.retryAt ?? 0).getTime());

test.each(AGENT_CLIS)("%s: events with any value in any field give a sound outcome", async (provider) => {
  const adapter = (await import(`../../../src/jobs/agents/cli/${provider}.ts`))[provider];
  const home = scratch();
  const recordings = readdirSync(STREAMS)
    .filter((name) => name.startsWith(`${provider}-`))
    .map((name) => JSON.parse(readFileSync(join(STREAMS, name), "utf8")).stdout.map((line) => JSON.parse(line)));
  const changes = fc.array(mutation, { maxLength: 8 });
  const property = fc.property(fc.constantFrom(...recordings), changes, (events, mutations) => {
    const transcript = new Transcript({ log() {}, activity() {} });
    const read = adapter.reader(transcript, { cwd: home }, { HOME: home });
    for (const event of mutate(events, mutations).filter(isObject)) read(event);
    const { usage, ending } = transcript;
    expect(Object.values(usage).every((amount) => amount >= 0 && Number.isFinite(amount))).toBe(true);
    if (ending) expect(typeof (ending.failure?.message ?? ending.text)).toBe("string");
    if (ending?.failure) expect(hasRealTime(ending.failure)).toBe(true);
  });
  fc.assert(property, seeded(1, 200));
});

test("a stream gives the same lines wherever its chunks end", () => {
  const text = fc.string({ unit: fc.constantFrom("\n", "\n", "\r", "a", "{", "é", "😀") });
  const property = fc.property(text, fc.array(fc.nat(8), { size: "medium" }), (whole, sizes) => {
    const lines = [];
    const splitter = splitLines((line) => lines.push(line));
    let rest = Buffer.from(whole);
    for (const size of [...sizes, rest.length]) {
      splitter.push(rest.subarray(0, size));
      rest = rest.subarray(size);
    }
    splitter.end();
    expect(lines).toEqual(whole === "" ? [] : whole.replace(/\n$/, "").split("\n"));
  });
  fc.assert(property, seeded(2, 300));
});

test("any wording of a limit gives a real time or none", () => {
  const pieces = [
    "in ",
    "at ",
    "Jan ",
    "Foo ",
    "99",
    "1",
    "9".repeat(20),
    ".",
    ":30",
    "pm",
    " days",
    "s",
    " (No/Zone)",
  ];
  const property = fc.property(fc.string({ unit: fc.constantFrom(...pieces), maxLength: 7 }), (when) =>
    hasRealTime(classify(`Usage limit reached, try again ${when}`)),
  );
  fc.assert(property, seeded(3, 1000));
});
