import { hostname } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import { parseAddress, queueKey, withoutQueueAccess } from "../../../integrations/workers/address.ts";
import { Remote } from "../../../integrations/workers/remote.ts";
import type { Worker } from "../../../integrations/workers/worker.ts";
import { installedProviders } from "../../../jobs/agents/registry.ts";
import { UserError } from "../../../model/errors.ts";
import { oneLine, plural } from "../../../model/text.ts";
import { openSite } from "../../../runs/store/site.ts";
import { findSecrets } from "../../../secrets/secrets.ts";
import { requireGit } from "../../../system/git/repository.ts";
import { wholeNumber } from "../options.ts";
import { print } from "../print.ts";
import { STOP_SIGNALS } from "../signals.ts";

interface Flags {
  queue?: string;
  concurrency: number;
  remote?: string;
  name?: string;
}

export function define(command: Command): void {
  command
    .option("--queue <url>", "the Redis to take jobs from, as redis[s]://… (default: CREW_QUEUE_URL)")
    .option("--concurrency <n>", "jobs at a time", wholeNumber, 1)
    .option("--remote <name>", "the git remote through which commits travel (default: origin)")
    .option("--name <name>", "what runs call this worker (default: its host and process id)")
    .addHelpText("after", "\nStart it in a clone of the repository, with the run's CREW_QUEUE_KEY set.")
    .action(serve);
}

async function serve(flags: Flags): Promise<void> {
  const url = flags.queue ?? process.env.CREW_QUEUE_URL;
  if (!url) throw new UserError("a worker needs a queue", "give --queue redis://HOST:6379, or set CREW_QUEUE_URL");
  const address = parseAddress(url);
  const key = queueKey(process.env);
  const { repo, home, env } = openSite(process.cwd(), withoutQueueAccess(process.env));
  await requireGit(env);
  const remote = await Remote.open(repo, flags.remote);
  await remote.check();

  const { Link } = await import("../../../integrations/workers/link.ts");
  const { startWorker } = await import("../../../integrations/workers/worker.ts");
  const { LocalRun } = await import("../../../integrations/workers/local-run.ts");
  const { mask } = findSecrets(process.env, []);
  const say = (line: string): void => print(`${new Date().toISOString()} ${oneLine(mask(line), 1000)}`);
  const name = oneLine(flags.name || `${hostname()}-${process.pid}`, 80);
  const providers = installedProviders(env);
  const localRun = new LocalRun({ remote, name, home });
  const link = await Link.open(address, key);
  try {
    const { concurrency } = flags;
    const { repository } = remote;
    const work = localRun.work.bind(localRun);
    const scratch = join(home, "scratch");
    const worker = await startWorker(link, { name, repository, providers, concurrency, scratch, work, say });
    const stopped = untilStopped(worker, remote, say);
    const clis = providers.join(", ") || "no agent CLI";
    say(
      `${name} is ready: ${plural(concurrency, "job")} at a time for ${repository} from ${address.shown}, with ${clis}`,
    );
    await stopped;
    await localRun.close();
    say(`${name} has stopped`);
  } finally {
    link.close();
  }
}

function untilStopped(worker: Worker, remote: Remote, say: (line: string) => void): Promise<void> {
  return new Promise((resolve) => {
    let draining = false;
    const onSignal = (signal: NodeJS.Signals): void => {
      if (!draining) {
        draining = true;
        resolve(worker.drain());
        say("draining: the jobs in hand will finish; signal again to give them back now");
        // A closing terminal sends SIGHUP more than once, and is in no hurry.
      } else if (signal !== "SIGHUP") {
        worker.giveUp();
        remote.stop();
      }
    };
    for (const signal of STOP_SIGNALS) process.on(signal, onSignal);
  });
}
