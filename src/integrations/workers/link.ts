// One process's connections to Redis.
import type { ConnectionOptions } from "bullmq";
import { Redis, type RedisOptions } from "ioredis";
import { messageOf, UserError } from "../../model/errors.ts";
import { oneLine } from "../../model/text.ts";
import { Envelopes } from "../../secrets/envelope.ts";
import type { Address } from "./address.ts";

const PATIENCE_MS = 5000;

export class Link {
  readonly envelopes: Envelopes;
  /** Its commands fail at once while Redis is away. */
  readonly redis: Redis;
  /** For BullMQ's own connections. */
  readonly options: RedisOptions & ConnectionOptions;
  readonly #listener: Redis;
  #ping: NodeJS.Timeout | undefined;
  #fault = "the connection was closed";

  static async open(address: Address, key: string): Promise<Link> {
    const link = new Link(address, key);
    try {
      await link.#connect();
      return link;
    } catch {
      link.close();
      const refused = /NOAUTH|WRONGPASS/.test(link.#fault);
      throw new UserError(
        refused ? `Redis at ${address.shown} wants ${address.password ? "another" : "a"} password` : link.#trouble(),
        refused
          ? "crew does not store it: put the whole URL in CREW_QUEUE_URL, or give it to crew resume, run or worker with --queue"
          : "check the address and that Redis runs; for a private certificate authority, set NODE_EXTRA_CA_CERTS",
      );
    }
  }

  private constructor(
    readonly address: Address,
    key: string,
  ) {
    const { shown: _, ...server } = address;
    this.envelopes = new Envelopes(key);
    this.options = {
      ...server,
      protocol: 2,
      connectTimeout: PATIENCE_MS,
      disconnectTimeout: 100,
      retryStrategy: (times: number) => Math.min(times * 100, 1000),
    };
    const own = { lazyConnect: true, enableOfflineQueue: false, maxRetriesPerRequest: 0, socketTimeout: PATIENCE_MS };
    this.redis = new Redis({ ...this.options, ...own });
    this.#listener = new Redis({ ...this.options, ...own });
    for (const client of [this.redis, this.#listener]) {
      client.on("error", (error: NodeJS.ErrnoException) => {
        this.#fault = error.message || `${error.code}`;
      });
    }
  }

  /** Why nothing gets through at the moment, if so. */
  get outage(): string | undefined {
    return this.redis.status === "ready" && this.#listener.status === "ready" ? undefined : this.#trouble();
  }

  /** Passes on the genuine messages of a channel. A link listens to one. */
  async listen<T>(channel: string, receive: (message: T) => void): Promise<void> {
    this.#listener.on("message", (_, text) => {
      const message = this.envelopes.open<T>(channel, text);
      if (message) receive(message);
    });
    await this.orExplain(this.#listener.subscribe(channel));
  }

  /** Whether anybody listens. */
  async send(channel: string, message: unknown): Promise<boolean> {
    return (await this.redis.publish(channel, this.envelopes.wrap(channel, message)).catch(() => 0)) > 0;
  }

  /** For a command without which this side cannot start. */
  orExplain<T>(command: Promise<T>): Promise<T> {
    return command.catch((error: unknown) => {
      throw new UserError(
        this.refusal(error),
        "crew needs to read, write and run scripts on the keys crew:*, and to use the channels crew:*",
      );
    });
  }

  refusal(error: unknown): string {
    return this.outage ?? `Redis at ${this.address.shown} refused a command: ${this.#fit(messageOf(error))}`;
  }

  close(): void {
    clearInterval(this.#ping);
    this.redis.disconnect();
    this.#listener.disconnect();
  }

  async #connect(): Promise<void> {
    // In turn, because ioredis lets an error escape if it is closed in the middle of a TLS handshake.
    await this.redis.connect();
    await this.#listener.connect();
    // A connection that only listens would never find out that it is dead.
    this.#ping = setInterval(() => this.#listener.ping().catch(() => {}), PATIENCE_MS / 2);
  }

  #trouble(): string {
    return `Redis at ${this.address.shown} cannot be reached: ${this.#fit(this.#fault)}`;
  }

  /** A server's error can quote the command that it refuses. */
  #fit(text: string): string {
    const { password } = this.address;
    return oneLine(password ? text.replaceAll(password, "***") : text);
  }
}
