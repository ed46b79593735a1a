import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { AgentCall } from "../../model/agent-call.ts";
import { readIfThere } from "./environment.ts";

/** The folders in which a CLI looks for the repository's settings: from the workspace's top down to `cwd`. */
export function foldersDown({ root, cwd }: Pick<AgentCall, "root" | "cwd">): string[] {
  return cwd.length > root.length ? [...foldersDown({ root, cwd: dirname(cwd) }), cwd] : [root];
}

/** The repository's instructions for agents: in each of those folders, the first of `names` that is there. */
export function guides(call: AgentCall, names: string[]): string {
  const files = foldersDown(call).map((folder) => names.map((name) => join(folder, name)).find(existsSync));
  return files.map(readIfThere).join("\n\n").trim();
}
