// The command gates of one repository run side by side on a machine, unless one has to be alone.
import { realpathSync } from "node:fs";
import { join } from "node:path";
import type { GateJob } from "../../model/job.ts";
import { digest } from "../../system/git/files.ts";
import { type Place, standInLine, TICKETS } from "../../system/process/line.ts";
import type { JobContext } from "./context.ts";
import { requireInPlace } from "./machine.ts";

export interface Turn {
  /** To lay over the command's environment. */
  env: Record<string, string>;
  /** Says whether no other gate overlapped it. */
  end(): boolean;
}

/** Undefined if the job was stopped while it waited. */
export async function takeTurn(job: GateJob, context: JobContext): Promise<Turn | undefined> {
  const { signal, activity } = context;
  // Otherwise a ticket would make the folders again where a moved repository used to be.
  requireInPlace(context.repo, context.root);
  let waited = false;
  const onWait = ({ pid }: { pid: number }): void => {
    waited = true;
    const whose = pid === process.pid ? "" : ` of process ${pid}`;
    activity(job.alone ? `waiting to run alone, after a gate${whose}` : `waiting for a gate${whose} that runs alone`);
  };
  const places: Place[] = [];
  const end = (): boolean => places.map((place) => place.leave()).every(Boolean);
  try {
    for (const line of linesOf(context)) {
      const place = await standInLine(line, { alone: job.alone === true, signal, onWait });
      if (!place) return void end();
      places.push(place);
    }
  } catch (error) {
    end();
    throw error;
  }
  if (waited) activity("");
  const tickets = [context.env[TICKETS] ?? [], places.map(({ ticket }) => ticket)].flat();
  return { env: { [TICKETS]: tickets.join(" ") }, end };
}

/** Always in this order, so that no two gates each hold what the other waits for. */
function linesOf({ repo, root, home, cloneOf }: JobContext): string[] {
  const inHome = (name: string): string => join(home, "turns", digest(name));
  return [
    repo ? join(repo.gitDir, "crew", "turns") : inHome(realpathSync(root)),
    ...(cloneOf ? [inHome(cloneOf)] : []),
  ];
}
