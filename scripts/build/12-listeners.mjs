// Embeds the programs that run inside a project's test runners, which crew writes out as they are.
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

const ROOM = "src/jobs/results";
const paths = readdirSync(`${ROOM}/listeners`, { recursive: true }).filter((path) => /\.(cjs|py|sh)$/.test(path));
const texts = JSON.stringify(
  Object.fromEntries(paths.sort().map((path) => [path, readFileSync(`${ROOM}/listeners/${path}`, "utf8")])),
);
mkdirSync(`${ROOM}/generated`, { recursive: true });
writeFileSync(
  `${ROOM}/generated/listeners.ts`,
  `export const LISTENERS: Record<string, string> = ${texts};
export const DIGEST = "${createHash("sha256").update(texts).digest("hex")}";
`,
);
