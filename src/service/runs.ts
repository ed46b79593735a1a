import { resolve } from "node:path";
import { Readable } from "node:stream";
import { UserError } from "../model/errors.ts";
import type { Event } from "../model/events.ts";
import type { JsonObject } from "../model/json.ts";
import type { Request } from "../model/request.ts";
import { isFolder } from "../runs/load/definition-files.ts";
import { resolveRun } from "../runs/store/resolve-run.ts";
import { openSite, type Site } from "../runs/store/site.ts";
import { StoredRun } from "../runs/store/stored.ts";
import type { RunView } from "../views/run.ts";
import { continueRun } from "./continue.ts";
import type { Definition } from "./definitions.ts";
import { prepareRun } from "./start.ts";
import { cancelRun, sendRequest } from "./steer.ts";

export interface Place {
  /** A folder of the repository. Default: the process's own. */
  cwd?: string;
  /** What steps inherit. Default: `process.env`. */
  env?: Record<string, string | undefined>;
}

/** The flags of `crew run`. */
export interface StartOptions {
  inputs?: JsonObject;
  concurrency?: number;
  agent?: string;
  /** The path of a script that replaces every agent. */
  script?: string;
  base?: string;
  includeDirty?: boolean;
  allowRedBase?: boolean;
  /** Approves every plan in advance. */
  approve?: boolean;
  reuse?: string;
}

export interface ContinueOptions {
  /** Stops the run cleanly, as Ctrl-C does. Its result is then `cancelled`, and it can be resumed. */
  signal?: AbortSignal;
  /** Stay alive for `steer` when only a person can move the run, instead of ending as `waiting`. */
  wait?: boolean;
}

export interface RunOptions extends Place, StartOptions, ContinueOptions {}

const STEERING = [
  "approve",
  "edit-plan",
  "request-changes",
  "reject",
  "lift-rejection",
  "answer",
  "retry",
  "cancel",
  "pause",
  "resume",
  "prioritize",
  "send",
] as const;

export type Steering = Extract<Request, { kind: (typeof STEERING)[number] }>;

export interface Run {
  readonly id: string;
  /** The document of `crew status --json`. */
  status(): RunView;
  /** Resolves once the request is in the journal. If it is not `live`, no process drives the run: `resume` it. */
  steer(request: Steering): Promise<{ live: boolean }>;
  /** Drives the run in this process, as `crew resume` does. */
  resume(options?: ContinueOptions): ActiveRun;
}

export interface ActiveRun extends Run {
  /** What this process adds to the journal, with secrets masked. It ends when the run stops, and has one reader. */
  readonly events: AsyncIterable<Event>;
  /** Resolves whatever the run's status. It rejects only if the run could not be driven. */
  readonly result: Promise<RunView>;
}

/** Starts a workflow in this process. Throws a UserError, with nothing stored, if it cannot start. */
export async function run(
  source: string | Definition,
  options: RunOptions = {},
): Promise<ActiveRun & { notices: string[] }> {
  // The text "false", as from a variable, would approve every plan.
  expectOf(
    options,
    ["approve", "includeDirty", "allowRedBase"],
    "true or false",
    (value) => typeof value === "boolean",
  );
  const site = siteAt(options);
  const { id, notices } = await prepareRun(site, source, options);
  return { ...activate(site, id, options), notices };
}

/** A stored run by its id, the start or end of it, or its branch; with no name, the latest. */
export async function open(name?: string, place: Place = {}): Promise<Run> {
  const site = siteAt(place);
  return handleOf(site, resolveRun(site, name));
}

function siteAt({ cwd = "", env }: Place): Site {
  if (!isFolder(resolve(cwd))) throw new UserError(`cwd is not a folder: ${cwd}`);
  return openSite(resolve(cwd), env);
}

function handleOf(site: Site, id: string): Run {
  return {
    id,
    status: () => new StoredRun(site, id).view(),
    async steer(request) {
      checkSteering(request);
      if (request.kind !== "cancel" || request.step !== undefined) return sendRequest(site, id, request);
      await cancelRun(site, id);
      return { live: false };
    },
    resume: (options = {}) => activate(site, id, options),
  };
}

function activate(site: Site, id: string, { signal, wait }: ContinueOptions): ActiveRun {
  const events = new Readable({ objectMode: true, read() {} });
  const observer = {
    events(batch: Event[]): void {
      for (const event of batch) events.push(event);
    },
  };
  const result = continueRun(site, id, { signal, wait, explicit: true, observers: [observer] });
  // This also keeps a failure from counting as unhandled while the caller is still reading events.
  const end = (): void => void events.push(null);
  result.then(end, end);
  return { ...handleOf(site, id), events, result };
}

/** Callers without types could otherwise write a record that no release can replay. */
function checkSteering(request: Steering): void {
  if (!STEERING.includes(request.kind))
    throw new UserError(`"${request.kind}" is no kind of request`, `choose from ${STEERING.join(", ")}`);
  const fields: Record<string, unknown> = request;
  if (["answer", "send", "request-changes"].includes(request.kind) && typeof fields.text !== "string")
    throw new UserError(`a request to ${request.kind} needs a "text"`);
  if (["answer", "send", "prioritize"].includes(request.kind) && fields.step === undefined)
    throw new UserError(`a request to ${request.kind} needs a "step"`);
  expectOf(request, ["step", "hash", "reason"], "a string", (value) => typeof value === "string");
  expectOf(request, ["priority"], "a finite number", Number.isFinite);
  expectOf(request, ["usd", "tokens"], "a number above 0", (value) => Number.isFinite(value) && Number(value) > 0);
}

function expectOf(given: object, keys: string[], what: string, suits: (value: unknown) => boolean): void {
  const stray = Object.entries(given).find(
    ([key, value]) => keys.includes(key) && value !== undefined && !suits(value),
  );
  if (stray) throw new UserError(`"${stray[0]}" must be ${what}`);
}
