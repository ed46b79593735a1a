#!/usr/bin/env node
// The `crew` executable: starts a bundle from V8's code cache, which saves compiling it on every call.
import { readFileSync } from "node:fs";
import { Script } from "node:vm";
import bundles from "./bundles.json";

if (Number.parseInt(process.versions.node, 10) < 20 || !["linux", "darwin"].includes(process.platform)) {
  console.error(
    `crew needs Node 20 or newer on Linux or macOS (on Windows, use WSL). This is Node ${process.versions.node} on ${process.platform}.`,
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

load(Object.entries(bundles).find(([, commands]) => commands.includes(process.argv[2] ?? ""))?.[0] ?? "main");
