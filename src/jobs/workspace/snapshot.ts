import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { UserError } from "../../model/errors.ts";
import { git } from "../../system/git/command.ts";
import { commitTree } from "../../system/git/commits.ts";
import { inside, remove, statOf } from "../../system/git/files.ts";
import { type Repository, repositoryAt, resolveRevision } from "../../system/git/repository.ts";
import { EDITS, keepInSubmodule, submoduleNames } from "../../system/git/submodules.ts";
import { ABSENT, type Difference, type Entry, GITLINK, setEntries } from "../../system/git/trees.ts";
import { type Checkout, type Link, type RawPath, raw, readable } from "./checkout.ts";
import { exactPattern } from "./clone.ts";
import { withoutDroppings } from "./droppings.ts";
import { respelt, twins } from "./respelt.ts";
import type { Files, Screen } from "./screen.ts";
import { gitmodulesOf, innerCheckout, revisionOfLink } from "./submodules.ts";

/** A larger file that has been written is left to git to compare. */
const MAX_COMPARED_BYTES = 8 * 2 ** 20;

/** Separates a step's changes from what crew and set-up put in the workspace. Paths are relative to the workspace. */
interface Attribution {
  /** When the step began, by the file system's clock. */
  since: number;
  /** The tree that it began from. */
  base: string;
  /** Folders that need not even be walked. */
  folders: string[];
  /** Whether an untracked file is none of the step's doing. */
  hidden(path: string): boolean;
  /** Files that count even if they are ignored, or set-up made them first. */
  named: string[];
  /** The step's own, which may ask for a dropping by name. */
  writes: string[];
  screen: Screen;
  /** For a tracked file that set-up changed, its entry with only the step's edits. */
  withoutSetup(
    checkout: Checkout,
    path: string,
    clean: (content: Buffer) => Promise<Buffer>,
  ): Promise<Entry | undefined>;
  note(text: string): void;
}

/** The tree of the files as they are now, with its objects in the user's repository. Secrets are masked on the way. */
export async function snapshot(checkout: Checkout, by: Attribution, prefix = ""): Promise<string> {
  if (!statOf(checkout.dir)?.isDirectory() || !statOf(checkout.index)) {
    throw new UserError(`the workspace ${checkout.dir} was deleted while it was in use`, undefined, 1);
  }
  const entries: { path: string; after: Entry }[] = [];
  for (const link of checkout.state.links) {
    const id = await commitOfLink(checkout, link, by, prefix);
    if (id) entries.push({ path: link.path, after: { mode: GITLINK, id } });
    else await checkout.unstage([raw(link.path)]);
  }

  // Once the old spelling is out of the index, the new one is found like any other file.
  await checkout.unstage((await respelt(checkout)).flatMap(({ entries }) => entries));
  const { modified, added } = await scan(checkout, by, prefix);
  added.push(...(await namedAndUnseen(checkout, by, prefix, [...added, ...modified.map(({ path }) => path)])));
  const files = filesOf(checkout, by, prefix);
  const deleted: RawPath[] = [];
  const doubled = modified.length > 0 ? await twins(checkout) : undefined;
  const renormalises = [...added, ...modified.map(({ path }) => path)].some(
    (path) => basename(path) === ".gitattributes",
  );
  for (const change of modified) {
    const path = readable(change.path);
    const after = await by.withoutSetup(checkout, prefix + path, (content) =>
      by.screen.clean(files, change.path, content),
    );
    const stat = statOf(checkout.file(change.path));
    if (after) {
      if (after.id !== change.before.id || after.mode !== change.before.mode) entries.push({ path, after });
    } else if (change.after.mode === ABSENT || !(stat?.isFile() || stat?.isSymbolicLink())) deleted.push(change.path);
    else if (!onlyLooksChanged(checkout, change, by.since, { doubled, renormalises })) added.push(change.path);
  }
  await checkout.unstage(deleted);
  await checkout.stage(await by.screen.scrub(files, added));
  if (entries.length > 0) checkout.state.tree = undefined;
  await setEntries(checkout.place, entries);
  return checkout.tree();
}

function filesOf({ source, dir, state }: Checkout, by: Attribution, prefix: string): Files {
  return { source, dir, base: prefix ? (state.base as string) : by.base, prefix };
}

async function namedAndUnseen(
  checkout: Checkout,
  by: Attribution,
  prefix: string,
  seen: RawPath[],
): Promise<RawPath[]> {
  const unseen = by.named
    .flatMap((path) => (path.startsWith(prefix) ? [path.slice(prefix.length)] : []))
    .filter((path) => !seen.includes(raw(path)));
  if (unseen.length === 0) return [];
  // git knows which are tracked, lie in a submodule, or are spelt differently on disk.
  const others = await checkout.others(["--", ...unseen.map((path) => `:(literal)${path}`)]);
  return others.filter((path) => unseen.includes(readable(path)));
}

