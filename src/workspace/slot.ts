import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { commitTree } from "../git/commits.ts";
import { ensureFolder, inside, parentsOf, remove, statOf } from "../git/files.ts";
import { setRef } from "../git/refs.ts";
import { type Repository, resolveRevision } from "../git/repository.ts";
import { differences } from "../git/trees.ts";
import type { Revision } from "../model/revision.ts";
import { matcher, patternsOf } from "../plan/glob.ts";
import { restoreArtifacts } from "./artifacts.ts";
import { Checkout, readable } from "./checkout.ts";
import { writeClone } from "./clone.ts";
import { copyIn } from "./copy.ts";
import { workspaceEnv } from "./env.ts";
import { NOTHING, reset, type Spared } from "./reset.ts";
import { detectSetup, runSetup, type SetupCommand, type SetupContext } from "./setup.ts";
import { SetupError } from "./setup-error.ts";
import {
  builtPaths,
  madeBySetup,
  outdates,
  pathsOf,
  recordOutput,
  restoreOutput,
  type SetupOutput,
  withoutSetup,
} from "./setup-output.ts";
import { blankState, distrust, readState, type SlotState, type Tenancy, writeState } from "./slot-state.ts";
import { snapshot } from "./snapshot.ts";
import { partsOf } from "./submodules.ts";

export interface LeaseRequest extends SetupContext {
  revision: Revision;
  purpose: "step" | "gate";
  /** Source for sh; false for none, undefined to detect it. */
  setup: string | false | undefined;
  copy: string[];
  keep: string[];
  /** Commits from `captureArtifacts`. */
  artifacts: string[];
  /** Where the edits go if this process dies before it releases the lease. */
  rescueRef?: string;
  /** Something that a person has to know about the changes. */
  notice(message: string): void;
}

/** One pooled workspace, in the hands of the process that holds its lock. */
export class Slot {
  state: SlotState;

  /** `meta` holds crew's own files, and the workspace two levels down. */
  constructor(
    private readonly repo: Repository,
    readonly meta: string,
  ) {
    this.state = readState(meta) ?? this.wipe();
  }

  get dir(): string {
    return join(this.meta, "w", this.state.name);
  }

  get checkout(): Checkout {
    return new Checkout(this.repo, this.dir, join(this.meta, "index"), this.state.checkout);
  }

  env(env: Record<string, string>): Record<string, string> {
    return workspaceEnv(env, this.repo.root, this.dir);
  }

  wipe(): SlotState {
    for (const name of readdirSync(this.meta)) if (!name.startsWith("lock")) remove(join(this.meta, name));
    this.state = blankState(basename(this.repo.root) || "root");
    return this.state;
  }

  save(): void {
    if (statOf(this.meta)) writeState(this.meta, { ...this.state, usedAt: Date.now() });
  }

  /** Makes the workspace what the request asks for. `copies` are the user's files that match its `copy`. */
  async prepare(request: LeaseRequest, copies: string[]): Promise<Tenancy> {
    const { revision, keep } = request;
    this.clearSurroundings();
    let setup = await this.currentSetup(request);
    await reset(this.checkout, revision.tree, sparing(pathsOf(setup?.output), keep));
    const stale = setup?.builtFrom !== undefined && setup.builtFrom !== revision.tree;
    // A rebuild records the installed files anew, so none may have been tampered with.
    const thorough = stale || request.purpose === "gate";
    if (setup?.output && !(await restoreOutput(this, setup.output, thorough, matcher(keep)))) {
      request.log("What set-up made has been changed, so it runs again.\n");
      this.state.setup = setup = undefined;
      await reset(this.checkout, revision.tree, NOTHING);
    }
    const brought = setup ? copyIn(this.repo, this.dir, copies, request.copy) : await this.setUp(request, copies);
    if (setup && stale) await this.rebuild(request, setup.output, brought);
    if (keep.length > 0) await this.dropUnignored(new Set(brought));
    const tenancy = {
      revision,
      rescueRef: request.rescueRef,
      brought: brought.concat(await restoreArtifacts(this.checkout, request.artifacts)),
    };
    await this.writeClones(revision, [...pathsOf(this.state.setup?.output), ...tenancy.brought]);
    this.state.tenancy = tenancy;
    this.save();
    return tenancy;
  }

  async snapshot(tenancy: Tenancy, note: (text: string) => void): Promise<string> {
    const output = this.state.setup?.output;
    const brought = new Set(tenancy.brought);
    const isSetups = output && madeBySetup(this, output);
    const edits = new Map(output?.edits.map((edit) => [edit.path, edit]));
    return snapshot(this.checkout, {
      since: statOf(join(this.meta, "state.json"))?.mtimeMs ?? 0,
      folders: output?.folders ?? [],
      hidden: (path) => brought.has(path) || isSetups?.(path) === true,
      withoutSetup: async (checkout, path) => {
        const edit = edits.get(path);
        return edit && withoutSetup(this, edit, checkout);
      },
      note,
    });
  }

