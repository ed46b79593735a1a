import { describe, expect, test } from "vitest";
import { sandboxArguments } from "../../../src/jobs/sandbox/arguments.ts";
import { explain } from "../../../src/jobs/sandbox/explain.ts";
import { placesOf, withoutTokens } from "../../../src/jobs/sandbox/places.ts";

const HOME = "/home/u";
const ROOT = `${HOME}/app`;
const CREW = `${HOME}/.cache/crew`;
const META = `${CREW}/checkouts/app/1`;
const DIR = `${META}/w/app`;
const FILES = [
  ...[".ssh/id", ".ssh/known_hosts", ".aws/config", ".netrc", ".npm/x", ".codex/auth.json", "notes"].map(
    (path) => `${HOME}/${path}`,
  ),
  ...[`${ROOT}/.git/objects/x`, `${ROOT}/.git/crew/runs/x`, `${DIR}/x`, `${CREW}/key`, `${CREW}/scratch/x`],
  ...["/tmp/named/x", "/tmp/other/x", "/var/tmp/x", "/run/user/1/bus", "/run/docker.sock", "/vault/gpg/key"],
];
const OPERANDS = { "--ro-bind-try": "read", "--bind-try": "write", "--dev-bind-try": "write" };

/** What each path shows once bubblewrap has followed its arguments in order. */
function sandbox(policy = {}, { overlays = true, links = {}, env = {}, ...facts } = {}) {
  const home = facts.home ?? HOME;
  const look = (given) => {
    const real = links[given] ?? given;
    const folder = FILES.some((file) => file.startsWith(`${real}/`));
    return folder || FILES.includes(real) ? { real, folder } : undefined;
  };
  const { args } = sandboxArguments(
    {
      ...{ kind: "confined", network: true, root: ROOT, gitDir: `${ROOT}/.git`, cwd: ROOT, containers: false },
      workplace: { dir: DIR, meta: META, lenders: [{ gitDir: `${ROOT}/.git`, link: `${META}/lent/a` }] },
      ...{ write: [], read: [], granted: [], extra: [], text: "", ...policy },
    },
    {
      ...{ home, crewHome: CREW, superuser: false, places: placesOf(env, home), temporary: ["/tmp", "/var/tmp"] },
      ...{ runtime: "/run/user/1", sockets: [], engines: [], devices: [], canOverlay: () => overlays, look, ...facts },
    },
  );
  const mounts = args.flatMap((word, at) => {
    if (word in OPERANDS) return { path: args[at + 2], from: args[at + 1], kind: OPERANDS[word] };
    if (word === "--tmp-overlay") return { path: args[at + 1], from: args[at - 1], kind: "passing" };
    return word === "--tmpfs" ? { path: args[at + 1], from: "/dev/null" } : [];
  });
  const at = (path) => {
    const mount = mounts.findLast((each) => each.path === "/" || `${path}/`.startsWith(`${each.path}/`));
    if (mount.from === "/dev/null") return "hidden";
    return mount.from === mount.path ? mount.kind : `${mount.kind} ${mount.from}${path.slice(mount.path.length)}`;
  };
  return { args, mounts, at: (...paths) => paths.map((path) => at(path.replace("~", home))) };
}

describe.each([true, false])("with overlays: %s", (overlays) => {
  const passing = overlays ? "passing" : "read";

  test.each(["command", "setup", "confined"])("a %s has the workspace, and nothing else of crew's", (kind) => {
    const { at } = sandbox({ kind, write: [HOME] }, { overlays });
    expect(at(`${ROOT}/.git/crew/runs`, DIR, `${META}/lent/a/objects`)).toEqual([
      `write ${DIR}/.git/crew/runs`,
      "write",
      `read ${ROOT}/.git/objects`,
    ]);
    expect(at(`${CREW}/checkouts/app/2`, `${META}/index`, `${CREW}/scratch/x`)).toEqual(Array(3).fill("hidden"));
  });

  test("a confined job's writes last only in caches and `write`", () => {
    const { at } = sandbox({ write: ["/tmp/named"] }, { overlays });
    expect(at("~/notes", "/etc", "~/.npm/x", "~/.cache/pip", "/tmp/named/x")).toEqual([
      ...[passing, "read"],
      ...["write", "write", "write"],
    ]);
  });

  test.each([
    [{ kind: "confined" }, "hidden hidden hidden hidden"],
    [{ kind: "setup" }, `hidden hidden ${passing} hidden`],
    [{ kind: "command" }, "write write write write"],
    [{ write: [HOME] }, "hidden hidden hidden hidden"],
    [{ read: [`${HOME}/.ssh/id`], write: [`${HOME}/.codex`] }, "read write hidden hidden"],
  ])("credentials for %j", (policy, shown) => {
    const { at } = sandbox(policy, { overlays });
    expect(at("~/.ssh/id", "~/.codex/auth.json", "~/.netrc", `${CREW}/key`).join(" ")).toBe(shown);
  });

  test("databases' sockets are mounted where they can answer, and agents' are not", () => {
    const sockets = ["/tmp/.s.PGSQL.5432", `${HOME}/db.sock`, `${HOME}/.x/agent.sock`, "/run/user/1/bus"];
    const { at } = sandbox({}, { overlays, sockets });
    expect(at(...sockets)).toEqual(["read", "read", overlays ? "passing" : "hidden", "hidden"]);
  });
});

