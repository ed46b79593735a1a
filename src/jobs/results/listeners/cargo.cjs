// Reads the ordinary output of `cargo test`, which has no other on stable Rust. Cargo names each test program on
// stderr, and the program prints a block of results on stdout. Whatever does not add up is doubted.
const { stripVTControlCharacters } = require("node:util");
const record = require("./record.cjs");

const RUNS_NO_SUITE = /^(--no-run|--list|-h|--help)$/;
const TARGET = /^ +(?:Running (?:(unittests) )?(.+) \(.*\/([^/]+)-[0-9a-f]+\)|Doc-tests \S+)$/;
const TEST = /^test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. (ok|FAILED|ignored)\b/;
const DOC_TEST = / ?(?:- )?\(line (\d+)\)$/;
const OUTCOMES = { ok: "pass", FAILED: "fail", ignored: "skip" };
const MAX_MESSAGE = 20_000;
const MAX_MESSAGES = 100;

module.exports = (args) => {
  const command = args.find((word) => !/^[+-]/.test(word));
  if ((command !== "test" && command !== "t") || args.some((word) => RUNS_NO_SUITE.test(word))) return undefined;
  const run = record.start();
  const targets = [];
  const blocks = [];
  let docTargets = 0;
  let block;
  let failure;

  const onStdout = (line) => {
    if (/^running \d+ tests?$/.test(line) && !block?.explaining) {
      block = { tests: [], messages: new Map() };
      blocks.push(block);
      failure = undefined;
    }
    if (!block) return;
    const [, passed, failed] = /^test result: \w+\. (\d+) passed; (\d+) failed/.exec(line) ?? [];
    const [, name, word] = TEST.exec(line) ?? [];
    const heading = /^---- (.+) stdout ----$/.exec(line)?.[1];
    if (passed) {
      const count = (outcome) => block.tests.filter((test) => test.outcome === outcome).length;
      if (count("pass") !== Number(passed) || count("fail") !== Number(failed)) run.doubt();
      block.finished = true;
      block = undefined;
    } else if (line === "failures:" || line === "successes:" || heading) {
      block.explaining = true;
      failure = block.messages.size < MAX_MESSAGES ? heading : undefined;
    } else if (failure) {
      const said = block.messages.get(failure) ?? "";
      if (said.length < MAX_MESSAGE) block.messages.set(failure, `${said}${line}\n`);
    } else if (name && !block.explaining) {
      block.tests.push({ name, outcome: OUTCOMES[word] });
    }
  };

  const onStderr = (line) => {
    const [target, unit, path, crate] = TARGET.exec(line) ?? [];
    if (path) targets.push(unit ? `${path} (${crate})` : path);
    else if (target) docTargets++;
  };

  return {
    args,
    line: (fd, line) => (fd === 1 ? onStdout : onStderr)(stripVTControlCharacters(line).trimEnd()),
    end(code) {
      // Documentation comes last, in one block or two for each crate, and its tests name their own files.
      const placed = ({ tests }, index) => tests.every(({ name }) => DOC_TEST.test(name) === index >= targets.length);
      const extra = blocks.length - targets.length;
      if (extra < docTargets || extra > 2 * docTargets || !blocks.every(placed)) return run.doubt();
      for (const [index, { tests, messages }] of blocks.entries()) {
        const lineOf = ({ name }) => Number(DOC_TEST.exec(name)?.[1] ?? 0);
        for (const { name, outcome } of tests.sort((a, b) => lineOf(a) - lineOf(b))) {
          const titles = index < targets.length ? [targets[index], name] : [name.replace(DOC_TEST, "")];
          run.test(undefined, titles, outcome, outcome === "fail" ? messages.get(name) : "");
        }
      }
      // Cargo stops at the first program that fails, unless told otherwise.
      run.end(code, blocks.every(({ finished }) => finished) && (code === 0 || args.includes("--no-fail-fast")));
    },
  };
};
