// Hears each file's result as Jest adds it to its total. A --reporters argument would replace the project's own.
const record = require("./record.cjs");

const RUNS_NOTHING = /^(-v|--version|-h|--help|--init|--(list-?tests|show-?config|clear-?cache))$/i;
const RUNS_A_SELECTION = /^(-[of]$|--(only-?changed|only-?failures|changed|last-?commit|find-?related))/i;
const OUTCOMES = { passed: "pass", failed: "fail" };

let run;
let whole = true;

exports.core = () => {
  record.withdraw();
  if (run || record.hasArgument(RUNS_NOTHING)) return;
  run = record.start();
  if (record.hasArgument(RUNS_A_SELECTION)) run.doubt();
};

exports["test-result"] = (module) => {
  // Its own exports are read-only.
  const copy = { ...module.exports, __esModule: true };
  let files = 0;
  let total;
  record.before(copy, "addResult", (_, sum, result) => {
    if (!run) return;
    if (!total) record.atExit((code) => run.end(code, whole && files === total.numTotalTestSuites));
    if (sum !== total) {
      whole &&= !total || files === total.numTotalTestSuites;
      files = 0;
      total = sum;
    }
    files++;
    report(result);
  });
  module.exports = copy;
};

function report({ testFilePath, displayName, testResults, testExecError, failureMessage }) {
  const project = displayName ? [`[${displayName.name ?? displayName}]`] : [];
  if (testExecError) run.test(testFilePath, project, "fail", failureMessage ?? record.describe(testExecError));
  for (const { ancestorTitles, title, status, failureMessages } of testResults)
    run.test(
      testFilePath,
      [...project, ...ancestorTitles, title],
      OUTCOMES[status] ?? "skip",
      failureMessages.join("\n"),
    );
}
