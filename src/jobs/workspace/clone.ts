import { existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { formatConfig, identity, type Setting, setting, settingsOf } from "../../system/git/config.ts";
import { copyIndex, ensureFolder, remove, statOf } from "../../system/git/files.ts";
import { forEachRef } from "../../system/git/refs.ts";
import type { Repository } from "../../system/git/repository.ts";
import { DROPPINGS } from "./droppings.ts";
import type { Part } from "./submodules.ts";

/**
 * Makes a checkout's `.git` a new clone that borrows the user's objects. Such a clone is a handful of files, so each
 * is compared and all else removed, which is surer and quicker than asking git to undo what the last tenant did.
 * `lender` leads to the user's git folder.
 */
export async function writeClone(
  { checkout, commit, prefix }: Part,
  unlisted: string[],
  lender: string,
): Promise<void> {
  const gitDir = join(checkout.dir, ".git");
  const files = { ...(await templateOf(checkout.source, commit)) };
  const own = unlisted.filter((path) => path.startsWith(prefix) && !path.includes("\n"));
  files["info/exclude"] = [
    ...DROPPINGS,
    files["info/exclude"] ?? "",
    ...own.map((path) => exactPattern(path.slice(prefix.length))),
    "",
  ].join("\n");
  files.config += formatConfig([{ key: "core.hooksPath", value: join(gitDir, "hooks") }]);
  files["objects/info/alternates"] = `${join(lender, "objects")}\n`;
  files.HEAD = `${commit}\n`;

  const expected = new Set([...FOLDERS, ...Object.keys(files)]);
  for (const folder of FOLDERS) {
    const path = join(gitDir, folder);
    if (!ensureFolder(path)) continue;
    for (const name of readdirSync(path)) if (!expected.has(join(folder, name))) remove(join(path, name));
  }
  for (const [name, content] of Object.entries(files)) {
    const file = join(gitDir, name);
    const stat = statOf(file);
    if (stat?.isFile() && stat.nlink === 1 && readFileSync(file, "utf8") === content) continue;
    remove(file);
    writeFileSync(file, content);
  }
  // That filter looks for its keys in the git folder.
  if (existsSync(join(lender, "git-crypt"))) symlinkSync(join(lender, "git-crypt"), join(gitDir, "git-crypt"));
  copyIndex(checkout.index, join(gitDir, "index"));
}

const FOLDERS = [".", "objects", "objects/info", "refs", "info", "hooks"];

/** The gitignore pattern that matches just this path. */
export function exactPattern(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, "\\$&")}`;
}

const templates = new WeakMap<Repository, Promise<Record<string, string>>>();

function templateOf(repo: Repository, sample: string): Promise<Record<string, string>> {
  const template = templates.get(repo) ?? readTemplate(repo, sample);
  templates.set(repo, template);
  return template;
}

async function readTemplate(repo: Repository, sample: string): Promise<Record<string, string>> {
  const [refs, settings] = await Promise.all([
    forEachRef(repo, ["refs/heads", "refs/remotes", "refs/tags"]),
    cloneSettings(repo, sample),
  ]);
  const shown = [...refs].filter(([ref]) => !ref.startsWith("refs/heads/crew/"));
  const files: Record<string, string> = {
    config: formatConfig(settings),
    "packed-refs": shown.map(([ref, id]) => `${id} ${ref}\n`).join(""),
  };
  for (const name of ["shallow", "info/exclude", "info/attributes"]) {
    if (existsSync(join(repo.gitDir, name))) files[name] = readFileSync(join(repo.gitDir, name), "utf8");
  }
  return files;
}

/** The user's settings that decide how files are read, and how a partial clone finds what it lacks. */
const CARRIED =
  /^(filter\.|core\.(autocrlf|eol|ignorecase|precomposeunicode|excludesfile|attributesfile)$|remote\.origin\.(promisor|partialclonefilter)$)/;

async function cloneSettings(repo: Repository, sample: string): Promise<Setting[]> {
  const { name, email } = await identity(repo, "author");
  const url = await setting(repo, "remote.origin.url");
  const own = {
    "core.repositoryformatversion": "1",
    "core.bare": "false",
    "core.fsmonitor": "false",
    // The log of HEAD leads to commits that a step leaves on no branch.
    "core.logallrefupdates": "true",
    "extensions.objectformat": sample.length === 40 ? undefined : "sha256",
    "gc.auto": "0",
    "maintenance.auto": "false",
    "commit.gpgsign": "false",
    "tag.gpgsign": "false",
    "user.name": name,
    "user.email": email,
    "remote.origin.url": url && portable(url, repo),
    "remote.origin.pushurl": url && "/dev/null/pushing-is-disabled-in-crew-workspaces",
    "remote.origin.fetch": url && "+refs/heads/*:refs/remotes/origin/*",
  };
  return [
    ...(await settingsOf(repo)).filter(({ key }) => CARRIED.test(key)),
    ...Object.entries(own).flatMap(([key, value]) => (value ? [{ key, value }] : [])),
  ];
}

/** The URL as it reads from another folder, and without a token that it may embed. */
function portable(url: string, repo: Repository): string {
  return /^[^/]+:/.test(url) ? url.replace(/^(https?:\/\/)[^/]*@/, "$1") : resolve(repo.root, url);
}
