import { join } from "node:path";
import { messageOf } from "../../model/errors.ts";
import { changesBetween } from "./commits.ts";
import { digest, digestFile, statOf } from "./files.ts";
import { type Repository, repositoryAt } from "./repository.ts";
import { checkoutStatus } from "./user-checkout.ts";

/** No path starts with a slash, so these keys are free. */
const HEAD = "/head";
const REST = "/rest";
const MAX_NAMED = 2000;
const MAX_READ_BYTES = 1 << 18;

/** HEAD and a digest of each uncommitted file. Past MAX_NAMED files, the rest share one digest. */
export async function fingerprintCheckout(repo: Repository): Promise<Record<string, string>> {
  const { head, modified, untracked } = await checkoutStatus(repo);
  const entries: [string, string][] = [];
  for (const path of [...modified, ...untracked]) entries.push([path, await digestOf(repo, path)]);
  const rest = entries.splice(MAX_NAMED);
  if (rest.length > 0) entries.push([REST, digest(JSON.stringify(rest))]);
  return Object.fromEntries([[HEAD, head], ...entries]);
}

/** The paths that changed since the fingerprint was taken, with "HEAD" when that moved and no file did. */
export async function changedSince(repo: Repository, fingerprint: Record<string, string>): Promise<string[]> {
  const before = new Map(Object.entries(fingerprint));
  const now = new Map(Object.entries(await fingerprintCheckout(repo)));
  const changed = new Set([...before.keys(), ...now.keys()].filter((path) => before.get(path) !== now.get(path)));
  if (changed.delete(REST)) changed.add("(other uncommitted files)");
  if (changed.delete(HEAD)) {
    // Either side may be gone by now, or a branch with no commit.
    const moved = await changesBetween(repo, before.get(HEAD) ?? "", now.get(HEAD) ?? "").catch(() => []);
    for (const { path } of moved) changed.add(path);
    if (changed.size === 0) changed.add("HEAD");
  }
  return [...changed].sort();
}

async function digestOf(repo: Repository, path: string): Promise<string> {
  const file = join(repo.root, path);
  const stat = statOf(file);
  const inner = stat?.isDirectory() && repositoryAt(file, repo.env);
  if (inner) return digest(JSON.stringify(await fingerprintCheckout(inner).catch(messageOf)));
  const outline = digest(`${stat?.mode} ${stat?.size} ${stat?.mtimeMs} ${stat?.ctimeMs}`);
  try {
    return stat && stat.size > MAX_READ_BYTES ? outline : digestFile(file);
  } catch {
    return outline;
  }
}
