import { createReadStream } from "node:fs";
import { SaxesParser } from "saxes";
import { type Outcome, standsForFile, type Tally } from "./tally.ts";

const MAX_TEXT = 20_000;
/** Runners copy colours and other bytes that XML forbids into their reports. */
const HARMLESS = /disallowed character|malformed character entity/;

/** Throws if the file is not whole JUnit XML. Says whether it lists as many failures as it counts. */
export async function readJunit(file: string, tally: Tally): Promise<boolean> {
  const parser = new SaxesParser();
  const suites: { name?: string; file?: string }[] = [];
  let test: { path: (string | undefined)[]; outcome: Outcome; message: string } | undefined;
  let explaining = false;
  let depth = 0;
  let counted = 0;
  let listed = 0;

  parser.on("error", (error) => {
    if (!HARMLESS.test(error.message)) throw error;
  });
  parser.on("opentag", ({ name, attributes }) => {
    const { classname, message, status, failures, errors } = attributes;
    if (depth++ === 0 && !/^testsuites?$/.test(name)) throw new Error(`it starts with <${name}>, not <testsuites>`);
    if (name === "testsuite") {
      if (suites.length === 0) counted += Number(failures ?? 0) + Number(errors ?? 0);
      suites.push({ name: attributes.name, file: attributes.file });
    } else if (name === "testcase") {
      const places = [attributes.file ?? suites.at(-1)?.file, ...suites.map((suite) => suite.name), classname];
      const path = [...new Set(places)].filter((place) => place !== attributes.name);
      const outcome = /^(notrun|disabled|skipped)$/.test(status ?? "") ? "skip" : "pass";
      test = { path: [...path, attributes.name], outcome, message: "" };
    } else if (name === "failure" || name === "error") {
      // <flakyFailure> and <rerunFailure> tell of other tries, and do not count.
      listed++;
      if (!test)
        return tally.add(
          suites.map((suite) => suite.name),
          "fail",
          message,
        );
      explaining = test.outcome !== "skip" || !test.message;
      if (explaining) Object.assign(test, { outcome: "fail", message: (message ?? "").slice(0, MAX_TEXT) });
    } else if (name === "skipped" && test) {
      // node --test lists the failure of a todo test beside this.
      if (attributes.type === "todo") Object.assign(test, { outcome: "skip", message: "todo" });
      else if (test.outcome === "pass") test.outcome = "skip";
    }
  });
  const onText = (text: string): void => {
    if (!test || !explaining || test.message.length >= MAX_TEXT) return;
    test.message = (text.includes(test.message) ? text : `${test.message}\n${text}`).slice(0, MAX_TEXT);
  };
  parser.on("text", onText);
  parser.on("cdata", onText);
  parser.on("closetag", ({ name }) => {
    depth--;
    explaining = false;
    if (name === "testsuite") suites.pop();
    if (name !== "testcase" || !test) return;
    if (test.outcome !== "pass" || test.path.at(-2) !== "test" || !standsForFile(test.path.at(-1)))
      tally.add(test.path, test.outcome, test.message.replace(/&#(?:27|x1b);/gi, "\u001b"));
    test = undefined;
  });

  // The parser gathers each text whole, and a test's output may be gigabytes.
  const gathering = parser as unknown as { text: string };
  for await (const chunk of createReadStream(file, "utf8")) {
    parser.write(chunk);
    gathering.text = gathering.text.slice(0, MAX_TEXT);
  }
  parser.close();
  return listed > 0 || !(counted > 0);
}
