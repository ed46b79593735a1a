import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { callAgent } from "../../../src/jobs/agents/call.ts";
import { scratch } from "../../support/project.ts";

/** Calls an agent in a test project's folder, as the engine would in a workspace. */
export async function call(project, agent, more = {}) {
  const seen = { log: "", activity: [] };
  const folder = more.scratch ?? join(scratch(), "scratch");
  mkdirSync(folder, { recursive: true });
  const outcome = await callAgent({
    agent: { args: [], env: {}, ...agent },
    access: "write",
    shell: false,
    instructions: "",
    prompt: "Do the work.",
    tasks: [task("work")],
    root: project.dir,
    cwd: project.dir,
    inherited: project.env,
    env: {},
    scratch: folder,
    timeout: 100_000,
    idleTimeout: 100_000,
    signal: new AbortController().signal,
    log(chunk) {
      seen.log += chunk;
    },
    activity: (line) => seen.activity.push(line),
    spent() {},
    ...more,
  });
  return { ...outcome, ...seen };
}

export function task(id, more = {}) {
  return { id, prompt: `Do ${id}.`, writes: ["**"], turn: 1, ...more };
}
