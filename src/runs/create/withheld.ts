// Which uncommitted files `--include-dirty` must not commit.
import { join } from "node:path";
import { raw } from "../../jobs/workspace/checkout.ts";
import { filesToCopy } from "../../jobs/workspace/copy.ts";
import { Screen } from "../../jobs/workspace/screen.ts";
import { copiedSecrets, settingsIn } from "../../jobs/workspace/secrets.ts";
import { listSome } from "../../model/text.ts";
import { isCredentialsFile, secretsInFile } from "../../secrets/in-files.ts";
import { searchFor } from "../../secrets/search.ts";
import { findSecrets, type Secrets } from "../../secrets/secrets.ts";
import { isReadable, statOf } from "../../system/git/files.ts";
import type { Repository } from "../../system/git/repository.ts";
import type { Withhold } from "../../system/git/user-checkout.ts";

/** `copy` is the workflow's `workspace.copy`. What is withheld is named in `notices`. */
export async function withholder(
  top: Repository,
  known: Secrets,
  copy: string[] | undefined,
  notices: string[],
): Promise<Withhold> {
  const copied = await copiedSecrets(top, copy);
  const given = new Set(await filesToCopy(top, copy));
  return async ({ repo, base, prefix, added, edited }) => {
    const inFiles = { ...copied };
    const credentials = new Set<string>();
    for (const path of [...added, ...edited]) {
      const file = join(repo.root, path);
      const text = statOf(file)?.isFile() && isReadable(file) ? settingsIn(file) : "";
      if (!isCredentialsFile(path, text)) continue;
      credentials.add(path);
      Object.assign(inFiles, Object.fromEntries(secretsInFile(prefix + path, text)));
    }
    const telling = new Map([...findSecrets(inFiles, Object.keys(inFiles)).telling, ...known.telling]);
    const screen = new Screen(searchFor({ telling }));
    const files = { source: repo, dir: repo.root, base: base.tree, prefix };
    const holding = async (paths: string[], anyway?: Set<string>): Promise<string[]> => {
      const found: string[] = [];
      for (const path of paths) {
        const file = join(repo.root, path);
        // git cannot add such a file either, and says so.
        const locked = statOf(file)?.isFile() && !isReadable(file);
        if (anyway?.has(path) || (!locked && (await screen.secretsIn(files, raw(path))).size > 0)) found.push(path);
      }
      return found;
    };
    const names = (paths: string[]): string => listSome(paths.map((path) => screen.said(prefix + path)));
    const [whole, edits] = [await holding(added, credentials), await holding(edited)];
    const unseen = whole.filter((path) => !given.has(prefix + path));
    if (unseen.length > 0) {
      notices.push(
        `Files that hold credentials are left out: ${names(unseen)}. To give an untracked one to steps without committing it, list it in workspace.copy.`,
      );
    }
    if (edits.length > 0) {
      notices.push(
        `Your changes to ${names(edits)} are left out, because they hold a secret. Move it to an untracked file, and list that in workspace.copy.`,
      );
    }
    return [...whole, ...edits];
  };
}
