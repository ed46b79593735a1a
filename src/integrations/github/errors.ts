import { UserError } from "../../model/errors.ts";
import { oneLine } from "../../model/text.ts";

const DEFAULT_PAUSE_MS = 60_000;

export class GitHubError extends UserError {
  constructor(
    message: string,
    hint: string | undefined,
    readonly status: number,
    /** Set when the fault will pass: the earliest time for another try, in epoch milliseconds. */
    readonly retryAt?: number,
  ) {
    super(message, hint, 1);
  }
}

interface RequestFault extends Error {
  status: number;
  request?: { method: string; url: string };
  response?: { headers: Record<string, string | undefined> };
}

/** Turns one of Octokit's errors into one for a person. */
export function explain(error: Error, repository: string): Error {
  if (!("status" in error)) return error;
  const { status, request, response, message } = error as RequestFault;
  const url = request && new URL(request.url);
  if (!response)
    return new GitHubError(
      `${url?.host ?? "GitHub"} did not answer: ${oneLine(message)}`,
      "try again later",
      status,
      0,
    );
  const said = `GitHub answered ${request?.method} ${url?.pathname} with ${status}: ${oneLine(message, 400)}`;
  if (status >= 500) return new GitHubError(said, "try again later", status, 0);
  const until = status === 403 || status === 429 ? limitedUntil(status, message, response.headers) : undefined;
  if (until) return new GitHubError(said, `the rate limit lifts at ${new Date(until).toISOString()}`, status, until);
  const hints: Record<number, string> = {
    401: "the token in GITHUB_TOKEN or GH_TOKEN is wrong or has expired",
    403: `give the token that permission on ${repository}`,
    404: `check that it exists, and that the token may see ${repository}`,
  };
  return new GitHubError(said, hints[status], status);
}

/** For `catch`: these statuses are an answer, unless they stand for a rate limit. */
export function absentOn(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof GitHubError && statuses.includes(error.status) && error.retryAt === undefined)
      return undefined;
    throw error;
  };
}

function limitedUntil(
  status: number,
  message: string,
  headers: Record<string, string | undefined>,
): number | undefined {
  const after = Number(headers["retry-after"]);
  const reset = Number(headers["x-ratelimit-reset"]);
  if (after > 0) return Date.now() + after * 1000;
  if (headers["x-ratelimit-remaining"] === "0" && reset > 0) return (reset + 1) * 1000;
  return status === 429 || /rate limit/i.test(message) ? Date.now() + DEFAULT_PAUSE_MS : undefined;
}
