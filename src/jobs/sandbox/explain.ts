// Names the setting to change when a command's output shows that its sandbox stood in the way.
import type { Policy } from "./arguments.ts";

export interface Circumstances extends Pick<Policy, "kind" | "network" | "containers"> {
  hidden: string[];
  home: string;
  /** The workflow has a set-up command of its own. */
  installs: boolean;
}

const READ_ONLY = /Read-only file system|\bEROFS\b/i;
const PRIVILEGED =
  /no new privileges|sudo: .*(?:owned by uid|effective uid)|Bad owner or permissions on \/etc|newuidmap/;
const OFFLINE =
  /\bE(?:NETUNREACH|AI_AGAIN|CONNREFUSED)\b|Network is unreachable|name resolution|Could not resolve host|Connection refused/i;
const ENGINE = /docker\.sock|podman\.sock|Docker daemon|Docker environment|container runtime/i;
const SIGNED_OUT =
  /Permission denied \(publickey|Host key verification failed|(?:locate|load|find|default) credentials|\bE401\b|not logged in|auth login/i;

export function explain(output: string, job: Circumstances): string | undefined {
  if (PRIVILEGED.test(output)) return "nothing can act as another user in the sandbox: set `workspace.sandbox: false`";
  if (!job.containers && ENGINE.test(output))
    return "the sandbox hides the container engine: list its socket in `workspace.sandbox.write`";
  if (READ_ONLY.test(output))
    return job.kind === "command"
      ? "the sandbox keeps your checkout's own files read-only: write elsewhere, or set `workspace.sandbox: false`"
      : "the sandbox refused a write outside the workspace: list the path in `workspace.sandbox.write`";
  if (job.kind === "command") return undefined;
  if (!job.network && OFFLINE.test(output)) return "the sandbox has `network: false`";
  const short = (path: string): string => path.replace(`${job.home}/`, "~/");
  const named = job.hidden.find((path) => output.includes(path) || output.includes(short(path)));
  if (named) return `the sandbox hides ${short(named)}: list it in \`workspace.sandbox.read\``;
  if (job.hidden.length > 0 && SIGNED_OUT.test(output))
    return "the sandbox hides your credentials: list those that it needs in `workspace.sandbox.read`";
  if (job.installs && /command not found|: not found|No module named/.test(output))
    return "in the sandbox, what set-up installs outside the workspace lasts only in `workspace.sandbox.write`";
  return undefined;
}
