// What turns the sandbox on where it does not work.
import { existsSync, realpathSync } from "node:fs";
import { shellQuote } from "../../model/text.ts";
import { readProc } from "../../system/process/procfs.ts";
import { which } from "../../system/process/which.ts";
import { isSuperuser } from "./facts.ts";
import type { Broken } from "./probe.ts";

export interface System {
  superuser: boolean;
  container: boolean;
  /** The real path of a program on PATH. */
  find(program: string): string | undefined;
  exists(file: string): boolean;
  sysctl(name: string): string | undefined;
}

export interface Remedy {
  advice: string;
  /** One line for sh that does all of it, if there is one. */
  command?: string;
}

const INSTALLS: Record<string, string[]> = {
  "apt-get": ["apt-get update", "apt-get install -y bubblewrap"],
  dnf: ["dnf install -y bubblewrap"],
  pacman: ["pacman -S --needed --noconfirm bubblewrap"],
  zypper: ["zypper --non-interactive install bubblewrap"],
  apk: ["apk add bubblewrap"],
};
/** Either bars user namespaces at 0. These values allow them. */
const SWITCHES = { "kernel.unprivileged_userns_clone": 1, "user.max_user_namespaces": 15000 };
const SYSCTL_FILE = "/etc/sysctl.d/99-bubblewrap.conf";
const OWN_PROFILE = "/etc/apparmor.d/bwrap";
/** Ubuntu has this from 25.04 on. Given two profiles for one program, the kernel applies neither. */
const UBUNTU_PROFILE = "/etc/apparmor.d/bwrap-userns-restrict";
const DOCKER_FLAGS = ["seccomp", "apparmor", "systempaths"]
  .map((name) => `--security-opt ${name}=unconfined`)
  .join(" ");

export function remedyFor({ cause }: Pick<Broken, "cause">, system: System): Remedy {
  if (cause === "platform") return { advice: "crew has no sandbox for this system. For one, run crew on Linux." };
  if (system.container && cause !== "missing") {
    const flags = `${DOCKER_FLAGS}${system.superuser ? " --cap-add SYS_ADMIN" : ""}`;
    return {
      advice: `Only whoever starts the container can allow it, which weakens the container: docker run ${flags}`,
    };
  }
  const install = cause === "missing" ? Object.entries(INSTALLS).find(([name]) => system.find(name))?.[1] : [];
  if (!install) return { advice: "Install bubblewrap with your system's package manager." };
  const sudo = system.superuser ? "" : "sudo ";
  // Root needs no user namespace, and a container's kernel is its host's.
  const permit = system.superuser || system.container ? [] : [...bySysctl(system), ...byAppArmor(system)];
  const command = [...install.map((line) => sudo + line), ...permit].join(" && ");
  if (!command) return { advice: "Ask this machine's administrator to let bubblewrap make namespaces and mounts." };
  return {
    advice: permit.length > 0 ? "To turn it on, which also allows user namespaces:" : "To turn it on:",
    command,
  };
}

function bySysctl({ sysctl }: System): string[] {
  const lines = Object.entries(SWITCHES).flatMap(([name, on]) => (sysctl(name) === "0" ? `${name}=${on}` : []));
  if (lines.length === 0) return [];
  return [`printf '%s\\n' ${lines.join(" ")} | sudo tee -a ${SYSCTL_FILE}`, `sudo sysctl -p ${SYSCTL_FILE}`];
}

function byAppArmor({ sysctl, exists, find }: System): string[] {
  if (sysctl("kernel.apparmor_restrict_unprivileged_userns") !== "1") return [];
  if (exists(UBUNTU_PROFILE)) return [`sudo apparmor_parser -r ${UBUNTU_PROFILE}`];
  const program = JSON.stringify(find("bwrap") ?? "/usr/bin/bwrap");
  const profile = ["abi <abi/4.0>,", `profile bwrap ${program} flags=(unconfined) {`, "userns,", "}"];
  return [
    `printf '%s\\n' ${profile.map(shellQuote).join(" ")} | sudo tee ${OWN_PROFILE}`,
    `sudo apparmor_parser -r ${OWN_PROFILE}`,
  ];
}

export function thisSystem(env: Record<string, string>): System {
  return {
    superuser: isSuperuser(),
    container:
      Boolean(env.container || env.KUBERNETES_SERVICE_HOST) || ["/.dockerenv", "/run/.containerenv"].some(existsSync),
    find(program) {
      const path = which(program, env, "/");
      return path && realpathSync(path);
    },
    exists: existsSync,
    sysctl: (name) => readProc(`/proc/sys/${name.replace(".", "/")}`)?.trim(),
  };
}
