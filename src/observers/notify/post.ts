import { request as http, type IncomingMessage } from "node:http";
import { request as https } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { version } from "../../../package.json";
import { errorCode } from "../../process/files.ts";

const TIMEOUT_MS = 10_000;
const PAUSES_MS = [200, 500, 1200];
const MAX_RETRY_AFTER_MS = 60_000;

/** Posts JSON until it is taken. Gives the reason if it never is, in words that hold no part of the URL. */
export async function post(url: URL, body: object, stop: AbortSignal): Promise<string | undefined> {
  for (let tries = 0; ; tries++) {
    const answer = await send(url, JSON.stringify(body), stop).catch((error: unknown) => errorCode(error) ?? "");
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
function send(url: URL, body: string, stop: AbortSignal): Promise<IncomingMessage> {
  const headers = { "content-type": "application/json", "user-agent": `crew/${version}` };
  const options = { method: "POST", headers, agent: false, signal: stop, timeout: TIMEOUT_MS };
  return new Promise((resolve, reject) => {
    const request = (url.protocol === "https:" ? https : http)(url, options, (response) => {
      resolve(response);
      response.destroy();
    });
    request.on("timeout", () => request.destroy(Object.assign(new Error(), { code: "ETIMEDOUT" })));
    request.on("error", reject).end(body);
  });
}
