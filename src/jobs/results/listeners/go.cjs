// Adds -json to `go test`, and prints from its events what the command would have printed.
const { execFileSync } = require("node:child_process");
const record = require("./record.cjs");

const RUNS_NO_SUITE = /^--?(test\.)?(c|n|h|help|list|bench|fuzz|json=false)(=|$)/;
const FRAMING = /^(=== (RUN|PAUSE|CONT|NAME|ATTR)|\s*--- (PASS|FAIL|SKIP):) /;
const MAX_KEPT = 64 * 1024;

module.exports = (args, print) => {
  // -C must stay the first flag, on either side of the word.
  const after = (index) => index + (args[index] === "-C" ? 2 : Number(/^-C=/.test(args[index])));
  if (args[after(0)] !== "test") return undefined;
  const settings = record.safely(() => execFileSync("go", ["env", "GOFLAGS"], { encoding: "utf8", stdio: "pipe" }));
  const flags = [...(settings ?? "").split(/\s+/), ...args];
  const has = (pattern) => flags.some((flag) => pattern.test(flag));
  if (has(RUNS_NO_SUITE)) return undefined;
  const json = has(/^--?json(=true)?$/);
  const verbose = has(/^--?(test\.)?v(=true)?$/);
  // Only the current folder's tests print when they pass, which is when no package is named.
  const listed = has(/^(\.|all$|[\w.-]+\/|\w+\.go$)/);
  const run = record.start();
  const packages = new Map();
  const builds = new Map();
  let whole = true;

  const hear = ({ Action, Package, Test, Output = "", ImportPath, FailedBuild }) => {
    if (Action === "build-output") {
      builds.set(ImportPath, more(builds.get(ImportPath), Output));
      return json || print(2, Output);
    }
    if (!Package) return;
    if (!packages.has(Package)) packages.set(Package, { running: new Map(), failed: [], shown: "", own: "", last: "" });
    const state = packages.get(Package);
    const { running, failed } = state;
    if (Action === "run") running.set(Test, "");
    if (Action === "output") {
      if (verbose && !json) state.shown = flushed(state.shown + Output);
      if (Output.startsWith("panic: ")) whole = false;
      if (running.has(Test)) {
        if (!FRAMING.test(Output)) running.set(Test, more(running.get(Test), Output));
      } else if (!FRAMING.test(Output)) {
        state.own = more(state.own, Output);
        state.last = Output;
        if (!verbose) state.shown = more(state.shown, Output);
      }
    }
    if (!["pass", "fail", "skip"].includes(Action)) return;
    if (Test) return endTest(Package, state, Test, Action);
    for (const name of [...running.keys()].reverse()) {
      whole = false;
      if (Action === "fail") endTest(Package, state, name, "fail");
    }
    if (Action === "fail" && failed.length === 0)
      run.test(undefined, [Package], "fail", builds.get(FailedBuild) ?? state.own);
    packages.delete(Package);
    if (json) return;
    if (verbose) return print(1, state.shown);
    const before = Action === "fail" || !listed ? state.shown.replace(state.last, "") : "";
    print(1, before + state.last);
  };

  const flushed = (text) => {
    if (text.length < MAX_KEPT) return text;
    print(1, text);
    return "";
  };

  const endTest = (name, state, test, outcome) => {
    const said = state.running.get(test) ?? "";
    state.running.delete(test);
    const inherited = !said && state.failed.some((other) => other.startsWith(`${test}/`));
    if (outcome !== "fail" || !inherited) run.test(undefined, [name, test], outcome, outcome === "fail" ? said : "");
    if (outcome === "fail") state.failed.push(test);
    if (verbose || json) return;
    // What t.Log says is indented, and only -v shows it for a test that passes.
    if (outcome !== "fail") state.shown = more(state.shown, said.replace(/^ {4}.*\n/gm, ""));
    else state.shown = flushed(`${state.shown}--- FAIL: ${test}\n${said}`);
  };

  const at = after(after(0) + 1);
  return {
    args: json ? args : [...args.slice(0, at), "-json", ...args.slice(at)],
    prints: !json,
    line(fd, line) {
      if (fd === 2) return;
      const event = line.startsWith("{") && record.safely(() => JSON.parse(line));
      if (event) return hear(event);
      // Before Go 1.24, a package that does not build has no events.
      const unbuilt = /^FAIL\s+(\S+) \[\w+ failed\]/.exec(line);
      if (unbuilt) run.test(undefined, [unbuilt[1]], "fail", "");
      if (!json) print(1, `${line}\n`);
    },
    end(code) {
      for (const { shown, running } of json ? [] : packages.values())
        print(1, shown + (verbose ? "" : [...running.values()].join("")));
      if (code && listed && !json) print(1, "FAIL\n");
      run.end(code, whole && packages.size === 0 && !(code && has(/^--?(test\.)?failfast/)));
    },
  };
};

function more(text = "", piece) {
  return text.length < MAX_KEPT ? text + piece : text;
}
