// What a command sees in its sandbox, as bubblewrap's arguments. Nothing here touches a file.
import { join } from "node:path";
import type { Access, Workplace } from "../../model/sandbox.ts";
import { arrange, isWithin, type Mount, mountAt, spell } from "./mounts.ts";
import type { Places } from "./places.ts";

export interface Policy extends Access {
  /** A command step only gets the workspace in the checkout's place. The others are confined. */
  kind: "command" | "setup" | "confined";
  network: boolean;
  /** The user's checkout, and its git folder. */
  root: string;
  gitDir: string;
  workplace: Workplace;
  cwd: string;
  /** Whether it may use a container engine. */
  containers: boolean;
  /** Credentials that its own variables point at. */
  granted: string[];
  /** The user's toolchains and definition files, and stand-ins for settings. */
  extra: Mount[];
  /** Its arguments and the values of its variables. They are only searched for paths. */
  text: string;
}

export interface Facts {
  /** The user's home, and crew's. */
  home: string;
  crewHome: string;
  superuser: boolean;
  places: Places;
  /** Folders that any program may expect to write in. */
  temporary: string[];
  /** Where the sockets of the user's session are. */
  runtime?: string;
  /** Sockets that are listening, and those of container engines. */
  sockets: string[];
  engines: string[];
  devices: string[];
  canOverlay(folder: string): boolean;
  /** Undefined for a path that leads nowhere. */
  look(path: string): { real: string; folder: boolean } | undefined;
}

/** What root needs for ordinary work, as in a container. It cannot mount, so it cannot undo the sandbox. */
const CAPABILITIES = "CHOWN DAC_OVERRIDE FOWNER FSETID KILL SETGID SETUID SETFCAP NET_BIND_SERVICE NET_RAW".split(" ");
const DATABASE = /pgsql|postgres|mysql|maria|redis|valkey|mongo|memcache/i;
/** These hand out keys, or run commands outside. */
const PRIVATE_SOCKET = /ssh|agent|gpg|keyring|askpass|credential|tmux|screen|vscode|emacs|nvim|watchman|dbus/i;
/** What git reads in a repository that it borrows from. */
const LENT = ["objects", "lfs/objects", "git-crypt"];

/** `hidden` are the credentials that it cannot read. */
export function sandboxArguments(policy: Policy, facts: Facts): { args: string[]; hidden: string[] } {
  const confined = policy.kind !== "command";
  const { root, workplace } = policy;
  const { virtualenv } = workplace;
  // A mount inside the checkout would leave its mount point among the workspace's files.
  const outside = (mounts: Mount[]): Mount[] => mounts.filter(({ path }) => !isWithin(path, root));
  const opened = [...present("read", policy.read, facts), ...present("write", policy.write, facts)];
  const base: Mount[] = confined ? confinedBase(policy, facts) : [{ kind: "device", path: "/" }];
  const credentials = confined ? credentialsOf(policy, facts) : [];
  const engines = policy.containers ? [] : hiding(facts.engines, facts);
  const hidden = outside([...credentials, ...engines]).filter(({ path }) => !opened.some((one) => one.path === path));
  const around = [
    ...outside([...base, ...hidden, ...crewsOwn(policy, facts)]),
    // Naming a path to read must not take away a right to write it.
    ...outside(opened).filter(({ kind }) => confined || kind === "write"),
  ];
  const mounts = arrange([
    ...around,
    ...(confined ? outside(socketsOf(policy, facts, around)) : []),
    { kind: "write", path: root, from: workplace.dir },
    // Container engines, and links that were made from outside, know it by its real path.
    { kind: "write", path: workplace.dir },
    ...workplace.lenders.flatMap(({ gitDir, link }) =>
      LENT.flatMap((name): Mount[] => {
        const from = facts.look(join(gitDir, name))?.real;
        return from ? [{ kind: "read", path: join(link, name), from }] : [];
      }),
    ),
    ...(virtualenv ? [{ kind: "read", path: virtualenv.link, from: virtualenv.prefix } as const] : []),
    ...policy.extra,
  ]);
  const [top, ...rest] = mounts.map(spell);
  const args = [
    // Otherwise a command's `kill 0` would reach bubblewrap.
    "--new-session",
    ...(top ?? []),
    ...(confined ? isolation(facts.superuser) : []),
    ...(policy.network ? [] : ["--unshare-net"]),
    ...rest.flat(),
    ...["--chdir", policy.cwd, "--"],
  ];
  return { args, hidden: hidden.map(({ path }) => path) };
}

/** Without `--die-with-parent`, which would kill a background server before it had been asked to stop. */
export function isolation(superuser: boolean): string[] {
  const capabilities = ["--cap-drop", "ALL", ...CAPABILITIES.flatMap((name) => ["--cap-add", `CAP_${name}`])];
  return ["--dev", "/dev", "--proc", "/proc", "--unshare-pid", ...(superuser ? capabilities : [])];
}

