import { accessSync, constants, existsSync } from "node:fs";
import { resolve } from "node:path";
import { readFrom } from "./files.ts";
import type { Launch } from "./starter.ts";
import { which } from "./which.ts";

/** Linux limits each argument or variable, and both systems their sum: macOS to 1 MB, Linux usually to 2 MB. */
const MAX_ONE_BYTES = process.platform === "linux" ? 131_071 : Number.POSITIVE_INFINITY;
const MAX_ALL_BYTES = process.platform === "linux" ? 2_000_000 : 1_000_000;

const TOO_LARGE = "too large for a command line; pass a large output as a path, with steps.<id>.file";

/** Why no system could start this command. */
export function whyUnstartable({ argv, cwd, env }: Launch): string | undefined {
  if (!argv[0]) return "the command is empty";
  if (cwd.includes("\0")) return "the folder's name holds a NUL byte";
  let total = 0;
  const check = (value: string, name?: string): string | undefined => {
    const size = (value.length < 1000 ? value.length : Buffer.byteLength(value)) + (name ? name.length + 1 : 0);
    total += size + 9;
    if (size <= MAX_ONE_BYTES && !value.includes("\0") && !name?.includes("\0")) return undefined;
    const what = name ? `the variable ${name}` : "an argument";
    return size > MAX_ONE_BYTES ? `E2BIG: ${what} is ${TOO_LARGE}` : `${what} holds a NUL byte`;
  };
  let fault: string | undefined;
  for (const argument of argv) fault ??= check(argument);
  for (const name in env) fault ??= check(env[name] ?? "", name);
  if (total > MAX_ALL_BYTES) fault ??= `E2BIG: the arguments and variables are ${TOO_LARGE}`;
  return fault;
}

/** Whether a reason from `whyUnstartable` lies in the values given, so that the program itself may be sound. */
export function blamesValues(reason: string): boolean {
  return reason.endsWith(TOO_LARGE) || reason.endsWith("a NUL byte");
}

/** Tells a shell's 126 or 127 from the program's own. Asking only afterwards keeps the usual path short. */
export function whyNotStarted({ argv, cwd, env }: Launch, code: number): string | undefined {
  if (code !== 126 && code !== 127) return undefined;
  const [program = ""] = argv;
  const path = which(program, env, cwd);
  if (path) {
    const interpreter = interpreterOf(path);
    const missing = interpreter && !existsSync(resolve(cwd, interpreter));
    return missing ? `${program} needs ${JSON.stringify(interpreter)}, which was not found` : undefined;
  }
  const exists = program.includes("/") ? existsSync(resolve(cwd, program)) : code === 126;
  return `${program} ${exists ? "is not executable" : "was not found"}`;
}

/** The system blames the program when the folder is at fault. */
export function whyNotEntered(cwd: string): string | undefined {
  try {
    accessSync(`${cwd}/.`, constants.X_OK);
    return undefined;
  } catch {
    return `cannot enter ${cwd}`;
  }
}

function interpreterOf(path: string): string | undefined {
  try {
    return /^#![ \t]*([^ \t\n]+)/.exec(readFrom(path, 0, 256).toString())?.[1];
  } catch {
    // A program may be run without being readable.
    return undefined;
  }
}
