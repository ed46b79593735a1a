import { lstatSync, realpathSync, rmSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import type { AgentCall } from "../../../model/agent-call.ts";
import { writeDescribed } from "../../../system/process/text-file.ts";
import type { ScriptedReply } from "./replies.ts";

/** Makes a reply's changes to files. Throws for a path that leads out of the workspace. */
export function editFiles(reply: ScriptedReply, call: AgentCall): void {
  for (const path of [reply.delete ?? []].flat()) {
    rmSync(inside(call.root, path, false), { recursive: true, force: true });
    call.log(`> delete ${path}\n`);
  }
  for (const verb of ["write", "append"] as const) {
    for (const [path, content] of Object.entries(reply[verb] ?? {})) {
      writeDescribed(inside(call.root, path, true), content, verb === "write" ? "w" : "a");
      call.log(`> ${verb} ${path}\n`);
      call.activity(`${verb} ${path}`);
    }
  }
}

function inside(root: string, path: string, followLink: boolean): string {
  const top = realpathSync(root);
  const file = resolve(top, path);
  let existing = followLink ? file : dirname(file);
  while (!lstatSync(existing, { throwIfNoEntry: false })) existing = dirname(existing);
  if ([file, realpathSync(existing)].some((each) => /^(\.\.|\.git)(\/|$)/.test(relative(top, each)))) {
    throw new Error(`the script's path "${path}" is outside the workspace; give a path from the repository's root`);
  }
  return file;
}
