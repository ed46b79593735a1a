import { type Command, InvalidArgumentError, Option } from "commander";
import type { Published, PublishOptions, Session } from "../../../integrations/github/publish.ts";
import type { WatchOptions } from "../../../integrations/github/watch.ts";
import { UserError } from "../../../model/errors.ts";
import { inert } from "../../../model/text.ts";
import { resolveRun } from "../../../runs/store/resolve-run.ts";
import { openSite } from "../../../runs/store/site.ts";
import { parseDuration } from "../../../workflow/definition/duration.ts";
import { addJsonOption, RUN_HELP, wholeNumber } from "../options.ts";
import { note, printJson, tell } from "../print.ts";

interface Flags extends Omit<PublishOptions, "say">, Omit<WatchOptions, "onPublished" | "drive"> {
  watch?: boolean;
  json?: boolean;
}

const WATCH_FLAGS = ["rounds", "role", "until", "interval", "timeout"];

export function define(command: Command): void {
  const time = (flags: string, help: string, text: string): Option =>
    new Option(flags, help).argParser(duration).default(duration(text), text);
  command
    .argument("[run]", RUN_HELP)
    .option("--remote <name>", "the remote to push to", "origin")
    .option("--base <branch>", "the branch to merge into (default: the one that the run started from)")
    .option("--title <text>", "the title (default: the first line of the goal)")
    .option("--draft", "open it as a draft")
    .option("--include-dirty", "push a run that started from your uncommitted files, and those with it")
    .option("--trust-import", "believe the verdicts of an imported run, without running its gates here")
    .option("--watch", "follow checks, reviews and conflicts, and have the team revise")
    .option("--rounds <n>", "revisions at most; 0 only looks", (text) => (text === "0" ? 0 : wholeNumber(text)), 3)
    .option("--role <role>", "the role that revises (default: the repair role, or the first that may write)")
    .addOption(new Option("--until <state>", "when to stop watching").choices(["ready", "merged"]).default("ready"))
    .addOption(time("--interval <duration>", "time between looks", "30s"))
    .addOption(time("--timeout <duration>", "how long to watch after each push", "1h"));
  addJsonOption(command).action(pr);
}

async function pr(name: string | undefined, flags: Flags, command: Command): Promise<void> {
  const stray = WATCH_FLAGS.find((flag) => command.getOptionValueSource(flag) === "cli");
  if (stray && !flags.watch)
    throw new UserError(`--${stray} goes with --watch`, `add --watch, or leave --${stray} out`);
  const site = openSite();
  const id = resolveRun(site, name);
  const { openSession, publish } = await import("../../../integrations/github/publish.ts");
  const session = await openSession(site, id, { ...flags, say: (line) => note(inert(line)) });
  if (flags.watch) return watchPull(session, flags);
  const published = await publish(session);
  announce(published, flags);
  if (flags.json) printJson({ run: id, ...describe(published) });
}

async function watchPull(session: Session, flags: Flags): Promise<void> {
  const { site, id } = session;
  const [{ watch }, { attendRun }] = await Promise.all([
    import("../../../integrations/github/watch.ts"),
    import("../attend.ts"),
  ]);
  const { status, reasons, rounds, published, standing, hint, exitCode } = await watch(session, {
    ...flags,
    onPublished: (each) => announce(each, flags),
    drive: () => attendRun(site, id, { json: flags.json, document: false, next: false }),
  });
  const verdict = `${published?.pull.html_url ?? "The pull request"} is ${status.replace("-", " ")}`;
  tell(reasons.length > 0 ? `${verdict}: ${reasons.join("; ")}` : `${verdict}.`, flags);
  if (hint) note(`hint: ${hint}`);
  process.exitCode = exitCode;
  if (!flags.json) return;
  printJson({
    run: id,
    ...(published && describe(published)),
    status,
    reasons,
    rounds,
    mergeable: standing?.mergeable ?? null,
    checks: (standing?.checks ?? []).map(({ name, result, state, url }) => ({ name, result, state, url })),
    reviews: (standing?.reviews ?? []).map(({ author, verdict, url }) => ({ author, verdict, url })),
  });
}

function announce({ pull, created, branch }: Published, { json }: Flags): void {
  tell(`${created ? "Opened" : "Updated"} ${pull.html_url} (${branch} into ${pull.base.ref})`, { json });
}

function describe({ pull, created, branch, head }: Published): object {
  return { url: pull.html_url, number: pull.number, created, branch, into: pull.base.ref, head };
}

function duration(text: string): number {
  const ms = parseDuration(text);
  if (!ms) throw new InvalidArgumentError("Give a duration above 0, such as 30s or 1h.");
  return ms;
}
