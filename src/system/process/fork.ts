// Starting bash takes three times as long as forking it. So a plain script runs in a subshell of a launcher that is
// itself bash, and that was started with the same settings as the script's own bash would be.
import { resolve } from "node:path";
import { MARKS } from "./marks.ts";
import { plainLine } from "./plain-script.ts";
import { type Dialect, enter, fitsShell, GROUP_SIGNALS, REPORT } from "./request.ts";
import { bashScriptIn, UNCONFIGURED } from "./script.ts";
import type { Launch } from "./starter.ts";

/** The variables that bash or the C library reads or sets as it starts, or acts on when they are assigned. */
const SETTINGS =
  /^(?:LANG(?:UAGE)?|LC_\w+|(?:LOC|NLS|GCONV_|LD_LIBRARY_)PATH|TEXTDOMAIN\w*|TZ|TZDIR|SHELL|SHLVL|TERM(?:CAP|INFO)?|COLUMNS|LINES|HOST(?:NAME|TYPE|FILE)|OSTYPE|MACHTYPE|PS\d|HIST\w+|MAIL\w*|GLOB(?:IGNORE|SORT)|CDPATH|MALLOC_\w+|GLIBC_\w+)$/;
/** These would change the launcher's own loop, or cannot be assigned as they would be inherited. */
const UNFIT =
  /^(?:TMOUT|POSIX\w+|LD_\w+|COMP_\w+|OPTERR|PIPESTATUS|FUNCNEST|EXECIGNORE|IGNOREEOF|ignoreeof|histchars|_crew\w*)$/;
/** Bash or crew gives these their values. */
const COMPUTED = ["_", "PWD", "OLDPWD", MARKS];

const SIZE_DIGITS = 8;
/** Bash reads a script from a pipe byte by byte, but a known length at once. All on one line, which errors name. */
const LOOP = `while read -rN ${SIZE_DIGITS} _crew_size && read -rN "$_crew_size" _crew_line; do eval "$_crew_line"; done`;
/** Releases differ in how a subshell becomes its last program: 5.1 leaves SHLVL one higher. Add one once it passes the tests. */
const PROVEN = "[[ $BASH_VERSION == 5.2.* ]] || exit";

/** How to run the launch in a subshell, if nobody could tell the difference. */
export function forkFor(launch: Launch): Dialect | undefined {
  const { argv, env, stdin, remarks } = launch;
  const script = bashScriptIn(argv);
  // Without PATH, a new bash has one of its own, which a launcher has lost.
  if (script === undefined || stdin !== undefined || remarks || env.PATH === undefined) return undefined;
  const isGiven = (name: string): boolean => name === "PWD" || (Object.hasOwn(env, name) && roleOf(name) === "plain");
  const line = plainLine(script, isGiven);
  if (line === undefined) return undefined;
  const settings: Record<string, string> = {};
  for (const name in env) {
    const value = env[name];
    if (value === undefined) continue;
    const role = roleOf(name);
    if (role === "unfit") return undefined;
    if (role === "setting") settings[name] = value;
  }
  const bash = argv[0] as string;
  // Bash keeps an inherited OLDPWD only if it is a folder.
  const previous = env.OLDPWD ? [`[[ -d ${quote(env.OLDPWD)} ]] && OLDPWD=${quote(env.OLDPWD)}`] : [];
  return {
    kind: JSON.stringify(settings),
    program: bash,
    argv: [bash, ...UNCONFIGURED, "-o", "pipefail", "-c", LOOP],
    env: settings,
    quote,
    check: PROVEN,
    frame: (text) => String(text.length).padStart(SIZE_DIGITS, "0") + text,
    request({ pipes, exported }) {
      const steps = [
        `trap - ${GROUP_SIGNALS}`,
        enter(quote(resolve(launch.cwd))),
        "unset OLDPWD _crew_size _crew_line",
        "export OLDPWD",
        ...previous,
        `exec </dev/null >${quote(`${pipes}out`)} 2>${quote(`${pipes}err`)}`,
        // A program without #! is run by this very shell.
        "BASH_SUBSHELL=0 SECONDS=0",
        "set -e",
      ];
      // Joined with &&, since after a semicolon bash would not exec the program in `cd dir && program`.
      return `${exportChanges(exported, env)}({ ${steps.join("; ")}; } && ${line}); ${REPORT}`;
    },
  };
}

type Role = "computed" | "setting" | "unfit" | "plain";
const roles = new Map<string, Role>(COMPUTED.map((name) => [name, "computed"]));

function roleOf(name: string): Role {
  let role = roles.get(name);
  if (role) return role;
  if (SETTINGS.test(name)) role = "setting";
  else role = fitsShell(name) && !UNFIT.test(name) ? "plain" : "unfit";
  roles.set(name, role);
  return role;
}

/** Source that takes a launcher from the variables of its last command to these. Most stay as they are. */
function exportChanges(exported: Map<string, string>, env: Launch["env"]): string {
  let source = "";
  for (const name of exported.keys()) {
    if (Object.hasOwn(env, name) && env[name] !== undefined) continue;
    exported.delete(name);
    source += `unset -v ${name}; `;
  }
  for (const name in env) {
    const value = env[name];
    if (value === undefined || value === exported.get(name) || roleOf(name) !== "plain") continue;
    exported.set(name, value);
    source += `export ${name}=${quote(value)}; `;
  }
  return source;
}

/** In ASCII and on one line, so that neither the locale nor a value changes lengths and line numbers. */
function quote(text: string): string {
  if (/^[ -&(-~]*$/.test(text)) return `'${text}'`;
  const escaped = Buffer.from(text)
    .toString("latin1")
    .replace(/[^ -~]|['\\]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, "0")}`);
  return `$'${escaped}'`;
}
