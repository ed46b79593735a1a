#!/usr/bin/env node
// The `crew` executable: starts a bundle from V8's code cache, which saves compiling it on every call.
import { readFileSync } from "node:fs";
import { Script } from "node:vm";
import bundles from "./bundles.json";

const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 6) || !["linux", "darwin"].includes(process.platform)) {
  console.error(
    `crew needs Node 20.6 or newer on Linux or macOS (on Windows, use WSL). This is Node ${process.versions.node} on ${process.platform}.`,
  );
  process.exit(2);
}

const folder = `${__dirname}/lib`;

function load(name: string): unknown {
  const filename = `${folder}/${name}.cjs`;
  const known = require.cache[filename];
  if (known) return known.exports;
  // The build leaves only ASCII in a bundle, which spares decoding it.
  const source = `(function(exports,require,module,__filename,__dirname){${readFileSync(filename, "latin1")}\n})`;
  const script = new Script(source, { filename, cachedData: readFileSync(`${folder}/${name}.cache`) });
  const module = { exports: {}, loaded: true } as NodeJS.Module;
  require.cache[filename] = module;
  script.runInThisContext()(module.exports, requireInBundle, module, filename, folder);
  return module.exports;
}

function requireInBundle(id: string): unknown {
  return id.startsWith("./vendor-") ? load(id.slice("./".length, -".cjs".length)) : require(id);
}

const bundle = Object.entries(bundles).find(([, commands]) => commands.includes(process.argv[2] ?? ""))?.[0] ?? "main";
load(bundle);

// A run calls hundreds of small functions once for each step, and Node 20 spends more on optimising them than that
// saves: a fifth of crew's own time. Changing a flag makes V8 refuse code caches, so the bundle is loaded first.
if (bundle === "engine" && major === 20) require("node:v8").setFlagsFromString("--interrupt-budget=2000000");