/** Finds what changed. A repository that a step made or cloned counts as its files, unless it is a new submodule. */
async function scan(
  checkout: Checkout,
  by: Attribution,
  prefix: string,
): Promise<{ modified: Difference[]; added: RawPath[] }> {
  const skipped = by.folders.filter((folder) => folder.startsWith(prefix)).slice(0, 200);
  const flags = skipped.map((folder) => `--exclude=${exactPattern(folder.slice(prefix.length))}`);
  for (;;) {
    const [modified, others] = await Promise.all([
      checkout.modified(),
      checkout.others(["--exclude-standard", ...flags]),
    ]);
    const shown = others.map((path) => path.replace(/\/$/, "")).filter((path) => !by.hidden(prefix + readable(path)));
    const added = await withoutDroppings(checkout, shown, by.writes);
    const replaced = modified.filter(({ after }) => after.mode === ABSENT || after.mode === GITLINK);
    const candidates = [...added, ...replaced.map(({ path }) => path)].filter(
      (path) => statOf(checkout.file(path))?.isDirectory() && inside(checkout.dir, readable(path)),
    );
    const declared = candidates.length > 0 ? await submoduleNames(checkout.source, gitmodulesOf(checkout)) : new Map();
    const nested: RawPath[] = [];
    for (const path of candidates.filter((folder) => statOf(checkout.file(`${folder}/.git`)))) {
      const own = declared.has(readable(path)) && repositoryAt(join(checkout.dir, readable(path)), checkout.source.env);
      if (!own || !(await holdsNoWork(own))) nested.push(path);
    }
    if (nested.length === 0) return { modified, added };
    for (const path of nested) remove(checkout.file(`${path}/.git`));
  }
}

/**
 * git is misled by a twin in another case, by the file's attributes or by its date. Such a file is not staged, so the next
 * reset knows that it was touched. With `renormalises`, the step has changed the attributes, and may mean them to apply.
 */
export function onlyLooksChanged(
  checkout: Checkout,
  change: Difference,
  since: number,
  { doubled, renormalises }: { doubled?: Set<RawPath>; renormalises?: boolean } = {},
): boolean {
  const stat = statOf(checkout.file(change.path));
  if (!stat?.isFile()) return false;
  if (stat.ctimeMs <= since) return doubled?.has(change.path) || isVerbatim(checkout, change);
  return !renormalises && stat.size <= MAX_COMPARED_BYTES && isVerbatim(checkout, change);
}

/** A file committed against its own attributes (CRLF under `text`, say) looks changed to git, though its bytes are the same. */
function isVerbatim(checkout: Checkout, { path, before, after }: Difference): boolean {
  if (before.mode !== after.mode) return false;
  const content = readFileSync(checkout.file(path));
  const hash = createHash(before.id.length === 40 ? "sha1" : "sha256");
  return hash.update(`blob ${content.length}\0`).update(content).digest("hex") === before.id;
}

/** The commit that a submodule now stands for, or undefined when it is gone or has become ordinary files. */
async function commitOfLink(outer: Checkout, link: Link, by: Attribution, prefix: string): Promise<string | undefined> {
  const dir = inside(outer.dir, link.path);
  if (!dir || !statOf(dir)?.isDirectory()) return undefined;
  if (readdirSync(dir).length === 0) return link.commit;
  const own = repositoryAt(dir, outer.source.env);
  const head = own && (await resolveRevision(own, "HEAD").catch(() => undefined));
  const inner = link.inner && (await innerCheckout(outer, link));
  if (!inner) {
    // With no copy of the user's to commit to, edits are kept as ordinary files, where the scope check sees them.
    if (head && (await holdsNoWork(own, link.commit))) return head.commit;
    remove(join(dir, ".git"));
    return undefined;
  }

  const leased = await revisionOfLink(inner, link);
  const tree = await snapshot(inner, by, `${prefix}${link.path}/`);
  if (head && head.commit !== leased.commit && head.tree === tree) {
    const known = await resolveRevision(inner.source, head.commit);
    if (known) return head.commit;
    // A secret that its commits held on the way leaves only their outcome to keep.
    const range = ["HEAD", "--not", leased.commit];
    if (!(await by.screen.inHistory(filesOf(inner, by, `${prefix}${link.path}/`), own, range))) {
      const fetch = ["fetch", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", dir, "HEAD"];
      await git(inner.source, ["-c", "protocol.file.allow=always", ...fetch]);
      return keep(inner, prefix + link.path, head.commit, by);
    }
  }
  if (tree === leased.tree) return leased.commit;
  const { commit } = await commitTree(inner.source, tree, [leased.commit], "Edits of a crew step");
  return keep(inner, prefix + link.path, commit, by);
}

/** Whether all in a repository that exists only in the workspace could be fetched again. */
async function holdsNoWork(own: Repository, ...published: string[]): Promise<boolean> {
  const unpushed = ["rev-list", "-1", "--ignore-missing", "HEAD", "--not", "--remotes", ...published, "--"];
  const answers = [git(own, ["status", "--porcelain", "-unormal"]), git(own, unpushed)];
  const [status, commits] = await Promise.all(answers).catch(() => []);
  return status === "" && commits === "" && (await resolveRevision(own, "HEAD")) !== undefined;
}

function keep(inner: Checkout, path: string, commit: string, by: Attribution): Promise<string> {
  by.note(
    `Edits in the submodule ${path} are kept in your copy of it, under ${EDITS}. Push the commit that lands too.`,
  );
  return keepInSubmodule(inner.source, commit);
}
