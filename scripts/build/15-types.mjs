// The library's declarations. Not awaited, so that tsc works beside the later stages.
import { execFile } from "node:child_process";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const ALL = "dist/all-types";
const TSC = ["node_modules/typescript/bin/tsc", "-p", "scripts/tsconfig.types.json", "--outDir", ALL];

execFile(process.execPath, TSC, (error, output) => {
  if (error) throw new Error(`tsc could not write the library's types:\n${output || error.message}`);
  // Only what the entry reaches is shipped, and none of that may need another package or the engine.
  const files = new Set(["frontends/library/index.d.ts"]);
  for (const file of files) {
    const text = readFileSync(join(ALL, "src", file), "utf8");
    for (const [, path] of text.matchAll(/(?:from |import\()"([^"]+)"/g)) {
      if (path.includes("/core/"))
        throw new Error(`the library's types need ${path}: mark its users in ${file} @internal`);
      if (path.startsWith(".")) files.add(join(dirname(file), path.replace(/\.ts$/, ".d.ts")));
      else if (!path.startsWith("node:")) throw new Error(`the library's types need ${path}, through ${file}`);
    }
    cpSync(join(ALL, "src", file), join("dist/types", file));
  }
  // They describe a CommonJS bundle, which `import` and `require` then share.
  writeFileSync("dist/types/package.json", '{ "type": "commonjs" }\n');
  rmSync(ALL, { recursive: true });
});
