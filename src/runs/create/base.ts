// The commit that a run starts from.

import { UserError } from "../../model/errors.ts";
import type { Manifest } from "../../model/run.ts";
import { listSome, plural } from "../../model/text.ts";
import type { Secrets } from "../../secrets/secrets.ts";
import { git } from "../../system/git/command.ts";
import { currentBranch, type Repository, requireGit, resolveRevision } from "../../system/git/repository.ts";
import { checkoutStatus, snapshotCheckout } from "../../system/git/user-checkout.ts";
import type { Site } from "../store/site.ts";

/** What `crew init` writes is of no use to a step, so nobody misses it. */
const OTHER_DEFINITIONS = /(^|(?<!\.github)\/)(workflows|teams)\/(\.schemas\/|[^/]+\.ya?ml$)/;

export interface BaseOptions {
  base?: string;
  includeDirty?: boolean;
  /** Asks a person whether uncommitted changes come along. Without it they are an error. */
  askAboutDirty?(paths: string[]): Promise<boolean>;
}

export async function chooseBase(
  { repo, env }: Site,
  definitionFiles: string[],
  options: BaseOptions & { secrets: Secrets; copy?: string[] },
  notices: string[],
): Promise<Omit<NonNullable<Manifest["git"]>, "branch">> {
  await requireGit(env);
  if (!repo) {
    throw new UserError(
      "this folder is not in a git repository",
      "run `git init` and commit your files, or give the workflow `workspace: { isolation: none }`",
    );
  }
  const [head, named, branch, { modified, untracked }] = await Promise.all([
    resolveRevision(repo, "HEAD"),
    options.base === undefined ? undefined : resolveRevision(repo, options.base),
    currentBranch(repo),
    checkoutStatus(repo),
  ]);
  const base = options.base === undefined ? head : named;
  if (!base && (options.base === undefined || options.base === "HEAD")) {
    throw new UserError(
      "this repository has no commit yet",
      'make one first: git add -A && git commit -m "First commit"',
    );
  }
  if (!base)
    throw new UserError(
      `--base "${options.base}" is not a commit here`,
      "name a branch, a tag or a commit; fetch it first if it is remote",
    );
  const onHead = base.commit === head?.commit;
  if (options.includeDirty && !onHead)
    throw new UserError("--include-dirty lays your changes over HEAD, so --base cannot name another commit");

  const definitions = new Set(definitionFiles);
  const dirty = modified.filter((path) => !definitions.has(path));
  let include = options.includeDirty ?? false;
  if (dirty.length > 0 && !include && options.base === undefined) {
    if (!options.askAboutDirty) {
      throw new UserError(
        `you have uncommitted changes: ${listSome(dirty)}`,
        "commit them, or add --include-dirty to bring them along, or --base HEAD to leave them out",
      );
    }
    include = await options.askAboutDirty(dirty);
  }
  const baseBranch = options.base === undefined || options.base === "HEAD" ? branch : options.base;
  const behind = baseBranch && (await behindUpstream(repo, baseBranch));
  if (behind) notices.push(behind);
  if (include) {
    const { withholder } = await import("./withheld.ts");
    const snapshot = await snapshotCheckout(repo, base, await withholder(repo, options.secrets, options.copy, notices));
    return snapshot.tree === base.tree
      ? { base, baseBranch, dirty: false }
      : { base: snapshot, baseBranch, dirty: true };
  }
  const leftOut = untracked.filter((path) => !definitions.has(path) && !OTHER_DEFINITIONS.test(path));
  if (leftOut.length > 0 && (options.base ?? "HEAD") === "HEAD")
    notices.push(
      `Untracked files are left out (--include-dirty brings them): ${options.secrets.mask(listSome(leftOut))}`,
    );
  return { base, baseBranch, dirty: false };
}

/** As of the user's last fetch: a start waits for no network. */
async function behindUpstream(repo: Repository, name: string): Promise<string | undefined> {
  const ref = `refs/heads/${name.replace(/^refs\/heads\//, "")}`;
  const format = "--format=%(refname) %(upstream:short) %(upstream:track,nobracket)";
  const [, found, upstream, count] =
    /^(\S+) (\S+) .*behind (\d+)/.exec(await git(repo, ["for-each-ref", format, ref])) ?? [];
  if (found !== ref) return undefined;
  return `${name} is ${plural(Number(count), "commit")} behind ${upstream}, and the run starts without that work. To have it: git pull first, or --base ${upstream}`;
}
