// A Python project that never names pytest may not have it, and is then tested with the standard library's runner.
import { type Dirent, existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isReadable } from "../system/git/files.ts";

export const TEST_FILE = /^test_.*\.py$|_test\.py$/;
/** pytest itself, or a test that is no method of a TestCase. */
const NEEDS_PYTEST = /\bpytest\b|^(async )?def test|^class Test\w*(\((object)?\))?:/m;

/** The arguments with which `python -m` runs every test under `root`. Undefined if unittest would pass over one. */
export function unittestArguments(root: string): string | undefined {
  const files = testFiles(root, ".");
  const suits = (file: string): boolean => {
    const text = readFileSync(join(root, file), "utf8");
    return basename(file).startsWith("test_") && /unittest|TestCase/.test(text) && !NEEDS_PYTEST.test(text);
  };
  if (files.length === 0 || !files.every(suits)) return undefined;
  // Discovery enters packages only.
  const reaches = (start: string, folder: string): boolean =>
    folder === start ||
    (folder !== "." && existsSync(join(root, folder, "__init__.py")) && reaches(start, dirname(folder)));
  const start = [".", "tests", "test"].find((each) => files.every((file) => reaches(each, dirname(file))));
  return start && (start === "." ? "unittest" : `unittest discover -s ${start}`);
}

/** What pytest would read, so nothing that was installed or built. */
function testFiles(root: string, folder: string): string[] {
  if (existsSync(join(root, folder, "pyvenv.cfg"))) return [];
  return entriesOf(join(root, folder)).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return /^(\..*|build|dist|node_modules)$/.test(entry.name) ? [] : testFiles(root, path);
    return entry.isFile() && (TEST_FILE.test(entry.name) || entry.name === "conftest.py") ? [path] : [];
  });
}

function entriesOf(folder: string): Dirent[] {
  return isReadable(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
}
