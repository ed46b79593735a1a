// What the shell that starts a command is told. All foreign text goes in single quotes or in arguments.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { shellQuote } from "../../model/text.ts";
import { MARKS, tagCommand } from "./marks.ts";
import { hasProcfs } from "./procfs.ts";
import type { Launch } from "./starter.ts";
import { toolPath } from "./watchdog.ts";
import { which } from "./which.ts";

/** dash forks fastest, and does not read its requests a byte at a time as bash does. */
export const SHELL: string = existsSync("/bin/dash") ? "/bin/dash" : "/bin/sh";

/**
 * What a launcher says on its stderr: the first when the folder is missing, the second always, with the status. Each
 * starts with a NUL byte, which no command can hold, because bash quotes a killed command's whole text there.
 */
export const NO_FOLDER = "\0no-folder";
export const REPORT: string = String.raw`printf '\000=%d\n' "$?" >&2`;
/** Any pipe takes this much without a reader. */
const PIPE_BYTES = 4096;
const ENV = "/usr/bin/env";
const EXPORTABLE = /^[A-Za-z_]\w*$/;
/** Names that some shell computes, checks or refuses to set, or that macOS keeps from a shell. */
const RESERVED =
  /^(?:BASH\w*|SHELLOPTS|E?UID|PPID|GROUPS|OPTIND|IFS|LINENO|S?RANDOM|SECONDS|EPOCH\w+|FUNCNAME|HISTCMD|DIRSTACK|DYLD_\w+)$/;

export const GROUP_SIGNALS = "HUP INT QUIT TERM USR1 USR2";
/** Lets a shell outlive a command's `kill 0`. Commands do not inherit it. */
export const OUTLIVE_SIGNALS: string = `trap : ${GROUP_SIGNALS}`;

/** What a session's leader runs first. */
export function leaderSetUp(mark: string): string {
  return `${hasProcfs ? `${tagCommand(mark)}; ` : ""}${OUTLIVE_SIGNALS}`;
}

export function fitsShell(name: string): boolean {
  return EXPORTABLE.test(name) && !RESERVED.test(name);
}

/** Whether `env` has -S, once that has been asked. */
let envSplits: boolean | undefined;

/** The variables that a shell can pass on, and an argv that sets the others. */
export function throughShell({ argv, env }: Launch): { argv: string[]; variables: [string, string][] } {
  const variables: [string, string][] = [];
  const others: [string, string][] = [];
  for (const name in env) {
    const value = env[name];
    if (value === undefined || name === MARKS || name === "PWD") continue;
    if (fitsShell(name)) variables.push([name, value]);
    else others.push([name, value]);
  }
  if (others.length === 0) return { argv, variables };
  // Every user of the machine can read arguments, so `env` gets each value in a variable, which it then removes.
  const carried = others.map(([name, value], index) => ({ name, value, carrier: `CREW_VARIABLE_${index + 1}` }));
  for (const { carrier, value } of carried) variables.push([carrier, value]);
  const wordsOf = (setting: (name: string, carrier: string) => string): string =>
    [
      ...carried.map(({ carrier }) => `-u ${carrier}`),
      "--",
      ...carried.map(({ name, carrier }) => setting(name, carrier)),
    ].join(" ");
  envSplits ??= spawnSync(ENV, ["-S", `${SHELL} -c :`], { env: {}, stdio: "ignore" }).status === 0;
  // Without -S, as in BusyBox, a shell fills the values in. They are then arguments only until `env` starts the program.
  const setter = envSplits
    ? [ENV, "-S", wordsOf((name, carrier) => `'${name.replace(/['\\]/g, "\\$&")}'=\${${carrier}}`)]
    : [SHELL, "-c", `exec ${ENV} ${wordsOf((name, carrier) => `${shellQuote(name)}="$${carrier}"`)} "$@"`, "sh"];
  // `env` would take a program with "=" in its path for one more variable; `nice` passes it on unchanged.
  const shield = argv[0]?.includes("=") ? [which("nice", { PATH: toolPath() }, "/") ?? "nice", "-n", "0"] : [];
  return { argv: [...setter, ...shield, ...argv], variables };
}

/** Whether a request can carry this input. */
export function fitsRequest(stdin: Launch["stdin"]): stdin is string | Uint8Array | undefined {
  if (stdin === undefined) return true;
  return (typeof stdin === "string" || stdin instanceof Uint8Array) && Buffer.byteLength(stdin) <= PIPE_BYTES;
}

/** The shell that one launch needs its launcher to be, and what to tell it. */
export interface Dialect {
  /** Launchers of one kind can stand in for each other. */
  kind: string;
  program: string;
  /** With the name that the shell goes by. */
  argv: string[];
  env: Record<string, string>;
  /** Source that ends a shell which will not do. */
  check?: string;
  quote(text: string): string;
  /** Makes source ready for the shell's stdin. */
  frame(source: string): string;
  request(to: Recipient): string;
}

/** What a request has to know of the launcher that gets it. */
export interface Recipient {
  marks: string;
  /** The folder of its FIFOs, with a final slash. */
  pipes: string;
  /** The variables that earlier requests have left in it. A request that changes them notes that here. */
  exported: Map<string, string>;
}

/** Any launch can be started by a subshell of `sh` that becomes its program. */
export function execFor(launch: Launch): Dialect {
  return {
    kind: "sh",
    program: SHELL,
    argv: ["sh", "-s", "crew-launcher"],
    env: {},
    quote: shellQuote,
    frame: (source) => `${source}\n`,
    request: ({ marks, pipes }) => requestFor(launch, marks, pipes),
  };
}

export function enter(quotedFolder: string): string {
  return `cd -P ${quotedFolder} || { printf '${printfFormat(NO_FOLDER)}' >&2; exit 1; }`;
}

/** The line that a launcher runs. */
export function requestFor(launch: Launch, marks: string, pipes: string): string {
  const { cwd, env, stdin } = launch;
  if (!fitsRequest(stdin)) throw new Error("a launcher takes only a short input");
  const { argv, variables } = throughShell(launch);
  let exports = `export ${MARKS}=${shellQuote(marks)}${env.PWD === undefined ? "" : " PWD"}`;
  for (const [name, value] of variables) exports += ` ${name}=${shellQuote(value)}`;
  const subshell =
    `(${enter(shellQuote(resolve(cwd)))}; ` +
    `unset OLDPWD${env.PWD === undefined ? " PWD" : ""}; ${exports}; ` +
    `exec ${argv.map(shellQuote).join(" ")}${launch.remarks ? " 3>&2" : ""} >${shellQuote(`${pipes}out`)} 2>${shellQuote(`${pipes}err`)})`;
  if (!stdin?.length) return `${subshell} </dev/null; ${REPORT}`;
  return `printf -- '${printfFormat(stdin)}' 2>/dev/null | ${subshell}; ${REPORT}`;
}

/** A format that prints exactly these bytes, and can stand in single quotes. */
function printfFormat(input: string | Uint8Array): string {
  return Buffer.from(input)
    .toString("latin1")
    .replace(/[^ -~]|['%\\]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`);
}
