// Replaces source files with text that no language accepts, to learn whether any check reads them.
import { groupBy } from "../../model/group-by.ts";
import { GitError, git, terminated } from "../../system/git/command.ts";
import { commitInSubmodule } from "../../system/git/commits.ts";
import type { Repository } from "../../system/git/repository.ts";
import { movedSubmodule } from "../../system/git/submodules.ts";
import { ABSENT, type Difference, differences, type Entry, GITLINK, withEntries } from "../../system/git/trees.ts";

const SYMLINK = "120000";

/**
 * No parser takes the first character, so nothing is ever run. The other lines are for the languages in which plain
 * text is output: PHP, and the components of Vue, Svelte and Astro.
 */
const NONSENSE = `)]} crew garbled this file to learn whether any check reads it;
<?php )]} ?>
<script>)]}</script>
<template>{{ )] }}</template>
`;
/** A shell goes on after a syntax error in a file that it sources. */
const FOR_SHELLS = `exit 1\n${NONSENSE}`;
const MAY_BE_SHELL = /\.(?:ba|z|k|fi)?sh$|(?:^|\/)[^./]+$/i;
/** Its folder is missing too, so nothing can be written through it. */
const NOWHERE = "crew-garbled-this-link/nowhere";

/** The tree of `to` with `paths` garbled, all of which differ from `from`. They keep their modes. */
export async function garbledTree(repo: Repository, from: string, to: string, paths: string[]): Promise<string> {
  const wanted = new Set(paths);
  const changes = (await differences(repo, from, to)).filter(({ after }) => after.mode !== ABSENT);
  const entries = await garbledFiles(
    repo,
    changes.filter(({ path, after }) => wanted.has(path) && after.mode !== GITLINK),
  );
  for (const change of changes.filter(({ after }) => after.mode === GITLINK)) {
    const { path, before, after } = change;
    const below = paths.flatMap((each) => (each.startsWith(`${path}/`) ? each.slice(path.length + 1) : []));
    const inner = below.length > 0 && (await movedSubmodule(repo, to, change));
    if (!inner) continue;
    const tree = await garbledTree(inner, before.id, after.id, below);
    entries.push({ path, after: { mode: GITLINK, id: await commitInSubmodule(inner, tree, [after.id]) } });
  }
  return withEntries(repo, to, entries);
}

/** Files with the same text and filter share one blob, so thousands cost no more processes than a few. */
async function garbledFiles(repo: Repository, files: Difference[]): Promise<{ path: string; after: Entry }[]> {
  const filters = await filtersOf(repo, files);
  const planned = files.map(({ path, after: { mode } }) =>
    mode === SYMLINK
      ? { path, mode, text: NOWHERE }
      : { path, mode, text: MAY_BE_SHELL.test(path) ? FOR_SHELLS : NONSENSE, filter: filters.get(path) },
  );
  const entries: { path: string; after: Entry }[] = [];
  for (const alike of groupBy(planned, ({ text, filter = "" }) => `${filter} ${text}`).values()) {
    let id: string | undefined;
    for (const { path, mode, text, filter } of alike) {
      id ??= await store(repo, text, filter && path);
      entries.push({ path, after: { mode, id } });
    }
  }
  return entries;
}

/** The names of filters such as LFS or git-crypt, by path. */
async function filtersOf(repo: Repository, files: Difference[]): Promise<Map<string, string>> {
  const stdin = terminated(files.map(({ path }) => path));
  const answers = (await git(repo, ["check-attr", "-z", "--stdin", "filter"], { stdin })).matchAll(
    /([^\0]+)\0filter\0([^\0]*)\0/gy,
  );
  return new Map([...answers].flatMap(([, path = "", name = ""]) => (name === "unspecified" ? [] : [[path, name]])));
}

/** A checkout undoes the filter of `filteredAs`, so the text has to go through it, unless the filter refuses nonsense. */
async function store(repo: Repository, text: string, filteredAs?: string): Promise<string> {
  const args = ["-c", "core.safecrlf=false", "hash-object", "-w", "--stdin"];
  try {
    return await git(repo, [...args, filteredAs ? `--path=${filteredAs}` : "--no-filters"], { stdin: text });
  } catch (error) {
    if (!filteredAs || !(error instanceof GitError)) throw error;
    return store(repo, text);
  }
}
