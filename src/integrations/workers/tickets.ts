// The run's end of BullMQ.
import { Queue } from "bullmq";
import type { Link } from "./link.ts";
import { PLACES, type Ticket } from "./protocol.ts";

export class Tickets {
  readonly #queues = new Map<string, Queue>();

  constructor(private readonly link: Link) {}

  /** Offering a ticket that a queue still has changes nothing. `urgent` puts it first in line. */
  async offer(queues: string[], ticket: Ticket, urgent: boolean): Promise<void> {
    const options = { jobId: idOf(ticket.offer), lifo: urgent, removeOnComplete: true, removeOnFail: true };
    await Promise.all(
      queues.map((name) => this.#queue(name).add("ticket", this.link.envelopes.wrap(name, ticket), options)),
    );
  }

  /** Only tidies up: a ticket that stays behind costs some worker a refused claim. */
  async withdraw(queues: string[], offer: string): Promise<void> {
    await Promise.allSettled(queues.map((name) => this.#queue(name).remove(idOf(offer))));
  }

  #queue(name: string): Queue {
    // These share the link's connection and start no command of their own, so they need no closing.
    const shared = { connection: this.link.redis, skipVersionCheck: true, skipMetasUpdate: true };
    const queue =
      this.#queues.get(name) ??
      new Queue(name, { ...shared, skipWaitingForReady: true, prefix: PLACES.tickets }).on("error", () => {});
    this.#queues.set(name, queue);
    return queue;
  }
}

/** BullMQ refuses an id that is all digits. */
function idOf(offer: string): string {
  return `offer-${offer}`;
}
