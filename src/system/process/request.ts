// Turns a command into the line that a launcher runs. All foreign text goes in single quotes.

import { resolve } from "node:path";
import { shellQuote } from "../../model/text.ts";
import { MARKS } from "./marks.ts";
import { toolPath } from "./watchdog.ts";

export interface Command {
  /** argv, or sh source. */
  command: string[] | { script: string };
  cwd: string;
  /** The complete environment. A `PWD` in it is set to `cwd`. */
  env: Record<string, string>;
  /** Written, then closed. */
  stdin?: string | Uint8Array;
}

/**
 * What a launcher says on its stderr: the first when the folder is missing, the second always, with the status. Each
 * starts with a NUL byte, which no command can hold, because bash quotes a killed command's whole text there.
 */
export const NO_FOLDER = "\0no-folder";
export const REPORT: string = String.raw`printf '\000=%d\n' "$?" >&2`;
/** Any pipe takes this much without a reader. */
const PIPE_BYTES = 4096;
const EXPORTABLE = /^[A-Za-z_]\w*$/;
/** Names that some shell computes, checks or refuses to set. */
const RESERVED =
  /^(?:BASH\w*|SHELLOPTS|E?UID|PPID|GROUPS|OPTIND|LINENO|S?RANDOM|SECONDS|EPOCH\w+|FUNCNAME|HISTCMD|DIRSTACK)$/;

export function requestFor(request: Command, marks: string, pipes: string): string {
  const { command, env, stdin } = request;
  let exports = `export ${MARKS}=${shellQuote(marks)}${env.PWD === undefined ? "" : " PWD"}`;
  const unexportable = [];
  for (const name in env) {
    const value = env[name];
    if (value === undefined || name === MARKS || name === "PWD") continue;
    if (EXPORTABLE.test(name) && !RESERVED.test(name)) exports += ` ${name}=${shellQuote(value)}`;
    else unexportable.push(`${name}=${value}`);
  }
  let argv = Array.isArray(command) ? command : ["/bin/sh", "-c", "--", command.script];
  // `env` would take a program with "=" in its path for one more variable; `nice` passes it on unchanged.
  if (unexportable.length > 0 && argv[0]?.includes("=")) argv = ["/usr/bin/nice", "-n", "0", ...argv];
  if (unexportable.length > 0) argv = ["/usr/bin/env", "--", ...unexportable, ...argv];
  const subshell =
    `(cd -P ${shellQuote(resolve(request.cwd))} || { printf '${printfFormat(NO_FOLDER)}' >&2; exit 1; }; ` +
    `unset OLDPWD${env.PWD === undefined ? " PWD" : ""}; ${exports}; ` +
    `exec ${argv.map(shellQuote).join(" ")} >${shellQuote(`${pipes}out`)} 2>${shellQuote(`${pipes}err`)} 3<&-)`;
  if (!stdin?.length) return `${subshell} </dev/null; ${REPORT}\n`;
  if (!hasLongInput(request)) return `printf -- '${printfFormat(stdin)}' 2>/dev/null | ${subshell}; ${REPORT}\n`;
  // The report does not wait for `cat`, which a background child that holds the pipe could keep waiting.
  return `PATH=${shellQuote(toolPath())} cat <&3 2>/dev/null | { ${subshell}; ${REPORT}; }\n`;
}

/** A long input comes from the launcher's descriptor 3, which can end only once. */
export function hasLongInput({ stdin }: Command): boolean {
  return stdin !== undefined && Buffer.byteLength(stdin) > PIPE_BYTES;
}

/** A format that prints exactly these bytes, and can stand in single quotes. */
function printfFormat(input: string | Uint8Array): string {
  return Buffer.from(input)
    .toString("latin1")
    .replace(/[^ -~]|['%\\]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
}
