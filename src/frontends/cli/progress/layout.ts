// Lays a board out with listr2. The engine decides what runs, so listr2's tasks are only rows and are never started.
import {
  color,
  DefaultRenderer,
  Listr,
  ListrEventManager,
  ListrLogger,
  ListrTaskState,
  ProcessOutput,
  Spinner,
  type ListrDefaultRendererTask as Task,
} from "listr2";
import type { StepStatus } from "../../../model/run.ts";
import { clip } from "../../../model/text.ts";
import { joined, LOOKS, padded, widthOf } from "../../../views/text.ts";
import type { Paint } from "../text/style.ts";
import type { Board } from "./board.ts";

/** listr2 has no state for a step that is held up, so one that a run never reaches lends its icon. */
const STATES: Record<StepStatus, ListrTaskState> = {
  pending: ListrTaskState.WAITING,
  running: ListrTaskState.STARTED,
  done: ListrTaskState.COMPLETED,
  skipped: ListrTaskState.SKIPPED,
  deadlettered: ListrTaskState.FAILED,
  waiting: ListrTaskState.ROLLED_BACK,
  blocked: ListrTaskState.ROLLED_BACK,
  cancelled: ListrTaskState.ROLLED_BACK,
};

/** It turns with each frame, and keeps no timer of its own. */
class FrameSpinner extends Spinner {
  override start(): void {}
}

/** Questions and notes need the terminal while the board is up. */
class SharedOutput extends ProcessOutput {
  override hijack(): void {}
}

/** Gives the function that turns a board into lines. */
export async function openLayout(maxRows: number): Promise<(board: Board, paint: Paint, columns: number) => string[]> {
  const blanks = Array.from({ length: maxRows }, () => ({ title: " ", task: () => {} }));
  const { tasks } = new Listr<unknown, "default", "default">(blanks, {
    exitOnError: false,
    registerSignalListeners: false,
  });
  // A task is drawn only once it has been found enabled.
  await Promise.all(tasks.map((task) => task.check(undefined)));
  const shown: Task[] = [];
  const spinner = new FrameSpinner();
  const renderer = new DefaultRenderer(
    shown,
    {
      spinner,
      formatOutput: "truncate",
      logger: new ListrLogger({ useIcons: true, processOutput: new SharedOutput() }),
      icon: { WAITING: LOOKS.pending.mark, ROLLED_BACK: LOOKS.blocked.mark },
      color: { ROLLED_BACK: (icon = "") => color.yellow(icon) },
    },
    new ListrEventManager(),
  );
  await renderer.render();

  return (board, paint, columns) => {
    const longest = (key: "name" | "time"): number => Math.max(0, ...board.rows.map((row) => widthOf(row[key])));
    const nameWidth = Math.min(longest("name"), Math.floor(columns * 0.4));
    const timeWidth = longest("time");
    shown.splice(0, Infinity, ...tasks.slice(0, board.rows.length));
    for (const [at, task] of shown.entries()) {
      const { status, name, time, remarks, activity } = board.rows[at] as Board["rows"][number];
      // Children differ at the end of their names.
      const label = name.length > nameWidth ? `…${name.slice(1 - nameWidth)}` : padded(name, nameWidth);
      const details = joined([time.padStart(timeWidth), remarks], "  ");
      task.title = joined([label, paint("dim", details), activity], "  ");
      task.state = STATES[status];
    }
    spinner.spin();
    return [
      `${paint("bold", board.title)}  ${clip(board.facts, columns - board.title.length - 3)}`,
      ...renderer.create().split("\n"),
      ...board.footer.map((line) => paint("dim", clip(line, columns - 1))),
    ];
  };
}
