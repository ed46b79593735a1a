#!/usr/bin/env node
// The `crew` executable: starts a bundle from V8's code cache, which saves compiling it on every call.
import { existsSync, readFileSync, statSync } from "node:fs";
import { Script } from "node:vm";
import bundles from "./bundles.json";

const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19) || !["linux", "darwin"].includes(process.platform)) {
  console.error(
    `crew needs Node 20.19 or newer on Linux or macOS (on Windows, use WSL). This is Node ${process.versions.node} on ${process.platform}.`,
  );
  process.exit(2);
}

const folder = `${__dirname}/lib`;
const command = process.argv[2] ?? "";
const bundle = Object.entries(bundles).find(([, commands]) => commands.includes(command))?.[0] ?? "main";
// V8 accepts the cache of another Node that has the same V8, and may crash on it. The size tells builds apart.
const node = `${process.version}-${process.arch}-${statSync(process.execPath, { throwIfNoEntry: false })?.size}`;
const loaded = new Map<string, { exports: unknown }>();

// crew calls hundreds of small functions once for each step, and Node 20 spends more on optimising them than that
// saves: a fifth of crew's own time. So V8 is told to wait longer before it optimises.
// Telling it loads Node's streams, which takes longer than linting a small file.
const patient = major === 20 && bundle !== "bare" && (bundle !== "lint" || process.argv.slice(3).some(isLargeFile));
// Waiting any longer slows the commands that read one large file.
const budget = bundle === "main" || bundle === "run" ? 500_000 : 200_000;
const v8: typeof import("node:v8") | undefined = patient ? require("node:v8") : undefined;

function isLargeFile(path: string): boolean {
  return existsSync(path) && statSync(path).size > 20_000;
}

/** V8 accepts a code cache, Node's own included, only under the flags that it was recorded with: Node 20's defaults. */
function withDefaultFlags<T>(compile: () => T): T {
  v8?.setFlagsFromString("--interrupt-budget=67584");
  try {
    return compile();
  } finally {
    v8?.setFlagsFromString(`--interrupt-budget=${budget}`);
  }
}

/** The bundles' `require`. They name each other by relative paths. */
function load(id: string): unknown {
  const known = loaded.get(id);
  if (known) return known.exports;
  const ours = id.startsWith("./");
  const module = { exports: ours ? {} : withDefaultFlags(() => require(id)) };
  loaded.set(id, module);
  if (ours) {
    const filename = folder + id.slice(1);
    // The build leaves only ASCII in a bundle, which spares decoding it.
    const source = `(function(exports,require,module,__filename,__dirname){${readFileSync(filename, "latin1")}\n})`;
    // Each bundle has its own caches of the packages, which hold only what its commands call.
    const cache = `${filename}.${bundle}.${node}.cache`;
    const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
    // `cache` is for scripts/record-code-cache.cjs.
    const options = { filename, cachedData, cache };
    const script = withDefaultFlags(() => new Script(source, options));
    script.runInThisContext()(module.exports, load, module, filename, folder);
  }
  return module.exports;
}

load(`./${bundle}.cjs`);
