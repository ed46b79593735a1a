import { join } from "node:path";
import { withoutGitLocation } from "../../system/git/command.ts";
import { findRepository, type Repository } from "../../system/git/repository.ts";
import { crewHome } from "../../system/process/paths.ts";

/** Where crew was called. */
export interface Site {
  cwd: string;
  /** What children inherit. */
  env: Record<string, string>;
  repo: Repository | undefined;
  /** The folder of run records. */
  store: string;
  home: string;
}

export function openSite(cwd: string = process.cwd(), env: NodeJS.ProcessEnv = process.env): Site {
  const repo = findRepository(cwd, env);
  const store = repo ? join(repo.gitDir, "crew") : join(cwd, ".crew");
  return { cwd, env: withoutGitLocation(env), repo, store, home: crewHome(env) };
}
