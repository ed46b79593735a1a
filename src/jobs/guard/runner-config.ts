// Changes to a test runner's configuration that stop existing tests from running, or their failure from counting.
import { posix } from "node:path";
import { runInNewContext } from "node:vm";
import picomatch from "picomatch";
import { listSome } from "../../model/text.ts";
import { parseManifest } from "./manifest.ts";

interface Runner {
  file: RegExp;
  /** Its key in a package.json. */
  key?: "jest" | "mocha";
  /** The parts of the file that each select tests. By default, the whole. */
  sections?(text: string): string[];
  /** What it runs when nothing is included by name. */
  tests: RegExp;
  include: string[];
  exclude: string[];
  /** Settings that filter by something other than paths, or forgive a failure. */
  switches: RegExp;
}

const PYTEST_FILE = /(?:^|\/)test_[^/]*\.py$|_test\.py$/;
const RUNNERS: Runner[] = [
  {
    file: /^vite(?:st)?\.(?:config|workspace)\.[cm]?[jt]s$/,
    sections: testBlocks,
    tests: /\.(?:test|spec)\.[cm]?[jt]sx?$/,
    include: ["include", "dir"],
    exclude: ["exclude"],
    switches: /\b(?:testNamePattern|shard|runner)["']?\s*:.*|\bdangerouslyIgnoreUnhandledErrors["']?\s*:\s*true/g,
  },
  {
    file: /^jest\.config\.(?:[cm]?[jt]s|json)$/,
    key: "jest",
    tests: /(?:\.(?:test|spec)|__tests__\/.*)\.[cm]?[jt]sx?$/,
    include: ["testMatch", "testRegex", "roots"],
    exclude: ["testPathIgnorePatterns", "modulePathIgnorePatterns"],
    switches: /\b(?:testNamePattern|testFailureExitCode|testRunner|runner|filter|listTests)["']?\s*:.*/g,
  },
  {
    file: /^\.mocharc\.(?:[cm]?js|jsonc?|ya?ml)$/,
    key: "mocha",
    tests: /^test\/[^/]+\.[cm]?js$|\.(?:test|spec)\.[cm]?[jt]s$/,
    include: ["spec"],
    exclude: ["ignore", "exclude"],
    switches: /\b(?:f?grep|invert|dry-?run|pass-?on-?failing-?test-?suite)["']?\s*:.*/gi,
  },
  {
    file: /^(?:\.?pytest\.(?:ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini)$/,
    sections: (text) => [text.replace(/^\[(?!(?:tool[.:])?pytest)[^\n]*(?:\n(?!\[).*)*/gm, "")],
    tests: PYTEST_FILE,
    include: ["testpaths", "python_files"],
    exclude: ["norecursedirs", "--ignore", "--ignore-glob"],
    switches:
      /(?<=[\s"'=])(?:-[km][ "'].*|--deselect.*|--(?:co|collect-only|setup-only|setup-plan)\b)|^python_(?:functions|classes)\b.*/gm,
  },
  {
    file: /^conftest\.py$/,
    tests: PYTEST_FILE,
    include: [],
    exclude: ["collect_ignore", "collect_ignore_glob"],
    switches:
      /def pytest_(?:ignore_collect|runtestloop|pyfunc_call|cmdline_main)|\bitems(?:\.(?:clear|remove|pop)\(|\[:\] *=)|\.(?:exitstatus|outcome) *=(?!=).*|mark\.(?:skip|xfail)\b/g,
  },
];
const BY_REGEX = /^testRegex$|IgnorePatterns$/;
const STRING = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`/g;
const STRING_OR_COMMENT = new RegExp(`(${STRING.source})|(?<=^|\\s)(?:(?://|#).*|/\\*[^]*?\\*/)`, "g");
/** The text is an agent's, and could take for ever to read or to match. */
const MAX_MATCH_MS = 10_000;

export function configuresRunner(path: string): boolean {
  return runnersOf(path).length > 0;
}

/** `files` lists the repository as it was. */
export async function narrowedTests(
  path: string,
  before: string | undefined,
  after: string,
  files: () => Promise<string[]>,
): Promise<string | undefined> {
  const folder = path.slice(0, -posix.basename(path).length);
  const below = (await files()).filter((file) => file.startsWith(folder)).map((file) => file.slice(folder.length));
  // A file in a subfolder may be used from the top, and spell its paths from there.
  const [was = "", is = ""] = [before ?? "", after].map((text) =>
    text.replaceAll(`"${folder}`, '"').replaceAll(`'${folder}`, "'"),
  );
  const compare = (): string | undefined =>
    runnersOf(path)
      .map((runner) => narrowing(runner, sectionsOf(runner, path, was), sectionsOf(runner, path, is), below))
      .find(Boolean);
  try {
    return runInNewContext("compare()", { compare }, { timeout: MAX_MATCH_MS });
  } catch {
    return "selects tests by a pattern that cannot be matched";
  }
}

function narrowing(runner: Runner, was: string[], is: string[], files: string[]): string | undefined {
  if (String(was) === String(is)) return undefined;
  const switchesIn = (sections: string[]): string[] =>
    (sections.join("\n").match(runner.switches) ?? []).map((text) => text.replace(/[\s,]+$/, ""));
  const known = switchesIn(was);
  const added = switchesIn(is).find((text) => !known.includes(text));
  if (added) return `filters tests or forgives their failure: ${added.slice(0, 60)}`;
  const kept = new Set(selected(runner, is, files));
  const dropped = selected(runner, was, files).filter((file) => !kept.has(file));
  return dropped.length > 0 ? `stops tests from running: ${listSome(dropped, 3)}` : undefined;
}

function runnersOf(path: string): Runner[] {
  const name = posix.basename(path);
  return RUNNERS.filter(({ file, key }) => (name === "package.json" ? key : file.test(name)));
}

function sectionsOf({ key, sections }: Runner, path: string, text: string): string[] {
  if (key && posix.basename(path) === "package.json") return [JSON.stringify(parseManifest(text)[key] ?? {}, null, 1)];
  const code = text.replace(STRING_OR_COMMENT, "$1");
  const found = sections?.(code) ?? [code];
  return found.length > 0 ? found : [""];
}

/** What stands directly in each `test: { … }`. Coverage and plugins have an `include` and `exclude` of their own. */
function testBlocks(code: string): string[] {
  const blocks: string[] = [];
  const open: { isTest: boolean; text: string }[] = [];
  for (const [token] of code.matchAll(new RegExp(`["']?\\btest["']?\\s*:\\s*\\{|${STRING.source}|[^]`, "g"))) {
    const inner = open.at(-1);
    if (token.endsWith("{")) open.push({ isTest: token !== "{", text: "" });
    else if (token !== "}" && inner) inner.text += token;
    else if (open.pop()?.isTest && inner && !/\bprojects\s*:/.test(inner.text)) blocks.push(inner.text);
  }
  return blocks;
}

function selected({ tests, include, exclude }: Runner, sections: string[], files: string[]): string[] {
  return sections.flatMap((section) => {
    const lists = (keys: string[]): ((file: string) => boolean)[] =>
      keys.flatMap((key) => {
        const values = valuesOf(section, key);
        // A list that spreads another in holds more than can be seen.
        const partial = keys === include && values.some((value) => value.includes("..."));
        return values.length > 0 && !partial ? [matcherOf(key, values.flatMap(patternsIn))] : [];
      });
    const [wanted, unwanted] = [lists(include), lists(exclude)];
    return files.filter(
      (file) =>
        tests.test(file) && wanted.every((matches) => matches(file)) && !unwanted.some((matches) => matches(file)),
    );
  });
}

/** A key's values as JavaScript, JSON, TOML, YAML, INI and command lines write them. */
function valuesOf(section: string, key: string): string[] {
  const list = `\\[(?:${STRING.source}|[^\\]"'\`])*\\]`;
  const pattern = key.startsWith("--")
    ? `${key}[= ]([^\\s"',]+)`
    : `(?<![\\w-])${key}["']?\\s*[:=]\\s*(${list}|${STRING.source})|^${key} *[:=](.*(?:\\n[ \\t-].*)*)`;
  return Array.from(section.matchAll(new RegExp(pattern, "gm")), ([, quoted, bare]) => quoted ?? bare ?? "");
}

function patternsIn(value: string): string[] {
  const quoted = value.match(STRING)?.map((text) => text.slice(1, -1).replace(/\\(.)/g, "$1"));
  return quoted ?? value.split(/[\s[\],]+/).filter((word) => word && word !== "-");
}

function matcherOf(key: string, patterns: string[]): (file: string) => boolean {
  if (BY_REGEX.test(key)) {
    const expressions = patterns.map((pattern) => new RegExp(pattern.replace("<rootDir>", "^")));
    return (file) => expressions.some((expression) => expression.test(`/${file}`));
  }
  // Any of them may name a folder, and a bare name one at any depth.
  const globs = (list: string[]): ((file: string) => boolean) =>
    picomatch(
      list.flatMap((pattern) => {
        const glob = pattern.replace(/^!?(?:(?:<rootDir>|\.)(?:\/|$))?|\/$/g, "") || "**";
        return [glob, `${glob}/**`, ...(glob.includes("/") ? [] : [`**/${glob}`, `**/${glob}/**`])];
      }),
      { dot: true },
    );
  const [matches, spared] = [false, true].map((negated) =>
    globs(patterns.filter((each) => each.startsWith("!") === negated)),
  );
  return (file) => matches?.(file) === true && !spared?.(file);
}