test("without overlays, a temporary folder holds only what the job names", () => {
  const { at } = sandbox({ text: "PATH\n/tmp/named/bin:/bin\n/tmp/../etc" }, { overlays: false });
  expect(at("/tmp/named/x", "/tmp/other/x")).toEqual(["read", "hidden"]);
});

test("a credential behind a link is hidden where it is, and one that the job is given is not", () => {
  const links = { [`${HOME}/.gnupg`]: "/vault/gpg" };
  expect(sandbox({}, { links }).at("/vault/gpg/key")).toEqual(["hidden"]);
  const { at } = sandbox({ granted: [`${HOME}/.aws/config`] });
  expect(at("~/.aws/config", "~/.ssh/id")).toEqual(["read", "hidden"]);
});

test("a checkout that is the home folder gets no mount point among its files", () => {
  const { mounts } = sandbox({ root: HOME, workplace: { dir: "/w", meta: "/m", lenders: [] } });
  expect(mounts.filter(({ path }) => path.startsWith(HOME))).toEqual([{ path: HOME, from: "/w", kind: "write" }]);
});

test("a cache variable that names the home folder does not open it", () => {
  expect(sandbox({}, { env: { GEM_HOME: HOME } }).at("~/notes")).toEqual(["passing"]);
});

test("the records of a linked worktree are hidden too", () => {
  for (const kind of ["command", "confined"])
    expect(sandbox({ kind, root: "/tmp/named" }).at(`${ROOT}/.git/crew/runs`)).toEqual(["hidden"]);
});

test("a container engine is there only for a job that uses it", () => {
  const engines = ["/run/docker.sock"];
  const shown = [false, true].flatMap((containers) => sandbox({ containers }, { engines }).at(engines[0]));
  expect(shown).toEqual(["hidden", "read"]);
});

test("namespaces and capabilities follow the job, and no value is among the arguments", () => {
  const flags = (...given) => sandbox(...given).args.filter((word) => /^--(unshare|cap-drop)/.test(word));
  expect(flags({ kind: "command" }, { superuser: true })).toEqual([]);
  expect(flags({ network: false }, { superuser: true })).toEqual(["--unshare-pid", "--cap-drop", "--unshare-net"]);
  expect(sandbox({ text: "hunter2 /tmp/hunter2" }, { overlays: false }).args.join()).not.toContain("hunter2");
});

test("settings lose their tokens and keep the rest", () => {
  const npmrc = "registry=https://me:pw@r.invalid/\n//r.invalid/:_authToken=abc\n_auth = abc\nalways-auth=true\n";
  expect(withoutTokens(npmrc)).toBe("registry=https://r.invalid/\nalways-auth=true\n");
  expect(withoutTokens('nodeLinker: pnp\nnpmAuthToken: "abc"')).toBe("nodeLinker: pnp\n");
});

test.each([
  ["touch: /opt/x: Read-only file system", {}, "sandbox.write"],
  [`cat: ${HOME}/.aws/config: No such file`, {}, "hides ~/.aws"],
  ['sudo: The "no new privileges" flag is set', { kind: "command" }, "sandbox: false"],
  ["getaddrinfo EAI_AGAIN", { network: false }, "network: false"],
  ["getaddrinfo EAI_AGAIN", {}, undefined],
  ["expected 1 to be 2", {}, undefined],
])("the advice for %j with %j is %j", (output, more, advice) => {
  const job = { kind: "confined", network: true, containers: false, hidden: [`${HOME}/.aws`], home: HOME, ...more };
  expect(explain(output, job)).toEqual(advice && expect.stringContaining(advice));
});
