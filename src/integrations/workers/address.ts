// Where a queue is, and the key that opens it.
import { unescape as percentDecode } from "node:querystring";
import { UserError } from "../../model/errors.ts";

export interface Address {
  /** The URL without its password: the only form that is stored or printed. */
  shown: string;
  host: string;
  port: number;
  db: number;
  username?: string;
  password?: string;
  tls?: { servername?: string };
}

/** Whoever can read Redis can test guesses at the key without limit. */
const MIN_KEY_LENGTH = 16;

export function parseAddress(text: string): Address {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url?.hostname || !/^rediss?:$/.test(url.protocol) || !/^\/?\d*$/.test(url.pathname + url.search + url.hash)) {
    // The text is not quoted, since any part of it may be the password.
    throw new UserError(
      "the queue's URL is not valid",
      "write it as redis[s]://[[user]:password@]host[:port][/database], with special characters percent-encoded",
    );
  }
  const password = percentDecode(url.password) || undefined;
  const host = url.hostname.replace(/^\[|\]$/g, "");
  // redis-cli reads a lone word before the @ as the password.
  const credentials = password
    ? { username: percentDecode(url.username) || undefined, password }
    : { password: percentDecode(url.username) || undefined };
  return {
    ...credentials,
    shown: `${url.protocol}//${url.host}${url.pathname}`,
    host,
    port: Number(url.port || 6379),
    db: Number(url.pathname.slice(1)),
    tls: url.protocol === "rediss:" ? { servername: /:|^[\d.]+$/.test(host) ? undefined : host } : undefined,
  };
}

export function queueKey({ CREW_QUEUE_KEY: key }: NodeJS.ProcessEnv): string {
  if (key && key.length >= MIN_KEY_LENGTH) return key;
  throw new UserError(
    key ? `CREW_QUEUE_KEY is shorter than ${MIN_KEY_LENGTH} characters` : "CREW_QUEUE_KEY is not set",
    'it signs jobs and results: make one with "openssl rand -hex 32", and set the same for the run and for every worker',
  );
}

/** What steps, set-up and git may inherit. */
export function withoutQueueAccess<Env extends NodeJS.ProcessEnv>(env: Env): Env {
  const { CREW_QUEUE_KEY: _key, CREW_QUEUE_URL: _url, ...rest } = env;
  return rest as Env;
}
