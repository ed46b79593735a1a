// The run's diff, and what failed steps left behind, masked and cut to a size that a browser opens at once.
import { createReadStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import parseDiff from "parse-diff";
import { splitLines } from "../../agents/lines.ts";
import { secretNames } from "../../core/actions.ts";
import { writeDiff } from "../../git/commits.ts";
import type { Repository } from "../../git/repository.ts";
import { clip, listSome } from "../../model/text.ts";
import { sealedNames } from "../../process/seal.ts";
import type { Site } from "../../runtime/site.ts";
import type { StoredRun } from "../../runtime/stored.ts";
import { joined } from "../../views/text.ts";
import { type ChangedFile, changedFiles, secretsOf } from "../changes.ts";
import { type Content, type Markup, markup } from "../markup.ts";
import type { Report } from "../report.ts";

interface Patch {
  lines: string[];
  cut: boolean;
}

const MAX_FILES = 300;
const MAX_FILE_LINES = 600;
const MAX_LINE = 500;
const MAX_LANDED_LINES = 8000;
const MAX_KEPT_LINES = 800;
const MAX_KEPT_STEPS = 5;
const MAX_OPEN_FILES = 12;

export async function diffsOf(site: Site, run: StoredRun, report: Report): Promise<Content> {
  const { repo } = site;
  const { base, head, changes } = report;
  if (!repo || !base || !head) return undefined;
  if (!changes) return markup`<p class="foot">The run's commits are no longer in this repository.</p>`;
  const { state, events } = run;
  // A secret that is not at hand cannot be found in a file.
  const secrets = [...secretNames(state.manifest.workflow), ...sealedNames(JSON.stringify([state.manifest, events]))];
  const unknown = [...new Set(secrets)].filter((name) => !site.env[name]);
  const { mask } = secretsOf(site, state);
  const show = async (files: ChangedFile[], from: string, to: string, room: number, step = ""): Promise<Content> => {
    const patches = unknown.length > 0 || files.length === 0 ? [] : await readPatches(repo, from, to, room, mask);
    const open = !step && files.length <= MAX_OPEN_FILES;
    const partial = unknown.length === 0 && patches.length < files.length;
    return [
      files.slice(0, MAX_FILES).map((file, index) => fileOf(file, patches[index], open)),
      partial &&
        markup`<p class="foot">Only the first ${patches.length} of ${files.length} files are shown in full: crew diff ${report.run} ${step}</p>`,
    ];
  };

  const parts: Content[] = changes.length > 0 ? [await show(changes, base, head, MAX_LANDED_LINES)] : [];
  for (const { id } of report.steps.filter(({ failure, ref }) => failure && ref).slice(0, MAX_KEPT_STEPS)) {
    const { result, landed } = state.history.get(id)?.findLast((attempt) => attempt.result?.work) ?? {};
    const work = landed ? undefined : result?.work;
    if (!work) continue;
    const files = await changedFiles(site, state, work.base, work.commit);
    if (files?.length)
      parts.push(markup`<h3>Did not land: ${id}</h3>`, await show(files, work.base, work.commit, MAX_KEPT_LINES, id));
  }
  if (parts.length === 0) return undefined;
  const withheld = `The files' lines are left out, because crew could not mask ${listSome(unknown)} in them. Set ${unknown.length > 1 ? "these" : "it"} as during the run to include them.`;
  return [...parts, unknown.length > 0 && markup`<p class="foot">${withheld}</p>`];
}

/** One patch for each file, until `room` lines are used. A line is masked before it is cut, or half a secret would stay. */
async function readPatches(
  repo: Repository,
  from: string,
  to: string,
  room: number,
  mask: (text: string) => string,
): Promise<Patch[]> {
  const folder = await mkdtemp(join(tmpdir(), "crew-report-"));
  try {
    await writeDiff(repo, from, to, join(folder, "patch"));
    const patches: Patch[] = [];
    let header = "";
    let full = false;
    const take = (line: string): void => {
      // A file that changes its type has the same header twice.
      if (line.startsWith("diff --git ") && line !== header) {
        header = line;
        full ||= room <= 0 || patches.length === MAX_FILES;
        if (!full) patches.push({ lines: [], cut: false });
      }
      const patch = patches.at(-1) as Patch;
      if (full || patch.cut) return;
      patch.cut = patch.lines.length === MAX_FILE_LINES;
      if (patch.cut) return;
      patch.lines.push(clip(mask(line), MAX_LINE));
      room--;
    };
    const lines = splitLines(take, () => {
      if (!full) (patches.at(-1) as Patch).cut = true;
    });
    for await (const chunk of createReadStream(join(folder, "patch"))) {
      lines.push(chunk);
      if (full) break;
    }
    return patches;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function fileOf({ path, renamedFrom, added, deleted }: ChangedFile, patch: Patch | undefined, open: boolean): Markup {
  const size =
    added === null ? "binary" : markup`<span class="good">+${added}</span> <span class="bad">−${deleted}</span>`;
  const title = markup`<code>${joined([renamedFrom, path], " → ")}</code><span class="size">${size}</span>`;
  const chunks = parseDiff(patch?.lines.join("\n")).flatMap((file) => file.chunks);
  if (!patch || chunks.length === 0) return markup`<div class="file">${title}</div>\n`;
  const rows = chunks.map(({ content, changes }) => [
    markup`<tr class="hunk"><td></td><td></td><td>${content}</td></tr>`,
    changes.map((change) => {
      const [before, after] =
        change.type === "normal"
          ? [change.ln1, change.ln2]
          : change.type === "del"
            ? [change.ln]
            : [undefined, change.ln];
      const numbers = change.content.startsWith("\\") ? [] : [before, after];
      return markup`<tr class="${change.type}"><td>${numbers[0]}</td><td>${numbers[1]}</td><td>${change.content}</td></tr>\n`;
    }),
  ]);
  const rest = patch.cut && markup`<p class="foot">The rest is too long to show here: crew diff</p>`;
  return markup`<details${open && !patch.cut && " open"}><summary class="file">${title}</summary><table class="diff">${rows}</table>${rest}</details>\n`;
}
