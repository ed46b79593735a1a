// A fresh clone has no build tools, and npm leaves them out of a global install from git.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";

if (!existsSync("node_modules/esbuild")) {
  execFileSync(
    "npm",
    ["ci", "--include=dev", "--ignore-scripts", "--global=false", "--prefix", ".", "--dry-run=false"],
    {
      stdio: ["ignore", 2, 2],
    },
  );
}
