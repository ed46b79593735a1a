import type { Repository } from "../../system/git/repository.ts";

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
