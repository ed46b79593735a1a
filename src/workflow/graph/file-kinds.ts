// Which files of a project are its tests and which its code, by their paths alone.
import { posix } from "node:path";
import { matcher } from "./glob.ts";

export type FileKind = "test" | "code" | "other";

const anyOf = (words: string): string => `(?:${words.trim().split(/\s+/).join("|")})`;

const SOURCE = new RegExp(
  `\\.${anyOf(`[cm]?[jt]sx? vue svelte astro coffee pyx? rb go rs java kts? scala groovy cs fsx? vb swift php
    [ch] cc hh [ch]pp [ch]xx cu mm? exs? [eh]rl gleam hs elm ml clj[sc]? lisp scm rkt el dart lua p[lm] t r jl zig nim cr
    f90 sol sql (?:ba|z|k)?sh fish ps1 psm1 tcl`)}$`,
  "i",
);
/** Commands in these folders are code, although they have no extension. */
const COMMAND = /(?:^|\/)(?:s?bin|exe|libexec)\/[a-z][\w-]*$/;
const TYPES_ONLY = /\.d\.(?:\w+\.)?[cm]?ts$/;
const HIDDEN = /(?:^|\/)\./;
const INSTALLED = /(?:^|\/)node_modules\//;
const DOCUMENTATION = /^(?:(?:packages|crates)\/[^/]+\/)?(?:docs?|examples?|samples)\/|\.stories\.\w+$/;
/** Manifests and tools' settings that are written in a programming language. Among the sources, such names are code. */
const TOOL_FILE = new RegExp(
  `^${anyOf(String.raw`.+\.conf(?:ig)?(?:\.\w+)?\.[cm]?[jt]s (?:gulp|[Gg]runt|[Dd]anger)file\.[\w.]+ (?:setup|noxfile)\.py
    .+\.gradle\.kts mix\.exs Package\.swift build\.zig project\.clj Setup\.hs Makefile\.PL`)}$`,
);
const SOURCE_FOLDER = /(?:^|\/)(?:src|lib|app)\//;

/** Among the sources, `spec` and `t` mean other things. */
const TEST_FOLDER =
  /(?:^|\/)(?:tests?|__tests__|e2e|(?<!(?:^|\/)src\/)(?:specs?|t)|[\w.]+\.Tests?|Tests|(?:unit|integration)[_-]tests?|(?<=(?:^|\/)src\/)\w+Test)\//;
const DATA_FOLDER = /(?:^|\/)(?:_*(?:fixtures?|mocks)_*|__\w*snapshots__|test[_-]?data|testFixtures)\//;
const HELPER_FOLDER =
  /(?:^|\/)(?:test(?:ing)?[_-]?(?:utils?|helpers?|support)|cypress|features\/(?:steps|step_definitions|support))\//;
/** A folder of this name holds a program's own code as often as a test's output. */
const SNAPSHOT_FOLDER = /(?:^|[/-])snapshots\//;
const SNAPSHOT = /\.(?:snap|snapshot|ambr|golden|(?:approved|verified)\.\w+)$/;
/** The part of a file's name, less its extension, that marks it as a test. */
const TEST_AFFIX =
  /^test[_-]|[._-](?:tests?|spec|test-d|cy|e2e|e2e-spec|unittest)$|(?<=[a-z\d])(?:Tests?|Spec|IT)$|^tests?$/;
const SCENARIOS = /\.test\.ya?ml$|\.(?:bats|feature)$/;
/** The only prose in a test folder that is no test: any other may be a fixture that a test reads. */
const PROSE_AMONG_TESTS = /(?:^|\/)README[^/]*$|(?:^|\/)specs?\/.*\.(?:md|rst|adoc)$/;
const RUNNER_SETTINGS = new RegExp(
  `^${anyOf(String.raw`(?:vitest|jest|playwright|cypress|ava|karma|wdio)(?:[.-][\w-]+)?[.-](?:conf|config|workspace|setup)\.[\w.]+
    \.mocharc(?:\.\w+)? mocha\.opts \.taprc jasmine\.(?:json|m?js) conftest\.py \.?pytest\.(?:ini|toml) \.rspec
    phpunit(?:\.dist)?\.xml(?:\.dist)? nextest\.toml junit-platform\.properties`)}$`,
);
const SHARED_SETTINGS = /^(?:package\.json|pyproject\.toml|setup\.cfg|tox\.ini|vite\.(?:config|workspace)\.\w+)$/;

/**
 * "test" covers helpers, snapshots, fixtures and a runner's settings too. "code" is source that a check could be
 * expected to read. `tests` are globs that say which files are tests, in place of the usual names.
 */
export function fileKind(path: string, tests?: string[], also?: string[]): FileKind {
  if (also && matcher(also)(path)) return "test";
  if (isRunnerSettings(path) || (tests ? matcher(tests)(path) : belongsToTests(path))) return "test";
  return isCode(path) ? "code" : "other";
}

/** Whether all of the file is a test runner's settings. */
export function isRunnerSettings(path: string): boolean {
  return RUNNER_SETTINGS.test(posix.basename(path)) && !INSTALLED.test(path);
}

/** Whether all or part of the file can be a test runner's settings. */
export function mayConfigureRunner(path: string): boolean {
  return isRunnerSettings(path) || SHARED_SETTINGS.test(posix.basename(path));
}

/** Whether the file is a program of the test suite, as opposed to the data that one reads. */
export function isTestSource(path: string): boolean {
  const { name, base } = posix.parse(path);
  if (DATA_FOLDER.test(path) || INSTALLED.test(path)) return false;
  if (SCENARIOS.test(base)) return true;
  return SOURCE.test(base) && name !== "__init__" && (TEST_AFFIX.test(name) || TEST_FOLDER.test(path));
}

function belongsToTests(path: string): boolean {
  if (INSTALLED.test(path)) return false;
  if (isTestSource(path) || DATA_FOLDER.test(path) || SNAPSHOT.test(path)) return true;
  if (SNAPSHOT_FOLDER.test(path) && !SOURCE.test(path)) return true;
  return (TEST_FOLDER.test(path) || HELPER_FOLDER.test(path)) && !PROSE_AMONG_TESTS.test(path);
}

function isCode(path: string): boolean {
  if ([TYPES_ONLY, HIDDEN, INSTALLED, DOCUMENTATION].some((pattern) => pattern.test(path))) return false;
  if (TOOL_FILE.test(posix.basename(path)) && !SOURCE_FOLDER.test(path)) return false;
  return SOURCE.test(path) || COMMAND.test(path);
}
