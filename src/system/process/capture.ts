import { constants } from "node:os";
import { describeEnd, type RunOptions, runProcess } from "./run.ts";

export interface Captured {
  /** 128+n after signal n. */
  code: number;
  stdout: Buffer;
  stderr: string;
}

/**
 * Runs a short, trusted program such as git and collects its output. A program that cannot start gives code 127 and
 * the reason in `stderr`. An abort rejects with the signal's reason.
 */
export async function capture(
  command: string[],
  options: Pick<RunOptions, "cwd" | "env" | "stdin" | "signal">,
): Promise<Captured> {
  const stdout: Buffer[] = [];
  const stderr: Buffer[] = [];
  const result = await runProcess({
    ...options,
    command,
    short: true,
    trusted: true,
    onStdout: (chunk) => stdout.push(chunk),
    onStderr: (chunk) => stderr.push(chunk),
  });
  const output = { stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString() };
  if (result.end === "exit") return { code: result.code, ...output };
  if (result.end === "signal") return { code: 128 + constants.signals[result.signal as NodeJS.Signals], ...output };
  options.signal?.throwIfAborted();
  return { code: 127, stdout: output.stdout, stderr: `${command[0]} ${describeEnd(result)}` };
}
