// Keeps secrets out of commits.

import { MASK, type Secrets } from "../secrets/secrets.ts";
import { git } from "./command.ts";
import { blob } from "./commits.ts";
import type { Repository } from "./repository.ts";
import { filesHolding } from "./search.ts";
import { ABSENT, buildTree, type Difference, differences, PLAIN_INDEX, setEntries } from "./trees.ts";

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
  { telling }: Secrets,
  before: string,
  tree: string,
  exempt: (path: string) => boolean,
): Promise<{ tree: string; leaks: Leak[] }> {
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
  if (leaks.length === 0) return { tree, leaks };
  const clean = await buildTree(repo, async (scratch) => {
    await git(scratch, [...PLAIN_INDEX, "read-tree", tree]);
    await setEntries(scratch, masked);
  });
  return { tree: clean, leaks };
}
