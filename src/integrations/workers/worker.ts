// Takes tickets from BullMQ, claims their jobs and has them done.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Worker as TicketTaker } from "bullmq";
import { messageOf } from "../../model/errors.ts";
import { randomId } from "../../secrets/envelope.ts";
import { JobChannel } from "./job-channel.ts";
import type { Link } from "./link.ts";
import { type Answer, HEARTBEAT_MS, PLACES, PROTOCOL, type Ticket } from "./protocol.ts";
import { announce } from "./roster.ts";

export interface WorkerOptions {
  name: string;
  repository: string;
  providers: string[];
  concurrency: number;
  /** Where each job gets a stand-in for its run's folder. */
  scratch: string;
  /** Does a job and delivers its result. Gives a few words on how it ended. */
  work(channel: JobChannel, begun: (what: string) => void): Promise<string>;
  say(line: string): void;
}

export interface Worker {
  /** Takes no more jobs, and resolves when those in hand have ended. */
  drain(): Promise<void>;
  /** Stops the jobs in hand, and gives them back to their runs. */
  giveUp(): void;
}

export async function startWorker(link: Link, options: WorkerOptions): Promise<Worker> {
  const { name, repository, providers, concurrency, say } = options;
  const id = randomId();
  const queue = link.envelopes.name([PROTOCOL, repository, providers]);
  const channels = new Map<string, JobChannel>();
  const inHand = new Set<Promise<unknown>>();
  let draining = false;
  const track = async (task: Promise<unknown>): Promise<void> => {
    inHand.add(task);
    await task.finally(() => inHand.delete(task));
  };

  const take = async (data: unknown): Promise<void> => {
    const ticket = link.envelopes.open<Ticket>(queue, data);
    if (!ticket) return say("refused a job that was not signed with this worker's key");
    // A worker that is draining drops the ticket, and the run offers the job again.
    if (draining) return;
    const channel = new JobChannel(link, id, ticket, join(options.scratch, `${ticket.run}-${randomId()}`));
    channels.set(channel.id, channel);
    await serve(channel, options).finally(() => channels.delete(channel.id));
  };

  await link.listen<Answer>(PLACES.answers(id), (answer) => channels.get(answer.claim)?.receive(answer));
  const leave = await announce(link, id, { name, protocol: PROTOCOL, repository, providers, queue });
  const taker = new TicketTaker(queue, ({ data }) => track(take(data)), {
    connection: link.options,
    prefix: PLACES.tickets,
    concurrency,
    // BullMQ's locks matter only if a worker dies before it claims the job. After that, the run detects a lost worker.
    lockDuration: 10_000,
    stalledInterval: 5000,
    runRetryDelay: 1000,
  });
  // BullMQ reports each try to reconnect, and each ticket that a restarted Redis has forgotten.
  taker.on("error", (error) => {
    if (/^(NOPERM|OOM|READONLY|MISCONF)/.test(error.message)) say(link.refusal(error));
  });
  const stopWatching = watchLink(link, say);

  return {
    async drain() {
      draining = true;
      // A gentle close would wait for ever for a Redis that is away. The jobs in hand have no more need of their tickets.
      await Promise.all([taker.close(true), leave()]);
      while (inHand.size > 0) await Promise.allSettled(inHand);
      stopWatching();
    },
    giveUp() {
      for (const channel of channels.values()) channel.end();
    },
  };
}

async function serve(channel: JobChannel, { name, work, say }: WorkerOptions): Promise<void> {
  const { run, job } = channel.ticket;
  const tell = (text: string): void => say(`run ${run}, job ${job}: ${text}`);
  if (!(await channel.claim(name))) return tell("not on offer");
  const stopReporting = channel.keepAlive();
  let reason = "it was stopped";
  try {
    tell(await work(channel, (what) => tell(`started ${what}`)));
  } catch (error) {
    if (!channel.over) reason = messageOf(error);
    channel.end();
    tell(`dropped: ${reason}`);
  } finally {
    stopReporting();
    if (channel.revoked) tell("the run had given up on this worker");
    // The claim is released only here, when nothing of the job is running any more.
    else if (channel.over) await channel.release(reason);
    channel.end();
    rmSync(channel.folder, { recursive: true, force: true });
  }
}

function watchLink(link: Link, say: (line: string) => void): () => void {
  let down = false;
  const timer = setInterval(() => {
    const { outage } = link;
    if (down !== (outage !== undefined)) say(outage ? `${outage}; trying again` : "Redis is back");
    down = outage !== undefined;
  }, HEARTBEAT_MS);
  return () => clearInterval(timer);
}
