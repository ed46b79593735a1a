#!/usr/bin/env node
// The `crew` executable: starts a bundle from V8's code cache, which saves compiling it on every call.
import { readFileSync } from "node:fs";
import { createRequire, Module } from "node:module";
import { Script } from "node:vm";
import bundles from "./bundles.json";

if (Number.parseInt(process.versions.node, 10) < 20 || !["linux", "darwin"].includes(process.platform)) {
  console.error(
    `crew needs Node 20 or newer on Linux or macOS (on Windows, use WSL). This is Node ${process.versions.node} on ${process.platform}.`,
  );
  process.exit(2);
}

const folder = `${__dirname}/lib`;
const bundle = Object.entries(bundles).find(([, commands]) => commands.includes(process.argv[2] ?? ""))?.[0] ?? "main";
const filename = `${folder}/${bundle}.cjs`;
const cachedData = readFileSync(`${folder}/${bundle}.cache`);
const script = new Script(Module.wrap(readFileSync(filename, "utf8")), { filename, cachedData });
script.runInThisContext()({}, createRequire(filename), { exports: {} }, filename, folder);
