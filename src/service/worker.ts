import { hostname } from "node:os";
import { join } from "node:path";
import { parseAddress, queueKey, withoutQueueAccess } from "../integrations/workers/address.ts";
import { Remote } from "../integrations/workers/remote.ts";
import { installedProviders } from "../jobs/agents/registry.ts";
import { oneLine, plural } from "../model/text.ts";
import { findSecrets } from "../secrets/secrets.ts";
import { requireGit } from "../system/git/repository.ts";
import { openSite } from "./site.ts";

export interface Serving {
  /** Takes no more jobs, and resolves when those in hand have finished. */
  drain(): Promise<void>;
  /** Gives the jobs in hand back to the queue. */
  giveUp(): void;
  say(line: string): void;
}

/** Does a queue's jobs in the current folder's repository, until `untilStopped` resolves. */
export async function serveQueue(
  options: { url: string; concurrency: number; remote?: string; name?: string },
  write: (line: string) => void,
  untilStopped: (serving: Serving) => Promise<void>,
): Promise<void> {
  const address = parseAddress(options.url);
  const key = queueKey(process.env);
  const { repo, home, env } = openSite(process.cwd(), withoutQueueAccess(process.env));
  await requireGit(env);
  const remote = await Remote.open(repo, options.remote);
  await remote.check();

  const { Link } = await import("../integrations/workers/link.ts");
  const { startWorker } = await import("../integrations/workers/worker.ts");
  const { LocalRun } = await import("../integrations/workers/local-run.ts");
  const { mask } = findSecrets(process.env, []);
  const say = (line: string): void => write(oneLine(mask(line), 1000));
  const name = oneLine(options.name || `${hostname()}-${process.pid}`, 80);
  const providers = installedProviders(env);
  const localRun = new LocalRun({ remote, name, home });
  const link = await Link.open(address, key);
  try {
    const { concurrency } = options;
    const { repository } = remote;
    const work = localRun.work.bind(localRun);
    const scratch = join(home, "scratch");
    const worker = await startWorker(link, { name, repository, providers, concurrency, scratch, work, say });
    const giveUp = (): void => {
      worker.giveUp();
      remote.stop();
    };
    const stopped = untilStopped({ drain: () => worker.drain(), giveUp, say });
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
