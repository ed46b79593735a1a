// Services that run outside the sandbox. Given the checkout's path, they would work on the user's files, not the job's.
import { join } from "node:path";
import { runGit } from "../../system/git/command.ts";
import type { Repository } from "../../system/git/repository.ts";

const CONTAINERS = "docker|podman|testcontainers";
const SCRIPTS = [
  ["*.sh", "*.mk", "*[Mm]akefile", "*[Jj]ustfile", "*Taskfile.y*ml", "*Rakefile", "*tox.ini", "*noxfile.py"],
  ["*package.json", "*pyproject.toml", "*requirements*.txt", "*go.mod", "*Cargo.toml", "*Gemfile"],
  ["*pom.xml", "*.gradle", "*.gradle.kts", "*.csproj"],
].flat();

export function namesContainers(argv: string[]): boolean {
  return new RegExp(`\\b(${CONTAINERS})\\b`).test(argv.join(" "));
}

/** Whether the project's scripts or dependencies use containers. */
export async function usesContainers(repo: Repository): Promise<boolean> {
  const { code } = await runGit(repo, ["grep", "-qiwE", CONTAINERS, "--", ...SCRIPTS], { allow: [1, 128] });
  return code === 0;
}

/** Keeps build tools from handing their work to a daemon of the user's, or of another job. */
export function withOwnDaemons(env: Record<string, string>, installed: { gradle: boolean }): Record<string, string> {
  const own = { ...env };
  if (installed.gradle) own.GRADLE_OPTS = `${env.GRADLE_OPTS ?? ""} -Dorg.gradle.daemon=false`.trim();
  if (env.TMPDIR) own.SCCACHE_SERVER_UDS = join(env.TMPDIR, "sccache.sock");
  return own;
}
