// The view that a terminal gets: a board of steps that redraws in place, under the lines that are worth keeping.
// To listr2 the run is one task. Its steps cannot be tasks: listr2 starts a fixed list itself and ends each task once,
// while steps are started by the scheduler, added in mid-run and retried after they have failed.
import { Listr, ListrEventType, ListrPromptAdapter, type ListrTaskWrapper } from "listr2";
import type { Watched } from "../../../service/continue.ts";
import { boardOf } from "../../../views/progress/board.ts";
import { hasJobs } from "../../../views/progress/live-run.ts";
import { narrate } from "../../../views/progress/narrate.ts";
import { type RunView, viewOf } from "../../../views/run.ts";
import { painter } from "../text/style.ts";
import type { Display } from "./display.ts";
import { BoardRenderer } from "./renderer.ts";

/** A view costs time for each step, so a large run gets a new one less often. */
const MS_PER_STEP = 0.1;

type Task = ListrTaskWrapper<unknown, typeof BoardRenderer, typeof BoardRenderer>;

/** Tells the renderer when a question has the terminal. */
class Question extends ListrPromptAdapter {
  async run<T>(ask: () => Promise<T>): Promise<T> {
    this.reportStarted();
    try {
      return await ask();
    } finally {
      this.reportCompleted();
    }
  }
}

export async function liveDisplay(out: NodeJS.WriteStream): Promise<Display> {
  const paint = painter(out);
  const activity = new Map<number, string>();
  let run: Watched | undefined;
  let seen: { view: RunView; at: number } | undefined;
  let stale = false;

  const frame = (height: number) => {
    if (!run) return undefined;
    const now = Date.now();
    if (!seen || (stale && now - seen.at >= seen.view.steps.length * MS_PER_STEP)) {
      seen = { view: viewOf(run.state, { live: true, folder: "" }), at: now };
      stale = false;
    }
    return { board: boardOf(seen.view, run, activity, height, now), moving: stale || hasJobs(run) };
  };

  const list = new Listr<unknown, typeof BoardRenderer, typeof BoardRenderer>([], {
    renderer: BoardRenderer,
    rendererOptions: { out, frame },
    // The first Ctrl-C stops the run in good order, which listr2's handler would cut short.
    registerSignalListeners: false,
  });
  const started = new Promise<[Task, () => void]>((resolve) => {
    list.add({ task: (_, task) => new Promise<void>((finish) => resolve([task, finish])) });
  });
  const ended = list.run();
  const [task, finish] = await started;

  return {
    say(line) {
      task.output = line;
    },
    events(events, watched) {
      for (const event of events) {
        if (event.type === "attempt-finished" || event.type === "gate-finished") activity.delete(event.job);
        const line = narrate(event, watched);
        if (line && !line.passing) task.output = `${paint(line.tone, line.mark)} ${line.text}`;
      }
      run = watched;
      stale = true;
      list.events.emit(ListrEventType.SHOULD_REFRESH_RENDER);
    },
    activity(job, text) {
      activity.set(job, text);
    },
    aside: (ask) => task.prompt(Question).run(ask),
    async close() {
      finish();
      await ended;
    },
  };
}
