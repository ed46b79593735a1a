// A sandbox's file system as a list of mounts, and that list in bubblewrap's words.

export type Mount =
  /** `from` is the same path unless it is given. */
  | { kind: "read" | "write" | "device"; path: string; from?: string }
  /** It shows what is there and takes writes, which end with the job. */
  | { kind: "overlay"; path: string; from?: string }
  /** An empty folder that takes writes, which end with the job. */
  | { kind: "blank"; path: string; from?: undefined }
  | { kind: "link"; path: string; from: string };

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? "/" : `${folder}/`);
}

/** The mount that decides what `path` shows: the deepest, and the last of equals. */
export function mountAt(mounts: Mount[], path: string): Mount | undefined {
  let found: Mount | undefined;
  for (const mount of mounts)
    if (isWithin(path, mount.path) && mount.path.length >= (found?.path.length ?? 0)) found = mount;
  return found;
}

/** Outer ones first, the last for each path, and none that changes nothing: each costs a fraction of a millisecond. */
export function arrange(mounts: Mount[]): Mount[] {
  const last = new Map(mounts.map((mount) => [mount.path, mount]));
  const kept: Mount[] = [];
  for (const mount of [...last.values()].sort((a, b) => a.path.length - b.path.length)) {
    const outer = mountAt(kept, mount.path);
    const alike = outer?.kind === mount.kind || (outer?.kind === "device" && mount.kind === "write");
    if (!alike || outer?.from || mount.from || mount.kind === "blank") kept.push(mount);
  }
  return kept;
}

const BINDS = { read: "--ro-bind-try", write: "--bind-try", device: "--dev-bind-try" };

export function spell({ kind, path, from = path }: Mount): string[] {
  if (kind === "overlay") return ["--overlay-src", from, "--tmp-overlay", path];
  if (kind === "blank") return ["--tmpfs", path];
  return [kind === "link" ? "--symlink" : BINDS[kind], from, path];
}
