import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { remedyFor } from "../../../src/jobs/sandbox/remedy.ts";
import { scratch } from "../../support/project.ts";
import { writeFiles } from "../../support/sandbox.mjs";

const RESTRICTED = { "kernel.apparmor_restrict_unprivileged_userns": "1" };

function remedy(cause, { programs = {}, files = [], sysctls = {}, ...more } = {}) {
  const system = {
    find: (name) => programs[name],
    exists: (file) => files.includes(file),
    sysctl: (name) => sysctls[name],
  };
  return remedyFor({ cause }, { superuser: false, container: false, ...system, ...more });
}

/** What the command asks of sudo, which is a stand-in and the only program on PATH. */
function asked({ command }: { command?: string }) {
  const bin = scratch();
  const sudo = `#!/bin/sh\necho "$*" >> ${bin}/log\n[ "$1" != tee ] || /bin/cat >> ${bin}/log\n`;
  writeFiles(bin, { sudo });
  execFileSync("/bin/sh", ["-c", command], { env: { PATH: bin } });
  return readFileSync(join(bin, "log"), "utf8").trimEnd().split("\n");
}

test("on a new Ubuntu 24.04, one command installs bubblewrap and gives it a profile", () => {
  expect(asked(remedy("missing", { programs: { "apt-get": "/usr/bin/apt-get" }, sysctls: RESTRICTED }))).toEqual([
    "apt-get update",
    "apt-get install -y bubblewrap",
    "tee /etc/apparmor.d/bwrap",
    "abi <abi/4.0>,",
    'profile bwrap "/usr/bin/bwrap" flags=(unconfined) {',
    "userns,",
    "}",
    "apparmor_parser -r /etc/apparmor.d/bwrap",
  ]);
});

test("the profile is for the bubblewrap that crew finds, and never a second one", () => {
  const own = remedy("apparmor", { programs: { bwrap: "/opt/it's here/bwrap" }, sysctls: RESTRICTED });
  expect(asked(own)).toContain(`profile bwrap "/opt/it's here/bwrap" flags=(unconfined) {`);
  const files = ["/etc/apparmor.d/bwrap-userns-restrict"];
  expect(asked(remedy("apparmor", { files, sysctls: RESTRICTED }))).toEqual([`apparmor_parser -r ${files[0]}`]);
});

test.each([
  ["kernel.unprivileged_userns_clone", 1],
  ["user.max_user_namespaces", 15000],
])("%s is set now and for later boots", (name, value) => {
  const file = "/etc/sysctl.d/99-bubblewrap.conf";
  expect(asked(remedy("refused", { sysctls: { [name]: "0" } }))).toEqual([
    `tee -a ${file}`,
    `${name}=${value}`,
    `sysctl -p ${file}`,
  ]);
});

test("root and containers only install, and leave the kernel's settings alone", () => {
  const fedora = { programs: { dnf: "/usr/bin/dnf" }, sysctls: RESTRICTED };
  expect(remedy("missing", { ...fedora, superuser: true }).command).toBe("dnf install -y bubblewrap");
  expect(remedy("missing", { ...fedora, container: true }).command).toBe("sudo dnf install -y bubblewrap");
});

test.each([
  ["platform", {}, "Linux"],
  ["missing", {}, "package manager"],
  ["refused", {}, "administrator"],
  ["apparmor", { container: true, sysctls: RESTRICTED }, "seccomp=unconfined"],
  ["refused", { container: true, superuser: true }, "SYS_ADMIN"],
])("where no command would do, there is only advice: %s %j", (cause, system, words) => {
  expect(remedy(cause, system)).toEqual({ advice: expect.stringContaining(words) });
});
