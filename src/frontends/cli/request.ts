import type { Request } from "../../model/request.ts";
import { inert } from "../../model/text.ts";
import type { Site } from "../../runs/store/site.ts";
import { submit } from "../../runs/store/submit.ts";
import { confirm } from "./ask/confirm.ts";
import type { RequestFlags } from "./options.ts";
import { note } from "./print.ts";

/** After a request that lets a run go on: drives the run, unless it is `live` in another process. */
export async function goOn(
  site: Site,
  id: string,
  live: boolean,
  done: string,
  flags: RequestFlags & { explicit?: boolean },
): Promise<void> {
  if (live || !flags.resume) return confirm(site, id, `${done}\n${whatNow(id, live)}`, flags);
  note(inert(done));
  const { driveOrDetach } = await import("./attend.ts");
  await driveOrDetach(site, id, flags);
}

/** Sends a request and says that it was taken. */
export async function steer(
  site: Site,
  id: string,
  request: Request,
  done: string,
  flags: { json?: boolean },
): Promise<void> {
  const { live } = await submit(site, id, request);
  confirm(site, id, live ? done : `${done}\n${whatNow(id, live)}`, flags);
}

export function whatNow(id: string, live: boolean): string {
  return live
    ? `The run goes on in its own process. Watch it: crew logs ${id} --follow`
    : `Nothing is driving the run. Continue it: crew resume ${id}`;
}
