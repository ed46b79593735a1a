// Records V8's compiled code for the CLI's bundles. V8 ignores the cache under another Node version.
import { readFileSync, writeFileSync } from "node:fs";
import { Module } from "node:module";
import { setFlagsFromString } from "node:v8";
import { Script } from "node:vm";

for (const name of ["main", ...Object.keys(JSON.parse(readFileSync("src/cli/bundles.json", "utf8")))]) {
  const source = Module.wrap(readFileSync(`dist/lib/${name}.cjs`, "utf8"));
  // Compile every function now, then restore the flag: the cache is only valid under the default flags.
  setFlagsFromString("--no-lazy");
  const script = new Script(source);
  setFlagsFromString("--lazy");
  writeFileSync(`dist/lib/${name}.cache`, script.createCachedData());
}
