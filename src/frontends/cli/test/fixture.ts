// The repository and the environment in which one case runs.

import { cpSync, mkdirSync, rmSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import type { JsonObject } from "../../../model/json.ts";
import { AGENT_CLIS } from "../../../model/team.ts";
import { openSite, type Site } from "../../../service/site.ts";
import { withoutSecrets } from "../../../service/trial.ts";
import { git } from "../../../system/git/command.ts";
import { writeDescribed } from "../../../system/process/text-file.ts";
import { commitAll, scratchEnv, startRepository } from "../scratch.ts";
import type { TestCase } from "./read.ts";

const NO_AGENT = '#!/bin/sh\necho "crew test runs no real agent, and so not ${0##*/}." >&2\nexit 127\n';

export async function buildFixture(test: TestCase, folder: string): Promise<Site> {
  const [root, bin] = [join(folder, "repo"), join(folder, "bin")];
  // The script replaces agent steps. These stop a command or a hook that calls an agent CLI itself.
  writeFiles(bin, Object.fromEntries(AGENT_CLIS.map((name) => [name, NO_AGENT])));
  const inherited = withoutSecrets(scratchEnv(folder, process.env), test.workflow);
  const env = { ...inherited, ...test.env, PATH: [bin, test.env.PATH ?? inherited.PATH].join(delimiter) };

  mkdirSync(root);
  if (test.folder) {
    const filter = (path: string): boolean => ![".git", "node_modules"].includes(basename(path));
    cpSync(test.folder, root, { recursive: true, dereference: true, filter });
  }
  writeFiles(root, test.files);
  await startRepository(root, env);
  if (test.commits.length > 0) await git({ root, env }, ["switch", "--quiet", "--create", "topic"]);
  for (const [index, files] of test.commits.entries()) {
    writeFiles(root, files);
    await commitAll(root, env, `Change ${index + 1}`);
  }
  return openSite(root, env);
}

function writeFiles(root: string, files: JsonObject): void {
  for (const [path, content] of Object.entries(files)) {
    const file = join(root, path);
    rmSync(file, { recursive: true, force: true });
    if (content !== null) writeDescribed(file, content);
  }
}