  /** Commits what a dead owner's step had edited. */
  async rescue(): Promise<void> {
    const { tenancy, checkout } = this.state;
    distrust(checkout);
    for (const name of readdirSync(this.meta)) if (/^index.*\.lock$/.test(name)) remove(join(this.meta, name));
    if (tenancy?.rescueRef && statOf(this.dir)?.isDirectory() && statOf(this.checkout.index)) {
      const { revision, rescueRef } = tenancy;
      const tree = await this.snapshot(tenancy, () => {});
      const earlier = await resolveRevision(this.repo, rescueRef);
      if (tree !== revision.tree && tree !== earlier?.tree) {
        if (earlier) await setRef(this.repo, `${rescueRef}-${earlier.commit.slice(0, 12)}`, earlier.commit);
        const { commit } = await commitTree(this.repo, tree, [revision.commit], "Edits of an interrupted attempt");
        await setRef(this.repo, rescueRef, commit);
      }
    }
    this.takeBack(tenancy?.brought ?? []);
    this.state.tenancy = undefined;
    this.save();
  }

  /** Removes files that crew brought in. They often hold secrets, which should not lie about in a cache. */
  takeBack(paths: string[]): void {
    for (const path of statOf(this.dir)?.isDirectory() ? paths : []) {
      const file = inside(this.dir, path);
      if (file) remove(file);
    }
  }

  /** A `../node_modules` that one step left would be found by the next one's imports. */
  private clearSurroundings(): void {
    const parent = dirname(this.dir);
    ensureFolder(parent);
    for (const name of readdirSync(parent)) if (name !== this.state.name) remove(join(parent, name));
  }

  /** The last set-up, if it still suits the request. */
  private async currentSetup({ revision, setup: command }: LeaseRequest): Promise<SlotState["setup"]> {
    const last = this.state.setup;
    const suits =
      last &&
      last.command === command &&
      (command === false || !outdates(await differences(this.repo, last.tree, revision.tree), last.output));
    this.state.setup = suits ? { ...last, tree: revision.tree } : undefined;
    return this.state.setup;
  }

  /** Runs set-up on nothing but the commit and the copied files, so that all else can be put down to it. */
  private async setUp(request: LeaseRequest, copies: string[]): Promise<string[]> {
    const { revision, setup: command } = request;
    const context = { ...request, env: this.env(request.env) };
    const given: SetupCommand[] = command ? [{ script: command, cwd: this.dir }] : [];
    const commands = command === undefined ? detectSetup(this.dir, context) : given;
    if (commands.length > 0 && request.keep.length > 0) await reset(this.checkout, revision.tree, NOTHING);
    const copied = copyIn(this.repo, this.dir, copies, request.copy);
    if (commands.length === 0) {
      this.state.setup = { command, tree: revision.tree };
      return copied;
    }
    // On disk first that there is no set-up, in case this one never finishes.
    this.save();
    await this.writeClones(revision, copied);
    try {
      for (const each of commands) await runSetup("set-up", each, context);
    } catch (error) {
      this.takeBack(copied);
      throw error;
    }
    const output = await recordOutput(this, await partsOf(this.checkout, revision.commit), new Set(copied));
    const built = commands.some(({ builds }) => builds) && builtPaths(output).length > 0;
    this.state.setup = { command, tree: revision.tree, output, builtFrom: built ? revision.tree : undefined };
    return copied;
  }

  /** Without this, tests that import `dist` would judge the sources of whichever commit was installed first. */
  private async rebuild(request: LeaseRequest, last: SetupOutput | undefined, copied: string[]): Promise<void> {
    const { revision } = request;
    const context = { ...request, env: this.env(request.env) };
    const [kept, earlier] = [matcher(request.keep), new Set(pathsOf(last))];
    this.state.setup = undefined;
    this.save();
    this.takeBack(builtPaths(last).filter((path) => !kept(path)));
    await this.writeClones(revision, copied);
    request.log("The install scripts built files from other sources than these, so they run again.\n");
    try {
      for (const each of detectSetup(this.dir, context, true)) await runSetup("set-up", each, context);
    } catch (error) {
      if (!(error instanceof SetupError)) {
        this.takeBack(copied);
        throw error;
      }
      // Sources that do not build are for a gate to refuse and for an agent to mend, so both must be able to start.
      request.log("They failed, so what they build may be missing.\n");
    }
    const all = await recordOutput(this, await partsOf(this.checkout, revision.commit), new Set(copied));
    const own = (path: string): boolean => earlier.has(path) || !kept(path);
    const output = { ...all, folders: all.folders.filter(own), files: all.files.filter(([path]) => own(path)) };
    this.state.setup = { command: undefined, tree: revision.tree, output, builtFrom: revision.tree };
  }

  /** `keep` is for ignored files. Any other that it matches would pass for the next step's work. */
  private async dropUnignored(brought: Set<string>): Promise<void> {
    const { checkout } = this;
    const own = new Set([...pathsOf(this.state.setup?.output), ...brought]);
    for (const listed of await checkout.others(["--exclude-standard"])) {
      const path = readable(listed).replace(/\/$/, "");
      if (![path, ...parentsOf(path)].some((above) => own.has(above))) remove(checkout.file(listed));
    }
  }

  private async writeClones(revision: Revision, unlisted: string[]): Promise<void> {
    for (const part of await partsOf(this.checkout, revision.commit)) await writeClone(part, unlisted);
  }
}

function sparing(paths: string[], keep: string[]): Spared {
  const [exact, above] = [new Set(paths), new Set(paths.flatMap(parentsOf))];
  const kept = matcher(keep);
  const starts = patternsOf(keep).map(({ prefix }) => prefix);
  return {
    whole: (path) => exact.has(path) || kept(path),
    below: (folder) =>
      above.has(folder) || starts.some((start) => start.startsWith(`${folder}/`) || `${folder}/`.startsWith(start)),
  };
}
