// Hears the events that Mocha gives its reporter, of which it takes only one.
const record = require("./record.cjs");

let run;
/** Any other runner was started by a test. */
let outermost;
let finished = false;

/** Not as soon as Mocha is loaded, because its first process may only start a second. */
function begin() {
  if (run) return;
  record.withdraw();
  run = record.start();
  record.atExit((code) => run.end(code, finished));
}

exports["cli/run-helpers"] = (module) => record.before(module.exports, "handleRequires", begin);

exports.mocha = ({ exports: { prototype, Runner } }) => {
  record.before(Runner.prototype, "emit", hear);
  for (const name of ["loadFiles", "loadFilesAsync", "run"]) record.before(prototype, name, begin);
  const { loadFilesAsync } = prototype;
  if (!loadFilesAsync) return;
  prototype.loadFilesAsync = function (...args) {
    let file;
    this.suite.on("pre-require", (_, loading) => (file = loading));
    return loadFilesAsync.apply(this, args).catch((error) => {
      if (file && !outermost) run.test(file, [], "fail", record.describe(error));
      throw error;
    });
  };
};

function hear(runner, event, test, error) {
  if (event === "start" && !outermost) {
    outermost = runner;
    finished = false;
  }
  if (runner !== outermost) return;
  if (event === "end") {
    outermost = undefined;
    finished = !(runner.failures > 0 && runner.suite.bail());
  }
  if (event === "pass") run.test(test.file, test.titlePath(), "pass");
  if (event === "pending") run.test(test.file, test.titlePath(), "skip");
  if (event === "fail") run.test(test.file ?? test.parent?.file, test.titlePath(), "fail", record.describe(error));
}
