import { existsSync } from "node:fs";
import { join } from "node:path";
import { fields, git } from "../git/command.ts";
import { digest } from "../git/files.ts";
import { type Repository, repositoryAt, resolveRevision } from "../git/repository.ts";
import type { Revision } from "../model/revision.ts";
import { Checkout, type Link } from "./checkout.ts";
import { SetupError } from "./setup-error.ts";

/** The checkout of a submodule, fed from the user's copy of it. Undefined where they have none. */
export async function innerCheckout(outer: Checkout, link: Link): Promise<Checkout | undefined> {
  const source = repositoryAt(join(outer.source.root, link.path), outer.source.env) ?? (await stored(outer, link.path));
  link.inner = source && (link.inner ?? { links: [] });
  if (!source || !link.inner) return undefined;
  return new Checkout(source, join(outer.dir, link.path), `${outer.index}-${digest(link.path)}`, link.inner);
}

/** A submodule that is not checked out where the user stands may still be in their git folder. */
async function stored(outer: Checkout, path: string): Promise<Repository | undefined> {
  const name = (await declaredSubmodules(outer)).get(path);
  if (!name || name.split("/").includes("..")) return undefined;
  const gitDir = join(outer.source.gitDir, "modules", name);
  if (!existsSync(join(gitDir, "HEAD"))) return undefined;
  // Its own setting may name a checkout that no longer exists.
  return { root: gitDir, gitDir, env: { ...outer.source.env, GIT_DIR: gitDir, GIT_WORK_TREE: gitDir } };
}

/** Names by path, from the checkout's .gitmodules. */
export async function declaredSubmodules({ source, dir }: Checkout): Promise<Map<string, string>> {
  const file = join(dir, ".gitmodules");
  if (!existsSync(file)) return new Map();
  const text = await git(source, ["config", "-z", "--file", file, "--list"], { allow: [128] });
  const found = fields(text).map((field) => /^submodule\.(.+)\.path\n(.*)$/s.exec(field));
  return new Map(found.flatMap((match) => (match?.[1] && match[2] ? [[match[2], match[1]]] : [])));
}

export async function revisionOfLink(inner: Checkout, link: Link): Promise<Revision> {
  const revision = await resolveRevision(inner.source, link.commit);
  if (revision) return revision;
  throw new SetupError(
    `your copy of the submodule ${link.path} lacks commit ${link.commit.slice(0, 12)}; run git fetch in it`,
  );
}

export interface Part {
  checkout: Checkout;
  /** Where it lies in the workspace: empty, or ending in a slash. */
  prefix: string;
  commit: string;
}

/** A checkout and all the submodules below it that have files. */
export async function partsOf(checkout: Checkout, commit: string, prefix = ""): Promise<Part[]> {
  const parts = [{ checkout, prefix, commit }];
  for (const link of checkout.state.links) {
    const inner = link.inner && (await innerCheckout(checkout, link));
    if (inner) parts.push(...(await partsOf(inner, link.commit, `${prefix}${link.path}/`)));
  }
  return parts;
}
