import { writeSync } from "node:fs";
import { inert } from "../../model/text.ts";

const opened = new Set<string>();
let lost = false;

/** The one JSON document of a `--json` command. */
export function printJson(value: unknown): void {
  write(`${JSON.stringify(value, null, 2)}\n`);
}

/** Exactly these bytes. */
export function printBytes(bytes: Buffer): void {
  write(bytes);
}

export function print(text: string): void {
  if (text) write(text.endsWith("\n") ? text : `${text}\n`);
}

/** Progress and asides, which stay out of what a script reads. */
export function note(text: string): void {
  process.stderr.write(`${text}\n`);
}

/** What a command has to say to a person, which under `--json` leaves stdout to the document. */
export function tell(text: string, { json }: { json?: boolean }): void {
  (json ? note : print)(inert(text));
}

/**
 * A reader that went away must not stop a run. Nor does a full disk, but then the command does not exit 0, since half a
 * patch or report would pass for the whole. Node makes each stream on first use, and it stays that way.
 */
export function guardStreams(): void {
  for (const name of ["stdout", "stderr"] as const) {
    const open = Object.getOwnPropertyDescriptor(process, name)?.get as () => NodeJS.WriteStream;
    const get = (): NodeJS.WriteStream => {
      if (!opened.has(name)) open().on("error", name === "stdout" ? onLostOutput : () => {});
      opened.add(name);
      return open();
    };
    Object.defineProperty(process, name, { get });
  }
}

function onLostOutput({ code, message }: NodeJS.ErrnoException): void {
  if (lost || !["ENOSPC", "EDQUOT", "EFBIG"].includes(code ?? "")) return;
  lost = true;
  note(`crew: the output is incomplete: ${message}\nhint: make room, or send it elsewhere`);
  process.on("exit", () => {
    process.exitCode ||= 1;
  });
}

/** Loading Node's streams takes a fifth of its start-up time, which a command that only prints need not pay. */
function write(text: string | Buffer): void {
  let rest = typeof text === "string" ? Buffer.from(text) : text;
  try {
    // On a file, Node's stream takes a short write for a whole one.
    if (!opened.has("stdout") || process.stdout.writableLength === 0) rest = rest.subarray(writeSync(1, rest));
  } catch {
    // The stream knows how to wait for a full pipe.
  }
  if (rest.length > 0) process.stdout.write(rest);
}
