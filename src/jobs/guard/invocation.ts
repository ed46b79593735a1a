// What sh source runs, as far as its words tell.
import { posix } from "node:path";
import { scanShell } from "../../workflow/shell/scanner.ts";
import { splitArguments, valuesOf } from "./arguments.ts";

export type Invocation =
  | { kind: "(" | ")" }
  /** One that is installed, and no file of the repository. */
  | { kind: "program"; name: string }
  | { kind: "cd"; folder: string }
  | { kind: "source"; source: string }
  /** `paths` are the files that could be meant; `shell` says that they may hold sh source. */
  | { kind: "file"; paths: string[]; shell: boolean }
  | { kind: "make"; folder: string; files: string[]; targets: string[] }
  | PackageScripts;

export interface PackageScripts {
  kind: "package";
  folder: string;
  /** Names, or npm-run-all's patterns. */
  scripts: string[];
  /** Names, folders or patterns of the workspaces to run in. Absent for the package in `folder` itself. */
  workspaces?: string[];
}

const NONE = /(?!)/;
/** What can stand before a program's name. The elements of an array follow an empty word, and may be a command. */
const PREFIX = /^(?:\w+=.*|[!{])?$/s;
/** The usual ways for a script to name its own folder. */
const OWN_FOLDER = /\$\(dirname (?:-- )?"?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)\}?"?\)|\$\{0%\/\*\}/g;
/** Programs that run the command in their arguments, each with its options that take a value. */
const WRAPPERS: [RegExp, RegExp][] = [
  [/^(?:exec|command|time|nohup|cross-env|xvfb-run|stdbuf|setsid)$/, NONE],
  [/^(?:env|sudo|nice|timeout|dotenv)$/, /^(?:-[uCnske]|--unset|--chdir|--signal|--kill-after)$/],
  [/^(?:npx|pnpx|bunx|c8|nyc)$/, /^(?:-[prxno]|--package|--reporter|--include|--exclude|--lines)$/],
  [/^(?:(?:uv|poetry|pipenv|pdm|hatch) run|(?:bundle|npm|pnpm|yarn) exec)$/, /^(?:--with|--python|--extra|--group)$/],
];
const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];
/** Other task runners, and the files that define their tasks. */
const TASK_FILES = new Map([
  ["just", ["justfile", "Justfile", ".justfile"]],
  ["task", ["Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml"]],
  ["rake", ["Rakefile", "rakefile", "Rakefile.rb"]],
  ["tox", ["tox.ini", "tox.toml"]],
  ["nox", ["noxfile.py"]],
]);

/** Every branch counts as taken, and variables stay as written. `folder` stands in for `$(dirname "$0")`. */
export function invocationsIn(source: string, folder = "."): Invocation[] {
  const { commands } = scanShell(source.replace(OWN_FOLDER, () => folder));
  return commands.flatMap(({ bracket, words, input, stdin }): Invocation[] => {
    if (bracket) return [{ kind: bracket }];
    // `sh < check.sh` runs the file as `sh check.sh` does, and a here-document may be piped into a shell.
    const all = input && words.length === 1 ? [...words, input] : words;
    const fed = stdin.map(({ text }): Invocation => ({ kind: "source", source: text }));
    return [...invocationsOf(all.map(({ text }) => text)), ...fed];
  });
}

function invocationsOf(command: readonly string[]): Invocation[] {
  const start = command.findIndex((word) => !PREFIX.test(word));
  const [program, ...args] = start < 0 ? [] : command.slice(start);
  if (program === undefined) return [];
  const name = posix.basename(program);
  const itself = program.includes("/") ? files([program], true) : [];
  const installed: Invocation[] = /^[^/]+$|node_modules\//.test(program) ? [{ kind: "program", name }] : [];
  return [...itself, ...installed, ...byName(name, args)];
}

function byName(name: string, args: string[]): Invocation[] {
  for (const [wrapper, valued] of WRAPPERS) {
    const rest = wrapper.test(name) ? args : wrapper.test(`${name} ${args[0]}`) && args.slice(1);
    if (!rest) continue;
    const split = splitArguments(rest, valued);
    if (name === "command" && split.options.length > 0) return [];
    const moves = valuesOf(split, /^(?:-C|--chdir)$/).map((folder): Invocation => ({ kind: "cd", folder }));
    const inner = invocationsOf(split.operands.slice(name === "timeout" ? 1 : 0));
    return moves.length > 0 ? [{ kind: "(" }, ...moves, ...inner, { kind: ")" }] : inner;
  }
  if (name === "cd" || name === "pushd") return [{ kind: "cd", folder: splitArguments(args, NONE).operands[0] ?? "/" }];
  if (name === "eval") return [{ kind: "source", source: args.join(" ") }];
  if (/^(?:(?:ba|da|z|k|a)?sh|source|\.)$/.test(name)) return shell(args);
  if (/^(?:node|nodejs|tsx|ts-node|zx|deno)$/.test(name)) return node(args);
  if (/^(?:python|pypy)[\d.]*$/.test(name)) return python(args);
  if (/^(?:ruby|perl|php|lua|Rscript|pwsh)$/.test(name)) {
    const split = splitArguments(args, /^-[Ird]$/);
    return valuesOf(split, /^-\w*[ce]$|^-l$/).length > 0 ? [] : files(split.operands.slice(0, 1));
  }
  if (/^g?make$/.test(name)) return make(args);
  if (/^(?:npm|pnpm|yarn|bun)$/.test(name)) return packageManager(name, args);
  if (/^(?:npm-run-all2?|run-[sp]|turbo|lerna|nx)$/.test(name)) {
    const scripts = args
      .flatMap((word) => word.replace(/^--targets?=/, "").split(/[ ,]/))
      .filter((word) => /^\w/.test(word));
    return [{ kind: "package", folder: ".", scripts, workspaces: name.includes("run") ? undefined : ["*"] }];
  }
  if (name === "concurrently") {
    return args.map((word) => ({ kind: "source", source: word.replace(/^(npm|pnpm|yarn|bun):/, "$1 run ") }));
  }
  return files(TASK_FILES.get(name) ?? []);
}

