import { request as http } from "node:http";
import { request as https } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { urlToHttpOptions } from "node:url";
import { version } from "../../../../package.json";
import { messageOf } from "../../../model/errors.ts";
import { Countdown } from "../../../system/process/countdown.ts";
import { errorCode } from "../../../system/process/files.ts";
import { proxyFor } from "../../../system/proxy/choose.ts";

const TIMEOUT_MS = 10_000;
const PAUSES_MS = [200, 500, 1200];
const MAX_RETRY_AFTER_MS = 60_000;
const HEADERS = { "content-type": "application/json", "user-agent": `crew/${version}` };

interface Answer {
  statusCode?: number;
  headers: Record<string, string | string[] | undefined>;
}

/** Posts JSON until it is taken. Gives the reason if it never is, in words that hold no part of the URL. */
export async function post(
  url: URL,
  body: object,
  stop: AbortSignal,
  env: Record<string, string>,
): Promise<string | undefined> {
  const send = proxyFor(url, env) ? sendByProxy : sendDirectly;
  for (let tries = 0; ; tries++) {
    const answer = await send(url, JSON.stringify(body), stop, env).catch((error: unknown) => errorCode(error) ?? "");
    const status = typeof answer === "string" ? undefined : (answer.statusCode ?? 0);
    if (status !== undefined && status >= 200 && status < 300) return undefined;
    const reason = status !== undefined ? `HTTP ${status}` : answer === "ABORT_ERR" ? "no answer" : `${answer}`;
    const pause = PAUSES_MS[tries];
    const mayPass = status === undefined || status === 408 || status === 429 || status >= 500;
    if (!mayPass || pause === undefined) return reason;
    const asked = typeof answer === "string" ? 0 : Number(answer.headers["retry-after"]) * 1000 || 0;
    await sleep(Math.min(Math.max(pause, asked), MAX_RETRY_AFTER_MS), undefined, { signal: stop }).catch(() => {});
    if (stop.aborted) return reason;
  }
}

/** Not `fetch`, which keeps the process alive for ten seconds when it is aborted while connecting. */
function sendDirectly(url: URL, body: string, stop: AbortSignal): Promise<Answer> {
  const options = { method: "POST", headers: HEADERS, agent: false, signal: stop };
  return new Promise((resolve, reject) => {
    const request = (url.protocol === "https:" ? https : http)(url, options, (response) => {
      resolve(response);
      response.destroy();
    });
    const timer = new Countdown(TIMEOUT_MS, () => request.destroy(Object.assign(new Error(), { code: "ETIMEDOUT" })));
    request.on("close", () => timer.cancel());
    request.on("error", reject).end(body);
  });
}

async function sendByProxy(url: URL, body: string, stop: AbortSignal, env: Record<string, string>): Promise<Answer> {
  const { dispatcherFor, request } = await import("../../../system/proxy/client.ts");
  const { auth } = urlToHttpOptions(url);
  const headers = { ...HEADERS, ...(auth && { authorization: `Basic ${Buffer.from(auth).toString("base64")}` }) };
  const over = new AbortController();
  const { signal } = over;
  const end = (code: string) => (): void => over.abort(Object.assign(new Error(), { code }));
  const [timer, stopped] = [new Countdown(TIMEOUT_MS, end("ETIMEDOUT")), end("ABORT_ERR")];
  stop.addEventListener("abort", stopped);
  try {
    stop.throwIfAborted();
    const answer = await request(url, {
      method: "POST",
      headers,
      body,
      signal,
      dispatcher: dispatcherFor(env, signal),
    });
    answer.body.on("error", () => {});
    return answer;
  } catch (error) {
    const status = /^Proxy \D*(\d{3})/.exec(messageOf(error))?.[1];
    throw status ? Object.assign(new Error(), { code: `the proxy answered ${status}` }) : error;
  } finally {
    timer.cancel();
    stop.removeEventListener("abort", stopped);
    over.abort();
  }
}
