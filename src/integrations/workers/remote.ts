// The git remote through which commits travel. There each commit has a ref named after it, so no push can replace
// what another side has pushed.

import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, UserError } from "../../model/errors.ts";
import { findSecrets } from "../../secrets/secrets.ts";
import { git } from "../../system/git/command.ts";
import { setting } from "../../system/git/config.ts";
import { addressOf, NARROW_FETCH, NARROW_PUSH, NO_PROMPTS, usesLfs } from "../../system/git/remote.ts";
import type { Repository } from "../../system/git/repository.ts";
import { withTimeout } from "../../system/process/countdown.ts";

const TRANSFER_MS = 10 * 60_000;
const RETRY_AFTER_MS = [200, 1000, 3000];
const PUSH = [...NARROW_PUSH, "--no-verify", "--no-signed"];

export class Remote {
  readonly #stop = new AbortController();

  static async open(repo: Repository | undefined, name = "origin"): Promise<Remote> {
    if (!repo) throw new UserError("this folder is not in a git repository", "go to a clone of the project");
    const url = await git(repo, ["remote", "get-url", "--", name], { allow: [2] });
    if (!url) {
      throw new UserError(
        `this repository has no remote "${name}", through which commits would reach the other machines`,
        "add one that all of them can push to (git remote add origin URL), or name another with --remote",
      );
    }
    return new Remote(repo, name, url, (await setting(repo, "crew.repository")) ?? repositoryOf(url, repo.root));
  }

  private constructor(
    readonly repo: Repository,
    readonly name: string,
    private readonly url: string,
    /** The same in every clone of the remote. */
    readonly repository: string,
  ) {}

  async check(): Promise<void> {
    await this.#transfer("read", ["ls-remote", "--", this.name, "HEAD"]);
  }

  async push(run: string, commits: string[]): Promise<void> {
    await this.#moveLargeFiles("push", commits);
    await this.#transfer("push to", [...PUSH, "--", this.name, ...commits.map((id) => `${id}:${refOf(run, id)}`)]);
  }

  /** `keepAs` names a local ref for a commit. */
  async fetch(run: string, commits: string[], keepAs?: () => string): Promise<void> {
    const specs = commits.map((commit) => `+${refOf(run, commit)}:${keepAs?.() ?? ""}`);
    await this.#transfer("fetch from", [...NARROW_FETCH, "--", this.name, ...specs]);
    await this.#moveLargeFiles("fetch", commits);
  }

  async remove(run: string, commits: string[]): Promise<void> {
    await this.#transfer("clean", [...PUSH, "--", this.name, ...commits.map((id) => `:${refOf(run, id)}`)]);
  }

  /** No clone has refs of these names, so pruning removes every one. */
  async removeAll(run: string): Promise<void> {
    await this.#transfer("clean", [...PUSH, "--prune", "--", this.name, `${refOf(run, "*")}:${refOf(run, "*")}`]);
  }

  /** Stops the transfers under way, and all later ones. */
  stop(): void {
    this.#stop.abort();
  }

  async #moveLargeFiles(way: "push" | "fetch", commits: string[]): Promise<void> {
    if (await usesLfs(this.repo, commits))
      await this.#transfer(`${way} LFS files with`, ["lfs", way, "--", this.name, ...commits]);
  }

  async #transfer(what: string, args: string[], waits = RETRY_AFTER_MS): Promise<void> {
    const { signal } = this.#stop;
    let timeout: AbortSignal | undefined;
    try {
      await withTimeout(TRANSFER_MS, (late) => {
        timeout = late;
        return git(this.repo, args, { env: NO_PROMPTS, signal: AbortSignal.any([signal, late]) });
      });
    } catch (error) {
      const [wait, ...later] = waits;
      if (wait !== undefined && !signal.aborted && !timeout?.aborted)
        return sleep(wait).then(() => this.#transfer(what, args, later));
      const reason = findSecrets({ ...this.repo.env, REMOTE: this.url }, []).mask(messageOf(error));
      throw new UserError(
        `could not ${what} the remote "${this.name}": ${reason}`,
        "the run and every worker must be able to push and fetch refs/crew-queue/* there without a prompt",
      );
    }
  }
}

function refOf(run: string, commit: string): string {
  return `refs/crew-queue/${run}/${commit}`;
}

function repositoryOf(url: string, root: string): string {
  const address = addressOf(url);
  if (address) return `${address.host}/${address.path}`.toLowerCase();
  const folder = resolve(root, url.replace(/^file:\/\//, ""));
  return existsSync(folder) ? realpathSync(folder) : folder;
}
