// A renderer for listr2. Its default one draws every task, counts lines to erase them, which a resize upsets, and holds
// back other output until the end. This one keeps to the screen, and prints a task's output above the board for good.
import {
  type ListrEventManager,
  ListrEventType,
  type ListrRenderer,
  ListrTaskEventType,
  type ListrTaskObject,
  Spinner,
} from "listr2";
import type { Board } from "../../../views/progress/board.ts";
import { painter } from "../text/style.ts";
import { layOut } from "./layout.ts";

const FRAME_MS = 125;
const MAX_ROWS = 40;

interface Options {
  out: NodeJS.WriteStream;
  /** What to draw in so many rows, and whether it will change with no further event. */
  frame(height: number): { board: Board; moving: boolean } | undefined;
}

export class BoardRenderer implements ListrRenderer {
  /** listr2 looks only at stdout, and under `--json` the terminal is stderr. */
  static nonTTY = true;
  static rendererOptions: Options;
  static rendererTaskOptions: Record<string, never>;

  readonly #spinner = new Spinner();
  #unprinted = "";
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly tasks: ListrTaskObject<unknown, typeof BoardRenderer, typeof BoardRenderer>[],
    private readonly options: Options,
    private readonly events?: ListrEventManager,
  ) {}

  render(): void {
    for (const task of this.tasks) {
      task.on(ListrTaskEventType.OUTPUT, (text) => {
        this.#unprinted += `${text}\n`;
      });
      task.on(ListrTaskEventType.STATE, () => {
        if (task.isPrompt()) this.#write([]);
      });
    }
    this.events?.on(ListrEventType.SHOULD_REFRESH_RENDER, this.#schedule);
    this.options.out.on("resize", this.#draw);
  }

  end(): void {
    this.events?.off(ListrEventType.SHOULD_REFRESH_RENDER, this.#schedule);
    this.options.out.off("resize", this.#draw);
    clearTimeout(this.#timer);
    this.#write([]);
  }

  readonly #schedule = (): void => {
    this.#timer ??= setTimeout(this.#draw, FRAME_MS).unref();
  };

  readonly #draw = (): void => {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.tasks.some((task) => task.isPrompt())) return;
    const { out } = this.options;
    const frame = this.options.frame(Math.min(MAX_ROWS, (out.rows || 24) - 4));
    this.#spinner.spin();
    this.#write(frame ? layOut(frame.board, this.#spinner.fetch(), painter(out), out.columns || 80) : []);
    // A run that waits draws nothing, and so costs no CPU.
    if (frame?.moving) this.#schedule();
  };

  /**
   * The cursor rests above the board, and each drawing erases from there down. So no count of lines has to survive a
   * resize, which rewraps them. Wrapping is off while the board is written, so that each of its lines takes one row.
   */
  #write(lines: string[]): void {
    const board = lines.length > 0 ? `\u001b[?7l\n${lines.join("\n")}\u001b[?7h\r\u001b[${lines.length}A` : "";
    this.options.out.write(`\r\u001b[J${this.#unprinted}${board}`);
    this.#unprinted = "";
  }
}
