// The view that a terminal gets: a board of steps that redraws in place, under the lines that are worth keeping.
import type { Watched } from "../../../runs/drive/drive.ts";
import { type RunView, viewOf } from "../../../views/run.ts";
import type { Display } from "../attend.ts";
import { painter } from "../text/style.ts";
import { boardOf } from "./board.ts";
import { openLayout } from "./layout.ts";
import { narrate } from "./narrate.ts";

const FRAME_MS = 125;
/** A view costs time for each step, so a large run gets a new one less often. */
const MS_PER_STEP = 0.1;
const MAX_ROWS = 40;

export async function liveDisplay(out: NodeJS.WriteStream): Promise<Display> {
  const paint = painter(out);
  const layout = await openLayout(MAX_ROWS);
  const activity = new Map<number, string>();
  let run: Watched | undefined;
  let seen: { view: RunView; at: number } | undefined;
  let stale = false;
  let lines = "";
  let shown = true;
  let timer: NodeJS.Timeout | undefined;

  const frame = (watched: Watched): string[] => {
    const { state } = watched;
    const now = Date.now();
    if (!seen || (stale && now - seen.at >= state.nodes.size * MS_PER_STEP)) {
      seen = { view: viewOf(state, { live: true, folder: "" }), at: now };
      stale = false;
    }
    const height = Math.min(MAX_ROWS, (out.rows || 24) - 4);
    const board = boardOf(seen.view, watched, activity, height, now);
    return layout(board, paint, out.columns || 80);
  };

  const draw = (): void => {
    clearTimeout(timer);
    timer = undefined;
    if (!shown) return;
    redraw(out, lines, run ? frame(run) : []);
    lines = "";
    // With nothing running nothing moves, so a run that waits costs no CPU.
    if (run && (stale || run.state.running.size > 0)) schedule();
  };
  const schedule = (): void => {
    timer ??= setTimeout(draw, FRAME_MS).unref();
  };
  const hide = (): void => {
    if (shown) redraw(out, lines, []);
    else out.write(lines);
    lines = "";
    shown = false;
  };

  out.on("resize", draw);
  return {
    say(line) {
      lines += `${line}\n`;
      draw();
    },
    events(events, watched) {
      for (const event of events) {
        if (event.type === "attempt-finished" || event.type === "gate-finished") activity.delete(event.job);
        const line = narrate(event, watched);
        if (line && !line.passing) lines += `${paint(line.tone, line.mark)} ${line.text}\n`;
      }
      run = watched;
      stale = true;
      schedule();
    },
    activity(job, text) {
      activity.set(job, text);
    },
    async aside(use) {
      hide();
      try {
        return await use();
      } finally {
        shown = true;
        schedule();
      }
    },
    close() {
      out.off("resize", draw);
      hide();
      run = undefined;
    },
  };
}

/**
 * The cursor rests above the frame, and each drawing erases from there down. So no count of lines has to survive a
 * resize, which rewraps them. Wrapping is off while the frame is written, so that each of its lines takes one row.
 */
function redraw(out: NodeJS.WriteStream, lines: string, frame: string[]): void {
  const board = frame.length > 0 ? `\u001b[?7l\n${frame.join("\n")}\u001b[?7h\r\u001b[${frame.length}A` : "";
  out.write(`\r\u001b[J${lines}${board}`);
}
