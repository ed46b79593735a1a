import type { Executor } from "../model/job.ts";
import { type DriveOptions, drive, type Observer, type Watched } from "../runs/drive/drive.ts";
import type { Site } from "../runs/store/site.ts";
import type { RunView } from "../views/run.ts";
import { observersFor } from "./observers.ts";

/** Drives a stored run in this process. Every front end comes through here, so each run gets the same integrations. */
export async function continueRun(site: Site, id: string, options: DriveOptions = {}): Promise<RunView> {
  const observers = [...(options.observers ?? []), ...(await observersFor(site, id)), onIssue()];
  return drive(site, id, { executor: onWorkers, ...options, observers });
}

function onWorkers(run: Watched): Promise<Executor> | undefined {
  return run.state.manifest.options.queue ? import("./queue.ts").then((api) => api.queueExecutor(run)) : undefined;
}

/** The progress comment of a run that came from an issue. */
function onIssue(): Observer {
  let comment: Promise<Observer> | undefined;
  return {
    events(events, run) {
      const { issue } = run.state.manifest.options;
      if (!issue) return;
      comment ??= import("../integrations/github/progress.ts").then(
        ({ ProgressComment }) => new ProgressComment(issue),
      );
      void comment.then((observer) => observer.events?.(events, run));
    },
    close: async () => (await comment)?.close?.(),
  };
}
