import { posix } from "node:path";

const CODE =
  /\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kts?|scala|groovy|cs|fs|swift|php|c|cc|cpp|cxx|mm?|exs?|erl|hs|ml|clj[sc]?|dart|lua|pl|t|r|jl|zig|sh|bash|bats|feature)$/i;
const TEST_FOLDER = /(?:^|\/)(?:tests?|specs?|__tests__|e2e|t|[\w.]+\.Tests?|Tests)\//;
const DATA_FOLDER = /(?:^|\/)(?:_*(?:fixtures?|mocks|snapshots)_*|testdata|node_modules)\//;
/** The part of a file's name, less its extension, that marks it as a test. */
const TEST_AFFIX =
  /^test[_-]|[._-](?:tests?|spec|test-d|cy|e2e|e2e-spec|unittest)$|(?<=[a-z\d])(?:Tests?|Spec|IT)$|^tests?$/;

export function isTestFile(path: string): boolean {
  const { name, base } = posix.parse(path);
  if (/\.test\.ya?ml$|\.(?:bats|feature)$/.test(base)) return !DATA_FOLDER.test(path);
  if (!CODE.test(base) || DATA_FOLDER.test(path) || name === "__init__") return false;
  return TEST_AFFIX.test(name) || TEST_FOLDER.test(path);
}
