// The run's diff, and what failed steps left behind, cut to a size that a browser opens at once.
import parseDiff from "parse-diff";
import type { State } from "../../../core/state/state.ts";
import { listSome } from "../../../model/text.ts";
import type { LineCounts } from "../../../system/git/line-counts.ts";
import { joined } from "../../../views/text.ts";
import type { Changes, Patch } from "../changes.ts";
import { type Content, type Markup, markup } from "../markup.ts";
import type { Report } from "../report.ts";

const MAX_FILES = 300;
const MAX_LANDED_LINES = 8000;
const MAX_KEPT_LINES = 800;
const MAX_KEPT_STEPS = 5;
const MAX_OPEN_FILES = 12;

export async function diffsOf(git: Changes, { history }: State, report: Report): Promise<Content> {
  const { base, head, changes } = report;
  if (!base || !head) return undefined;
  if (!changes) return markup`<p class="foot">The run's commits are no longer in this repository.</p>`;
  const show = (files: LineCounts[], patches: Patch[], step = ""): Content => {
    const open = !step && files.length <= MAX_OPEN_FILES;
    const partial = Math.min(MAX_FILES, patches.length || Infinity) < files.length;
    return [
      files.slice(0, MAX_FILES).map((file, index) => fileOf(file, patches[index], open)),
      partial && markup`<p class="foot">Not all ${files.length} files are shown: crew diff ${report.run} ${step}</p>`,
    ];
  };

  const parts = changes.length > 0 ? [show(changes, await git.patches(base, head, MAX_LANDED_LINES))] : [];
  for (const { id } of report.steps.filter(({ failure, ref }) => failure && ref).slice(0, MAX_KEPT_STEPS)) {
    const { result, landed } = history.get(id)?.findLast((attempt) => attempt.result?.work) ?? {};
    const work = landed ? undefined : result?.work;
    const files = work && (await git.files(work.base, work.commit));
    if (!work || !files?.length) continue;
    const patches = await git.patches(work.base, work.commit, MAX_KEPT_LINES);
    parts.push(markup`<h3>Did not land: ${id}</h3>`, show(files, patches, id));
  }
  if (parts.length === 0) return undefined;
  const unknown = listSome(git.unknownSecrets);
  const withheld = `The files' lines are left out, because crew could not mask ${unknown} in them. To include them, make the report with the run's secrets set.`;
  return [...parts, unknown && markup`<p class="foot">${withheld}</p>`];
}

function fileOf({ path, renamedFrom, added, deleted }: LineCounts, patch: Patch | undefined, open: boolean): Markup {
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