function files(paths: string[], shell = false): Invocation[] {
  return paths.length > 0 ? [{ kind: "file", paths, shell }] : [];
}

function shell(args: string[]): Invocation[] {
  const split = splitArguments(args, /^-[a-z]*o$/i);
  const [first] = split.operands;
  if (first === undefined || valuesOf(split, /^-[a-z]*n[a-z]*$/).length > 0) return [];
  return valuesOf(split, /^-[a-z]*c[a-z]*$/).length > 0 ? [{ kind: "source", source: first }] : files([first], true);
}

function node(args: string[]): Invocation[] {
  const preload = /^(?:-r|--require|--import|--(?:experimental-)?loader|--test-reporter)$/;
  const valued = new RegExp(`${preload.source}|^(?:-C|--conditions|--env-file|--tsconfig|--project|-P)$`);
  const split = splitArguments(args[0] === "run" ? args.slice(1) : args, valued);
  const [script] = split.operands;
  const preloaded = files(valuesOf(split, preload).filter((path) => path.startsWith(".")));
  const [named] = valuesOf(split, /^--run$/);
  if (named !== undefined) return [{ kind: "package", folder: ".", scripts: [named || (script ?? "")] }];
  if (!script || valuesOf(split, /^(?:-[cep]|-pe|--check|--eval|--print|--test)$/).length > 0) return preloaded;
  const endings = /\.[cm]?[jt]sx?$/.test(script) ? [""] : ["", ".js", ".ts", "/index.js", "/index.ts"];
  return [...preloaded, ...files(endings.map((ending) => script + ending))];
}

function python(args: string[]): Invocation[] {
  const split = splitArguments(args, /^-(?:[WX]|[A-Za-z]*[cm])$/);
  const [script] = split.operands;
  // The current folder comes first on the module path, so a new pytest.py would stand in for pytest.
  const [module] = valuesOf(split, /^-[A-Za-z]*m$/).map((name) => name.replaceAll(".", "/"));
  if (module) return files([`${module}.py`, `${module}/__main__.py`]);
  return script && valuesOf(split, /^-[A-Za-z]*c$/).length === 0 ? files([script, `${script}/__main__.py`]) : [];
}

function make(args: string[]): Invocation[] {
  const spaced = args.flatMap((word) => (/^-[Cf]./.test(word) ? [word.slice(0, 2), word.slice(2)] : [word]));
  const split = splitArguments(spaced, /^(?:-[a-z]*[Cf]|-[IoW]|--directory|--(?:make)?file)$/, false);
  const named = valuesOf(split, /^(?:-[a-z]*f|--(?:make)?file)$/);
  const folder = posix.join(".", ...valuesOf(split, /^(?:-[a-z]*C|--directory)$/));
  const targets = split.operands.filter((word) => !/=|^\d+$/.test(word));
  return [{ kind: "make", folder, files: named.length > 0 ? named : MAKEFILES, targets }];
}

function packageManager(name: string, args: string[]): Invocation[] {
  const place = /^(?:--prefix|-C|--dir|--cwd)$/;
  // To pnpm, -w means the workspace's root.
  const filter = name === "npm" ? /^(?:-w|--workspace)$/ : /^(?:-F|--filter)$/;
  const split = splitArguments(args, new RegExp(`${place.source}|${filter.source}|^--(?:loglevel|reporter)$`), false);
  const workspaces = valuesOf(split, filter);
  if (valuesOf(split, /^(?:--workspaces|--?ws|-r|--recursive)$/).length > 0 && workspaces.length === 0) {
    workspaces.push("*");
  }
  let words = split.operands;
  if (name === "yarn" && /^workspaces?$/.test(words[0] ?? "")) {
    workspaces.push(words[0] === "workspace" ? (words[1] ?? "*") : "*");
    words = words.slice(words[1] === "run" ? 1 : 2);
  }
  const explicit = /^(?:run|run-script)$/.test(words[0] ?? "");
  const script = explicit ? words[1] : words[0]?.replace(/^(?:t|tst|it|cit|install-test)$/, "test");
  // `bun test` is a test runner, and npm runs only a few scripts without `run`.
  const builtIn = name === "bun" ? script === "test" : name === "npm" && !/^(?:test|start)$/.test(script ?? "");
  if (script === undefined || (builtIn && !explicit)) return [];
  const folder = valuesOf(split, place)[0] ?? ".";
  const run: Invocation = { kind: "package", folder, scripts: [script] };
  if (workspaces.length > 0) run.workspaces = workspaces;
  const runs =
    valuesOf(split, /^(?:--include-workspace-root|-iwr)$/).length > 0
      ? [run, { ...run, workspaces: undefined }]
      : [run];
  if (name === "npm") return runs;
  // The others also run programs, and bun runs files.
  return [
    ...runs,
    ...(name === "bun" && script.includes(".") ? node([script]) : invocationsOf(words.slice(explicit ? 1 : 0))),
  ];
}
