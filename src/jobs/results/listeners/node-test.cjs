// Hears the events that node --test gives its reporters. One more --test-reporter would replace the default one, and
// make Node refuse a command that names its own.
const { resolve } = require("node:path");
const { Readable } = require("node:stream");
const record = require("./record.cjs");

const MAX_STDERR = 10_000;

module.exports = () => {
  record.withdraw();
  const { emit } = Readable.prototype;
  Readable.prototype.emit = function (type, ...args) {
    if (typeof type !== "string" || !type.startsWith("test:")) return emit.call(this, type, ...args);
    delete Readable.prototype.emit;
    record.before(this, "emit", hear());
    return this.emit(type, ...args);
  };
};

function hear() {
  const run = record.start();
  const titles = [];
  const stderr = new Map();
  let finished = false;
  record.atExit((code) => run.end(code, finished));
  return (_, type, data) => {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type === "test:plan" && data.nesting === 0) finished = true;
    if (type === "test:stderr") {
      const file = resolve(data.file);
      const said = stderr.get(file) ?? "";
      if (said.length < MAX_STDERR) stderr.set(file, said + data.message);
    }
    if (type !== "test:pass" && type !== "test:fail") return;
    const { name, nesting, details = {} } = data;
    const { error } = details;
    const file = data.file?.startsWith("file:") ? require("node:url").fileURLToPath(data.file) : data.file;
    // Stands for a file that crashed or registered nothing.
    if (nesting === 0 && resolve(name) === file) {
      if (error && error.failureType !== "subtestsFailed")
        run.test(file, [], "fail", stderr.get(file) || error.message);
      return;
    }
    const path = [...titles.slice(0, nesting), name];
    const suite = details.type === "suite";
    if ([data.skip, data.todo].some((mark) => mark !== undefined && mark !== false)) {
      if (!suite) run.test(file, path, "skip");
    } else if (type === "test:pass") {
      if (!suite) run.test(file, path, "pass");
    } else if (error?.failureType !== "subtestsFailed") {
      run.test(file, path, "fail", record.describe(error?.cause ?? error));
    }
  };
}
