// Keeps secrets out of commits.

import { MASK, type Secrets } from "../../secrets/secrets.ts";
import { git } from "./command.ts";
import { blob, commitInSubmodule } from "./commits.ts";
import { deleteRefs } from "./refs.ts";
import type { Repository } from "./repository.ts";
import { filesHolding } from "./search.ts";
import { EDITS, movedSubmodule } from "./submodules.ts";
import { ABSENT, type Difference, differences, withEntries } from "./trees.ts";

export interface Leak {
  path: string;
  /** The variable whose value the file held. */
  name: string;
}

/**
 * The tree with a mask over each secret that a step wrote, so that not even the ref of a refused attempt holds one.
 * A value that the repository held before is a placeholder, or at any rate no secret from it.
 */
export async function withoutLeaks(
  repo: Repository,
  secrets: Pick<Secrets, "telling">,
  before: string,
  tree: string,
  exempt: (path: string) => boolean,
): Promise<{ tree: string; leaks: Leak[] }> {
  const { telling } = secrets;
  const leaks: Leak[] = [];
  if (telling.size === 0) return { tree, leaks };
  const changes = (await differences(repo, before, tree)).filter(
    ({ path, after }) => after.mode !== ABSENT && !exempt(path),
  );
  const texts = [...telling.keys()].sort((a, b) => b.length - a.length);
  const paths = changes.map(({ path }) => path);
  const suspects = new Set(await filesHolding(repo, tree, texts, paths));
  const isNew = new Map<string, boolean>();
  const masked: Difference[] = [];
  for (const change of changes.filter(({ path }) => suspects.has(path))) {
    // As latin1, one character a byte, so that all other bytes stay as they are.
    let content = (await blob(repo, change.after.id)).toString("latin1");
    let name: string | undefined;
    for (const text of texts) {
      const bytes = Buffer.from(text).toString("latin1");
      if (!content.includes(bytes)) continue;
      if (!isNew.has(text)) isNew.set(text, (await filesHolding(repo, before, [text])).length === 0);
      if (!isNew.get(text)) continue;
      name ??= telling.get(text);
      content = content.replaceAll(bytes, MASK);
    }
    if (name === undefined) continue;
    leaks.push({ path: change.path, name });
    const id = await git(repo, ["hash-object", "-w", "--stdin"], { stdin: Buffer.from(content, "latin1") });
    masked.push({ ...change, after: { ...change.after, id } });
  }
  for (const change of changes) {
    const inner = await movedSubmodule(repo, tree, change);
    if (!inner) continue;
    const { path, before, after } = change;
    const found = await withoutLeaks(inner, secrets, before.id, after.id, (each) => exempt(`${path}/${each}`));
    if (found.leaks.length === 0) continue;
    leaks.push(...found.leaks.map((leak) => ({ ...leak, path: `${path}/${leak.path}` })));
    masked.push({ ...change, after: { ...after, id: await commitInSubmodule(inner, found.tree, [before.id]) } });
    await deleteRefs(inner, [EDITS + after.id]);
  }
  return { tree: await withEntries(repo, tree, masked), leaks };
}
