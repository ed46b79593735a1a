// Bundles the CLI. Only what every command needs is in the main bundle: other libraries go into one chunk per
// source folder, read on first use, so that a new integration costs `crew lint` nothing.
import { chmodSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { basename } from "node:path";
import { build } from "esbuild";
import { writeNotices } from "../notices.mjs";

const ALWAYS_NEEDED = /^(yaml|commander|picomatch|fastest-levenshtein|@actions\/expressions|ajv\/dist\/runtime)(\/|$)/;
const chunks = new Map();

const deferLibraries = {
  name: "defer-libraries",
  setup(bundle) {
    bundle.onResolve({ filter: /^[^.]/ }, ({ path, importer, namespace }) => {
      // Every run at a terminal draws with listr2, and should not have to read the CLI's other libraries for that.
      const folder = /^(listr2|cli-truncate)$/.test(path)
        ? "listr2"
        : /\/src\/(?:(?:workflow|system|jobs|runs|integrations|frontends)\/)?([^/]+)\//.exec(
            importer.slice(process.cwd().length),
          )?.[1];
      if (namespace !== "file" || !folder || importer.includes("node_modules")) return undefined;
      if (isBuiltin(path) || ALWAYS_NEEDED.test(path)) return undefined;
      chunks.set(folder, (chunks.get(folder) ?? new Set()).add(path));
      return { path: `${folder}:${path}`, namespace: "deferred", pluginData: { folder, path } };
    });
    bundle.onResolve({ filter: /^\.\/vendor-/, namespace: "deferred" }, () => ({ external: true }));
    bundle.onLoad({ filter: /./, namespace: "deferred" }, ({ pluginData: { folder, path } }) => ({
      contents: `module.exports = require("./vendor-${folder}.cjs")[${JSON.stringify(path)}]()${path === "cli-truncate" ? ".default" : ""};`,
    }));
  },
};

// commander wants child_process only for subcommands that are programs of their own, and crew has none.
const withoutSubprograms = {
  name: "without-subprograms",
  setup(bundle) {
    bundle.onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      importer.includes("/node_modules/commander/") ? { path, namespace: "unused" } : undefined,
    );
    bundle.onLoad({ filter: /./, namespace: "unused" }, () => ({ contents: "" }));
  },
};

// Loading a code cache costs time by its size, so the commands that drive no run get bundles without the engine.
// src/frontends/cli/launch.ts chooses among them.
const smallBundles = JSON.parse(readFileSync("src/frontends/cli/bundles.json", "utf8"));
const only = (commands) => ({
  name: "only-some-commands",
  setup(bundle) {
    bundle.onLoad({ filter: /\/src\/frontends\/cli\/commands\// }, ({ path }) =>
      commands.includes(basename(path, ".ts")) ? undefined : { contents: "" },
    );
  },
});

const common = {
  bundle: true,
  platform: "node",
  format: "cjs",
  target: "node20",
  minify: true,
  keepNames: false,
  metafile: true,
  logLevel: "error",
  mainFields: ["module", "main"],
  // Its Node build reads LOG_TOKENS for every token, which is slow, and prints to stdout when that or LOG_STREAM is set.
  alias: { yaml: "./node_modules/yaml/browser/index.js" },
  // The code cache loads the bundle through vm.Script, where import() is not available.
  supported: { "dynamic-import": false },
  define: { "import.meta.url": "importMetaUrl" },
  banner: { js: '"use strict";const importMetaUrl=require("node:url").pathToFileURL(__filename).href;' },
};

const cli = (name, ...plugins) =>
  build({
    ...common,
    entryPoints: ["src/frontends/cli/main.ts"],
    outfile: `dist/lib/${name}.cjs`,
    plugins: [...plugins, withoutSubprograms, deferLibraries],
  });

const results = [
  await cli("main"),
  await build({
    ...common,
    // Node prints the line that an uncaught error came from.
    minify: false,
    entryPoints: ["src/frontends/library/index.ts"],
    outfile: "dist/lib/api.cjs",
    plugins: [deferLibraries],
  }),
  ...(await Promise.all(Object.entries(smallBundles).map(([name, commands]) => cli(name, only(commands))))),
  await build({ ...common, entryPoints: ["src/frontends/cli/launch.ts"], outfile: "dist/crew.cjs", banner: {} }),
];
results.push(
  ...(await Promise.all(
    [...chunks].map(([folder, names]) => {
      const entries = [...names].map((name) => `${JSON.stringify(name)}: () => require(${JSON.stringify(name)})`);
      const stdin = { contents: `module.exports = {${entries}}`, resolveDir: process.cwd() };
      return build({ ...common, mainFields: undefined, stdin, outfile: `dist/lib/vendor-${folder}.cjs` });
    }),
  )),
);
chmodSync("dist/crew.cjs", 0o755);

// esbuild escapes other characters everywhere but in regular expressions and comments. One of them is enough to make
// V8 hold the whole source at two bytes a character.
const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
for (const file of readdirSync("dist/lib").map((name) => `dist/lib/${name}`))
  writeFileSync(file, readFileSync(file, "utf8").replace(/[\u0080-\uffff]/g, escaped));

writeNotices("cli", results);
