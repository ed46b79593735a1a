import { posix } from "node:path";
import picomatch from "picomatch";
import { invocationsIn, type PackageScripts } from "./invocation.ts";
import { readMakefile } from "./makefile.ts";
import { isSelected, parseManifest, scriptsFor, sourceOf, workspacePatterns } from "./manifest.ts";

/** Of the files that a script runs, only those named like checks are protected. Agents may edit the rest. */
const CHECK_LIKE =
  /(?:^|\/)(?:scripts?|tools|\.?ci|\.github|hack)\/|(?:^|[/._-])(?:checks?|lint|verify|validate|tests?|ci|gate)(?:[._-][^/]*)?$|(?:^|\/)tests?\/(?:run|all)[^/]*$/i;
const SHELL_SCRIPT = /\.(?:ba|z|k)?sh$|(?:^|\/)[^./]+$/;
/** Scripts that call each other through ever longer paths would otherwise be followed for ever. */
const MAX_VISITS = 2000;

/**
 * Follows gates' commands through the repository as it was before a change, and notes what defines them.
 * Paths here start with "/", which is the top of the repository.
 */
export class GateScripts {
  /** Files that are run, or would be if they existed. */
  readonly files = new Set<string>();
  /** For each package.json, the scripts that are run from it, or would be. */
  readonly scripts = new Map<string, Set<string>>();
  /** The names of the installed programs that are run. */
  readonly programs = new Set<string>();
  /** Folders whose package manager settings apply. */
  readonly settings = new Set<string>();
  /** Folders whose list of workspaces decides what is run. */
  readonly workspaceRoots = new Set<string>();
  private readonly visited = new Set<string>();

  constructor(
    private readonly read: (path: string) => Promise<string | undefined>,
    /** Workspaces cannot be listed, but only those that hold a changed path matter. */
    private readonly changed: readonly string[],
  ) {}

  /** `file` is the script file that the source comes from, if any. */
  async follow(source: string, start: string, file?: string): Promise<void> {
    if (!this.isFirstVisit(source, start, file)) return;
    let cwd = start;
    const outer: string[] = [];
    const locate = (path: string): string => posix.resolve(cwd, path.replace(/^\$\{?PWD\}?\//, ""));
    for (const call of invocationsIn(source, file && posix.dirname(file))) {
      if (call.kind === "(") outer.push(cwd);
      else if (call.kind === ")") cwd = outer.pop() ?? cwd;
      else if (call.kind === "program") this.programs.add(call.name);
      else if (call.kind === "cd") cwd = /^\$|^$/.test(call.folder) ? start : locate(call.folder);
      else if (call.kind === "source") await this.follow(call.source, cwd, file);
      else if (call.kind === "make") await this.followMake(call.files, call.targets, locate(call.folder));
      else if (call.kind === "package") await this.followPackage(call, locate(call.folder));
      else if (call.kind === "file") {
        // A leading variable most often holds the top of the repository or the script's folder.
        const bases = ["", file ? posix.dirname(file) : cwd];
        const paths = call.paths.flatMap((path) =>
          bases.map((base) => locate(path.replace(/^\$\{?(?!PWD)\w+\}?(?=\/)/, base))),
        );
        for (const path of new Set(paths)) {
          if (!file || CHECK_LIKE.test(path)) await this.followFile(path, cwd, call.shell);
        }
      }
    }
  }

  private async followFile(path: string, cwd: string, shell: boolean): Promise<void> {
    this.files.add(path);
    const text = shell && SHELL_SCRIPT.test(path) ? await this.read(path) : undefined;
    // git stores a symbolic link as the path of its target, so text that is only a path is followed as one.
    if (text && /^[\w./-]+$/.test(text) && this.isFirstVisit(path, cwd))
      await this.followFile(posix.resolve(posix.dirname(path), text), cwd, shell);
    if (text && !/^#!(?!.*sh\b)|\0/.test(text)) await this.follow(text, cwd, path);
  }

  private async followMake(names: string[], targets: string[], cwd: string): Promise<void> {
    for (const name of names) {
      const path = posix.resolve(cwd, name);
      this.files.add(path);
      const text = await this.read(path);
      if (text === undefined || !this.isFirstVisit(path, cwd, ...targets)) continue;
      const { includes, recipes } = readMakefile(text, targets);
      await this.followMake(includes, targets, cwd);
      for (const recipe of recipes) await this.follow(recipe, cwd, path);
    }
  }

  private async followPackage({ scripts, workspaces }: PackageScripts, cwd: string): Promise<void> {
    for (const folder of upFrom(cwd)) this.settings.add(folder);
    // The nearest package.json is used, so a new one on the way up would take its place.
    for (const folder of upFrom(cwd)) {
      const text = await this.read(posix.join(folder, "package.json"));
      if (!workspaces || text === undefined) await this.followScripts(folder, scripts);
      if (text === undefined && folder !== "/") continue;
      if (workspaces) await this.followWorkspaces(folder, workspaces, scripts);
      return;
    }
  }

  private async followWorkspaces(root: string, filters: string[], scripts: string[]): Promise<void> {
    this.workspaceRoots.add(root);
    const patterns = workspacePatterns(
      parseManifest(await this.read(posix.join(root, "package.json"))),
      await this.read(posix.join(root, "pnpm-workspace.yaml")),
    );
    const included = patterns.filter((pattern) => !pattern.startsWith("!"));
    const isWorkspace = picomatch(included, { dot: true });
    for (const folder of new Set(this.changed.flatMap((path) => upFrom(posix.dirname(path))))) {
      const relative = posix.relative(root, folder);
      const text = relative && isWorkspace(relative) && (await this.read(posix.join(folder, "package.json")));
      // A new workspace only adds checks.
      if (!text || !filters.some((filter) => isSelected(filter, relative, parseManifest(text)))) continue;
      this.settings.add(folder);
      await this.followScripts(folder, scripts);
    }
  }

  private async followScripts(folder: string, patterns: string[]): Promise<void> {
    const path = posix.join(folder, "package.json");
    const manifest = parseManifest(await this.read(path));
    for (const script of patterns.flatMap((pattern) => scriptsFor(manifest, pattern))) {
      this.scripts.set(path, (this.scripts.get(path) ?? new Set<string>()).add(script));
      await this.follow(sourceOf(manifest, script), folder);
    }
  }

  private isFirstVisit(...parts: (string | undefined)[]): boolean {
    const { size } = this.visited;
    return size < MAX_VISITS && this.visited.add(parts.join("\0")).size > size;
  }
}

function upFrom(folder: string): string[] {
  return folder === "/" ? [folder] : [folder, ...upFrom(posix.dirname(folder))];
}