function confinedBase(policy: Policy, facts: Facts): Mount[] {
  const { places, temporary, home } = facts;
  const passing = (paths: string[]): Mount[] =>
    present("read", paths, facts).map(({ path }) => ({ kind: facts.canOverlay(path) ? "overlay" : "read", path }));
  const scratch = passing(temporary).flatMap((mount): Mount[] =>
    mount.kind === "overlay"
      ? [mount]
      : [{ kind: "blank", path: mount.path }, ...present("read", namedIn(mount.path, policy, facts), facts)],
  );
  return [
    { kind: "read", path: "/" },
    ...facts.devices.map((path): Mount => ({ kind: "device", path })),
    ...scratch,
    ...passing([home]).filter(({ path }) => path !== "/"),
    ...hiding(facts.runtime ? [facts.runtime] : [], facts),
    ...present(
      "write",
      places.caches.map(({ path }) => path),
      facts,
    ).filter(({ path }) => ![home, ...temporary].some((kept) => isWithin(kept, path))),
    ...passing(places.notCaches),
  ];
}

/** The entries of a folder that hold something that the job names. Mounting them all could take a second. */
function namedIn(folder: string, { text, root, extra }: Policy, { home }: Facts): string[] {
  const known = [root, home, ...extra.map(({ from }) => from ?? "")].filter((path) => path.startsWith(`${folder}/`));
  const named = text.split(`${folder}/`).slice(1);
  const names = [
    ...known.map((path) => path.slice(folder.length + 1).split("/")[0]),
    ...named.map((rest) => /^[^/\s:;'"`)]*/.exec(rest)?.[0]),
  ];
  return [...new Set(names)].flatMap((name) => (name && !/^\.\.?$/.test(name) ? [join(folder, name)] : []));
}

function credentialsOf({ kind, granted }: Policy, facts: Facts): Mount[] {
  const { credentials, registries, sshSettings } = facts.places;
  const given = present("read", granted, facts);
  const all = hiding([...credentials, ...(kind === "setup" ? [] : registries)], facts);
  return [...all, ...given, ...(granted.length > 0 ? present("read", sshSettings, facts) : [])];
}

/** Other workspaces, other jobs' prompts, the key to secret inputs and the runs' records. */
function crewsOwn({ kind, root, gitDir }: Policy, facts: Facts): Mount[] {
  const { crewHome, home, temporary } = facts;
  const workplaces = [join(crewHome, "checkouts"), join(crewHome, "scratch")];
  if (kind === "command") return hiding([...workplaces, join(gitDir, "crew")], facts);
  const holdsMore = [root, home, ...temporary].some((path) => isWithin(path, crewHome));
  const own = hiding([...(holdsMore ? [join(crewHome, "key")] : [crewHome]), ...workplaces, gitDir], facts);
  return [
    ...own.filter(({ path }) => !own.some((outer) => outer.path !== path && isWithin(path, outer.path))),
    ...present("read", [join(crewHome, "listeners")], facts),
  ];
}

/** A socket answers through a read-only mount, and not through an overlay. */
function socketsOf({ text }: Policy, { sockets, engines, runtime }: Facts, mounts: Mount[]): Mount[] {
  return [...sockets, ...engines].flatMap((path): Mount[] => {
    const above = mountAt(mounts, path);
    if (!above || above.path === path) return [];
    const covered = above.kind === "overlay" || above.kind === "blank";
    const [folder = "", name = ""] = path.split("/").slice(-2);
    const database = DATABASE.test(`${folder}/${name}`);
    if (!database && PRIVATE_SOCKET.test(`${folder}/${name}`))
      return covered ? [] : [{ kind: "device", path, from: "/dev/null" }];
    const ordinary = /\.sock(et)?$/.test(name) && !(runtime && isWithin(path, runtime));
    const wanted = database || ordinary || engines.includes(path) || text.includes(path);
    return covered && wanted ? [{ kind: "read", path }] : [];
  });
}

/** bubblewrap cannot mount over a link, so each is at its real path. */
function present(kind: "read" | "write", paths: string[], { look }: Facts): Mount[] {
  return paths.flatMap((path) => look(path) ?? []).map(({ real }) => ({ kind, path: real }));
}

function hiding(paths: string[], { look }: Facts): Mount[] {
  return paths
    .flatMap((path) => look(path) ?? [])
    .filter(({ real }) => !isWithin(real, "/dev"))
    .map(({ real, folder }) =>
      folder ? { kind: "blank", path: real } : { kind: "device", path: real, from: "/dev/null" },
    );
}
