// Runs the stages in scripts/build/ in the order of their names.
import { readdirSync, rmSync } from "node:fs";

rmSync("dist", { recursive: true, force: true });
for (const stage of readdirSync("scripts/build").sort()) await import(`./build/${stage}`);
