// Reads Vitest's own state as it exits. A --reporter argument would replace the reporters in the project's settings.
const Module = require("node:module");
const { pathToFileURL } = require("node:url");
const record = require("./record.cjs");

module.exports = (main) => {
  record.withdraw();
  if (record.hasArgument(/^(list|bench|init|-v|--version|-h|--help|--clearCache|--merge-reports.*)$/)) return;
  const run = record.start();
  let vitest;
  const { runMain } = Module;
  Module.runMain = (...args) => {
    Module.runMain = runMain;
    onInstance(pathToFileURL(main), (instance) => (vitest ??= instance))
      .catch(run.doubt)
      .then(() => runMain(...args));
  };
  record.atExit((code) => {
    if (!vitest) return;
    const { config, state } = vitest;
    if (config.changed || config.related) return run.doubt();
    const reached = state.getFiles().map((file) => {
      return report(run, file, file.filepath, file.projectName ? [`[${file.projectName}]`] : []);
    });
    const errors = config.dangerouslyIgnoreUnhandledErrors ? [] : state.getUnhandledErrors();
    run.end(code, reached.every(Boolean) && errors.length === 0 && !(code && config.bail));
  });
};

/** The sequencer and each built-in reporter are handed the instance. */
async function onInstance(main, found) {
  const api = await import(new URL("dist/node.js", main));
  const { ReportersMap } = api.ReportersMap ? api : await import(new URL("dist/reporters.js", main));
  record.before(api.BaseSequencer?.prototype, "sort", ({ ctx }) => found(ctx));
  for (const { prototype } of Object.values(ReportersMap)) record.before(prototype, "onInit", (_, ctx) => found(ctx));
}

/** Says whether every test below `task` came to an end. */
function report(run, task, file, titles) {
  const { mode, result, tasks } = task;
  const state = result?.state ?? mode;
  const errors = result?.errors ?? [];
  const message = errors.map((error) => [record.describe(error), error.diff ?? ""].join("\n")).join("\n");
  if (state === "fail" && (!tasks || errors.length > 0)) run.test(file, titles, "fail", message);
  if (tasks) {
    const reached = tasks.map((each) => report(run, each, file, [...titles, each.name]));
    return state === "fail" || (reached.every(Boolean) && state !== "run" && state !== "queued");
  }
  if (state === "pass") run.test(file, titles, "pass");
  if (state === "skip" || state === "todo") run.test(file, titles, "skip");
  return ["pass", "fail", "skip", "todo"].includes(state);
}
