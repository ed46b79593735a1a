// Finds out what this Node process is: a runner, a test, or something on the way to them, such as npm.
const { realpathSync } = require("node:fs");
const Module = require("node:module");
const { relative } = require("node:path");
const record = require("./record.cjs");

const OTHER_RUNNER =
  /\/node_modules\/(ava|tap|tape|uvu|jasmine|qunit|karma|cypress|playwright|@playwright\/test|@cucumber\/cucumber)\//;
const TEST_FILE = /^(?!.*node_modules\/)(?:test\.\w+$|(?:.*\/)?(?:tests?|__tests__|spec)\/|.*[._](?:test|spec)\.\w+$)/;
/** Jest and Mocha are often started as libraries, so they are known by the files that get loaded. */
const LIBRARY_FILE =
  /\/(?:@jest\/(core|test-result)\/build\/(?:index|jest)|mocha\/lib\/(mocha|cli\/run-helpers))\.c?js$/;

function listen() {
  const { CREW_TEST_RESTORE: restorer, PATH } = process.env;
  delete process.env.CREW_TEST_RESTORE;
  if (restorer) process.env.PATH = `${restorer}:${PATH}`;
  if (record.nested) return record.withdraw();
  if (process.execArgv.includes("--test")) return require("./node-test.cjs")();
  const main = record.safely(() => realpathSync(process.argv[1])) ?? "";
  if (main.endsWith("/vitest/vitest.mjs")) return require("./vitest.cjs")(main);
  if (OTHER_RUNNER.test(main) || (main && TEST_FILE.test(relative(".", main)))) return record.withdraw();

  const { load } = Module.prototype;
  Module.prototype.load = function (file, ...rest) {
    const result = load.call(this, file, ...rest);
    const [, jest, mocha] = LIBRARY_FILE.exec(file) ?? [];
    if (jest || mocha) record.safely(() => require(jest ? "./jest.cjs" : "./mocha.cjs")[jest ?? mocha](this));
    return result;
  };
  // A process that fails with no runner in it or below it, such as a linter, is a second cause of a red gate.
  process.env.CREW_TEST_PARENTS = `${process.env.CREW_TEST_PARENTS ?? ""},${process.pid}`;
  record.atExit((code) => {
    if (code !== 0 && process.env.CREW_TEST_REPORTS) record.open({ type: "failed-process", pid: process.pid });
  });
}

if (require("node:worker_threads").isMainThread && !process.versions.bun && !process.versions.deno) listen();
