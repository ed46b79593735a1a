// What a person asks of a run. The run is driven by a process of its own, so that it outlives the dashboard.
import { REQUESTS, type Steering } from "../../../model/request.ts";
import { inBackground } from "../../../service/detach.ts";
import type { Site } from "../../../service/site.ts";
import { sendRequest } from "../../../service/steer.ts";
import type { OpenRuns } from "./watch.ts";

/** `request` is as it came: the service checks its shape. */
export function act(site: Site, runs: OpenRuns, id: string, request: Steering): Promise<unknown> {
  // A cancelled run may take a while to stop its steps, which shows on the page.
  const send = () => sendRequest(site, id, request, { drive: inBackground(site, id), remote: true, promptly: true });
  return REQUESTS[request.kind]?.continues ? runs.starting(id, send) : send();
}
