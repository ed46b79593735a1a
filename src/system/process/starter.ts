// The one interface through which processes start. A sandbox is a starter that changes the launch and passes it on.
import { constants } from "node:os";
import type { Readable } from "node:stream";
import type { Family } from "./tree.ts";

export type Starter = (launch: Launch) => Promise<Child>;

export interface Launch {
  argv: string[];
  cwd: string;
  /** The complete environment. A `PWD` in it is set to `cwd`. */
  env: Record<string, string>;
  /** Text and bytes are written, and stdin is then closed. With a stream, it stays open until that ends. */
  stdin?: string | Uint8Array | Readable;
  /** The command gets descriptor 3, to remark there on a signal as the shell that starts it would. */
  remarks?: true;
}

/** A command that is ready to start. */
export interface Child {
  /** Calls `onEnd` when the command's first process has ended. Output may follow until `release`. */
  start(onOutput: OutputListeners, onEnd: (ending: Ending) => void): void;
  /** How to find what it started, once it has ended or is to be stopped. */
  family(ended: boolean): Family;
  /** Delivers the last output, now that the family is dead. `clean`: it ended by itself and left nothing running. */
  release(clean: boolean): void | Promise<void>;
  /** After `release`: why the command never ran, if the exit code was not its own. */
  fault?(): string | undefined;
}

export type OutputListeners = [stdout: (chunk: Buffer) => void, stderr: (chunk: Buffer) => void];

export type Ending =
  { end: "exit"; code: number } | { end: "signal"; signal: string } | { end: "unstartable"; message: string };

/** A shell gives 128+n for both `exit` and a signal, but remarks on the signal ("Killed"), bar SIGINT and SIGPIPE. */
export function endingOf(code: number, remarked: boolean): Ending {
  const signal = remarked && Object.entries(constants.signals).find(([, number]) => number === code - 128)?.[0];
  return signal ? { end: "signal", signal } : { end: "exit", code };
}
