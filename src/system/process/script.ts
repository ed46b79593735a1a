// How a workflow's commands are run: they stop at the first failure, pipes included.
import { which } from "./which.ts";

const STRICT = ["-e", "-o", "pipefail", "-c", "--"];
/** Going on without pipefail would pass `npm test | tee log` when the test fails. */
const NEEDS_PIPEFAIL = `(set -o pipefail) 2>/dev/null || {
    echo "crew runs commands with bash, or with a /bin/sh that has pipefail. Install bash." >&2; exit 127; }
  exec /bin/sh "$@"`;

let shell: string[] | undefined;

/** crew's own PATH names the shell, since a job's may lead into a checkout that an agent has edited. */
export function argvOfScript(script: string): string[] {
  shell ??= strictShell(which("bash", { PATH: `${process.env.PATH ?? ""}:/usr/bin:/bin` }, "/"));
  return [...shell, script];
}

/** The argv that a script completes. */
export function strictShell(bash: string | undefined): string[] {
  // With -p, bash takes no code or options from its environment: BASH_ENV, exported functions, SHELLOPTS. Without
  // --norc, it reads ~/.bashrc when stdin is a socket.
  return bash ? [bash, "--norc", "-p", ...STRICT] : ["/bin/sh", "-c", NEEDS_PIPEFAIL, "sh", ...STRICT];
}
