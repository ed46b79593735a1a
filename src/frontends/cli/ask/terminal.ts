import { UserError } from "../../../model/errors.ts";
import { EXIT_CODES } from "../../../model/run.ts";

/** Whether there is a person to put a question to. */
export function canAsk(): boolean {
  return Boolean(process.stderr.isTTY && process.stdin.isTTY);
}

/**
 * Puts a question, on stderr so that `--json` stays one document. A prompt reads Ctrl-C and Ctrl-D itself: no signal
 * arrives for the one, and after the other it would never settle.
 */
export async function put<Config, T>(
  prompt: (config: Config, context: { output: NodeJS.WriteStream; signal: AbortSignal }) => Promise<T>,
  config: Config,
  signal?: AbortSignal,
): Promise<T> {
  const end = new AbortController();
  const abort = (): void => end.abort();
  const onKey = (key: string): void => void (key === "\u0004" && setImmediate(() => process.stdin.isRaw || abort()));
  signal?.throwIfAborted();
  signal?.addEventListener("abort", abort);
  process.stdin.on("keypress", onKey);
  try {
    return await prompt(config, { output: process.stderr, signal: end.signal });
  } catch (error) {
    const left = end.signal.aborted ? !signal?.aborted : error instanceof Error && error.name === "ExitPromptError";
    throw left ? new UserError("cancelled at the question", undefined, EXIT_CODES.cancelled) : error;
  } finally {
    process.stdin.off("keypress", onKey);
    signal?.removeEventListener("abort", abort);
  }
}
