// The pull request itself. crew's report sits between two markers, and what people write around them stays.
import type { GitHub } from "./client.ts";
import { GitHubError } from "./errors.ts";

/** GitHub refuses more than 65,536 characters, and no character is less than a byte. */
const MAX_BODY_BYTES = 65_000;
const MIN_REPORT_BYTES = 1000;
const START = "<!-- crew:report -->";
const END = "<!-- /crew:report -->";

export interface Pull {
  number: number;
  html_url: string;
  state: string;
  merged_at: string | null;
  body: string | null;
  base: { ref: string };
}

/** Gives the report within so many bytes. */
type Report = (room: number) => Promise<string>;

/** The branch's open pull request, or else its latest. */
export async function findPull({ api, at }: GitHub, branch: string): Promise<Pull | undefined> {
  const query = { ...at, head: `${at.owner}:${branch}`, state: "all", per_page: 100 } as const;
  // GitHub ignores the filter when it does not know the owner, as after a repository's transfer.
  const pulls = await api.paginate("GET /repos/{owner}/{repo}/pulls", query, ({ data }) =>
    data.filter(({ head, base }) => head.ref === branch && head.repo?.id === base.repo.id),
  );
  return pulls.find(({ state }) => state === "open") ?? pulls[0];
}

export async function openPull(
  github: GitHub,
  { report, branch, ...rest }: { report: Report; branch: string; base: string; title: string; draft?: boolean },
): Promise<Pull> {
  const body = await bodyWith(report, "");
  try {
    return (await github.api.request("POST /repos/{owner}/{repo}/pulls", { ...github.at, ...rest, head: branch, body }))
      .data;
  } catch (error) {
    // A request whose answer was lost may have opened it, and then its repeat is refused.
    const opened = error instanceof GitHubError && error.status === 422 && (await findPull(github, branch));
    if (opened && opened.state === "open") return opened;
    throw error;
  }
}

export async function updatePull(
  { api, at }: GitHub,
  { number }: Pull,
  { report, title, base }: { report: Report; title?: string; base?: string },
): Promise<Pull> {
  const which = { ...at, pull_number: number };
  // Read afresh, because somebody may have edited it during the push.
  const { data: pull } = await api.request("GET /repos/{owner}/{repo}/pulls/{pull_number}", which);
  const body = await bodyWith(report, pull.body ?? "");
  if (body === pull.body && title === undefined && base === undefined) return pull;
  return (await api.request("PATCH /repos/{owner}/{repo}/pulls/{pull_number}", { ...which, body, title, base })).data;
}

async function bodyWith(report: Report, old: string): Promise<string> {
  const [start, end] = [old.indexOf(START), old.lastIndexOf(END)];
  const marked = start >= 0 && end > start;
  const before = marked ? old.slice(0, start) : old && `${old}\n\n`;
  const after = marked ? old.slice(end + END.length) : "";
  const room = MAX_BODY_BYTES - Buffer.byteLength(before + after);
  return room < MIN_REPORT_BYTES ? old : `${before}${START}\n${(await report(room)).trimEnd()}\n\n${END}${after}`;
}
