// The sandboxes of one machine and repository, and what is found out once for all of them.
import type { Repository } from "../../system/git/repository.ts";
import { which } from "../../system/process/which.ts";
import { toolchainsOf } from "./borrowed.ts";
import { factsOf, makeCaches } from "./facts.ts";
import { usesContainers } from "./outsiders.ts";
import { type Broken, probeSandbox } from "./probe.ts";
import { type Host, JobSandbox } from "./sandbox.ts";

export async function openHost(
  repo: Repository,
  crewHome: string,
  env: Record<string, string>,
): Promise<Host | Broken> {
  const [probe, toolchains] = await Promise.all([probeSandbox(env, crewHome), toolchainsOf(repo, env)]);
  if ("why" in probe) return probe;
  const facts = factsOf(env, crewHome, probe.overlays);
  await makeCaches(repo, facts.places);
  const engine = facts.engines.length > 0 || Boolean(env.DOCKER_HOST);
  const has = (...names: string[]): boolean => names.some((name) => which(name, env, "/"));
  const host: Host = {
    program: probe.program,
    repo,
    facts,
    toolchains,
    engine,
    containers: engine && (await usesContainers(repo)),
    installed: { gradle: has("java") || Boolean(env.JAVA_HOME), bazel: has("bazel", "bazelisk") },
    write: (env.CREW_SANDBOX_WRITE ?? "").split(":").filter(Boolean),
    sandbox: (settings, brief) => new JobSandbox(host, settings, brief),
  };
  return host;
}
