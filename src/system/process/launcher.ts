// Forking Node costs milliseconds and blocks the event loop; forking a shell costs a tenth of that. So short commands
// are started by long-lived shells, each running one at a time in a session of its own. A launcher reads requests on
// its stdin and answers on its stderr, and commands inherit neither. Their output goes through FIFOs.

import { type ChildProcess, spawn } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import type { Socket } from "node:net";
import { MARKS, marksWith } from "./marks.ts";
import { OutputPipe } from "./output-pipe.ts";
import { type Dialect, leaderSetUp, NO_FOLDER, REPORT, type Recipient } from "./request.ts";
import { type Ending, endingOf, type OutputListeners } from "./starter.ts";
import { leaders } from "./tree.ts";
import { toolPath } from "./watchdog.ts";

export class Launcher implements Recipient {
  readonly kind: string;
  readonly pid: number | undefined;
  /** Resolves to the reason when the shell could not be set up. */
  readonly ready: Promise<string | undefined>;
  readonly marks: string;
  readonly exported = new Map<string, string>();
  private readonly shell: ChildProcess;
  private outputs: OutputPipe[] = [];
  private said = "";
  private closed = false;
  private onAnswer: ((ending: Ending, said: string) => void) | undefined;

  constructor(
    dialect: Dialect,
    readonly mark: string,
    readonly pipes: string,
    onGone: () => void,
  ) {
    this.marks = marksWith(mark);
    this.kind = dialect.kind;
    this.shell = spawn(dialect.program, dialect.argv.slice(1), {
      argv0: dialect.argv[0],
      cwd: "/",
      env: { ...dialect.env, [MARKS]: this.marks },
      stdio: ["pipe", "ignore", "pipe"],
      detached: true,
    });
    this.pid = this.shell.pid;
    if (this.pid) leaders.add(this.pid);
    const gone = (ending: Ending): void => {
      this.closed = true;
      if (this.pid) leaders.delete(this.pid);
      this.answer(ending);
      onGone();
    };
    this.shell.on("error", (error) => gone({ end: "unstartable", message: error.message }));
    this.shell.on("exit", (_, signal) =>
      gone(
        signal
          ? { end: "signal", signal }
          : { end: "unstartable", message: this.said.trim() || "its launcher ended early" },
      ),
    );
    for (const stream of this.shell.stdio ?? []) (stream as Socket | null)?.on("error", () => {}).unref();
    this.shell.stderr?.on("data", (chunk: Buffer) => this.hear(chunk.toString()));
    this.ready = this.setUp(dialect);
  }

  /** A step may have emptied the temporary folder. */
  get usable(): boolean {
    return !this.closed && this.outputs.length > 0 && existsSync(`${this.pipes}out`) && existsSync(`${this.pipes}err`);
  }

  /** Calls `onEnd` when the command's first process has ended. Output may follow until `drain`. */
  start(dialect: Dialect, cwd: string, listeners: OutputListeners, onEnd: (ending: Ending) => void): void {
    for (const [index, pipe] of this.outputs.entries()) pipe.listener = listeners[index];
    this.shell.ref();
    this.onAnswer = (ending, said) =>
      onEnd(said.includes(NO_FOLDER) ? { end: "unstartable", message: `cannot enter ${cwd}` } : ending);
    this.shell.stdin?.write(dialect.frame(dialect.request(this)));
  }

  drain(): void {
    for (const pipe of this.outputs) pipe.drain();
    this.shell.unref();
  }

  /** Ends the shell alone, so that it starts nothing more. */
  kill(): void {
    this.closed = true;
    this.shell.kill("SIGKILL");
  }

  close(): void {
    this.kill();
    for (const stream of this.shell.stdio ?? []) stream?.destroy();
    for (const pipe of this.outputs.splice(0)) pipe.close();
    rmSync(this.pipes, { recursive: true, force: true });
  }

  private async setUp({ check, quote, frame }: Dialect): Promise<string | undefined> {
    const paths = [`${this.pipes}out`, `${this.pipes}err`];
    const [ending, said] = await new Promise<[Ending, string]>((resolve) => {
      this.onAnswer = (...answer) => resolve(answer);
      this.shell.stdin?.write(
        frame(
          `${check ?? ":"}; ${leaderSetUp(this.mark)}; PATH=${quote(toolPath())} mkfifo ${paths.map(quote).join(" ")}; ${REPORT}`,
        ),
      );
    });
    if (ending.end === "unstartable") return ending.message;
    // A bash that complains as it starts, say of a missing locale, would do so for each script.
    if (ending.end === "signal" || ending.code !== 0 || (check && !said.startsWith("\0")))
      return said.replace(/\0.*/s, "").trim() || "its pipes could not be made";
    for (const path of paths) this.outputs.push(new OutputPipe(path));
    return undefined;
  }

  private hear(text: string): void {
    this.said += text;
    const report = /\0=(\d+)\n/.exec(this.said);
    if (report) this.answer(endingOf(Number(report[1]), report.index > 0));
  }

  private answer(ending: Ending): void {
    const { onAnswer, said } = this;
    this.onAnswer = undefined;
    this.said = "";
    onAnswer?.(ending, said);
  }
}
