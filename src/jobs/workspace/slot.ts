import { readdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Revision } from "../../model/revision.ts";
import { searchByPrints } from "../../secrets/search.ts";
import { commitTree } from "../../system/git/commits.ts";
import { atOrBelow, ensureFolder, inside, remove, statOf } from "../../system/git/files.ts";
import { despitePruning } from "../../system/git/pruned.ts";
import { setRef } from "../../system/git/refs.ts";
import { type Repository, resolveRevision } from "../../system/git/repository.ts";
import { restoreArtifacts } from "./artifacts.ts";
import { keepAside } from "./aside.ts";
import { Checkout, readable } from "./checkout.ts";
import { writeClone } from "./clone.ts";
import { copyIn } from "./copy.ts";
import { dateChanges } from "./dates.ts";
import { isDropping } from "./droppings.ts";
import { type Surroundings, workspaceEnv } from "./env.ts";
import { Keep } from "./keep.ts";
import { type LeaseRequest, uninstalled, wouldDoWithout } from "./lease-request.ts";
import { linkFromOutside } from "./links.ts";
import { scopeIn, writtenIn } from "./named.ts";
import { lentVirtualenv, writeLayer } from "./python-env.ts";
import { NOTHING, type Rewrite, reset, type Spared } from "./reset.ts";
import { Screen } from "./screen.ts";
import type { SetupCommand } from "./setup.ts";
import { copyOutput } from "./setup-copy.ts";
import { madeBySetup, pathsOf, restoreOutput, withoutSetup } from "./setup-output.ts";
import type { Fit, Ingredients } from "./setup-reuse.ts";
import { type Borrower, borrowSetup, isPortable } from "./siblings.ts";
import { commandsOf, fitFor, ingredientsOf, install } from "./slot-setup.ts";
import { blankState, distrust, readState, type SlotState, STATE_FILE, type Tenancy, writeState } from "./slot-state.ts";
import { snapshot } from "./snapshot.ts";
import { partsOf } from "./submodules.ts";

/**
 * `fresh` is what a request for a fresh workspace would get. `cached` also holds what `keep` spared, and `stale` what
 * set-up made from other files.
 */
export type Condition = "fresh" | "cached" | "stale";

/** One pooled workspace, in the hands of the process that holds its lock. */
export class Slot {
  state: SlotState;
  /** What the present lease adds to the environment. */
  private around: Pick<Surroundings, "python" | "projects"> = {};
  /** What the present lease's resets have written. */
  private rewrites: Rewrite[] = [];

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
    return workspaceEnv(env, { ...this.around, root: this.repo.root, dir: this.dir });
  }

  wipe(): SlotState {
    // The state is removed first, so that a slot which is copying from this one notices.
    remove(join(this.meta, STATE_FILE));
    for (const name of readdirSync(this.meta)) if (!name.startsWith("lock")) remove(join(this.meta, name));
    this.state = blankState(basename(this.repo.root) || "root");
    return this.state;
  }

  save(): void {
    if (statOf(this.meta)) writeState(this.meta, { ...this.state, usedAt: Date.now() });
  }

  /** Makes the workspace what the request asks for. */
  async prepare(request: LeaseRequest, wanted: Ingredients): Promise<{ tenancy: Tenancy; condition: Condition }> {
    const { revision } = request;
    const copies = Object.keys(wanted.copies);
    this.around = { python: request.python, projects: request.projects };
    this.clearSurroundings();
    if (copies.length > 0) {
      // So that they are taken back even if this process dies during set-up.
      this.state.tenancy = { revision, brought: copies };
      this.save();
    }
    const keep = new Keep(request.fresh ? [] : request.keep);
    let fit = await this.reuse(request, wanted, keep);
    if (fit === "unfit" && wouldDoWithout(request)) {
      const bare = uninstalled(request);
      return this.prepare(bare, ingredientsOf(this.repo, bare, copies));
    }
    const commands = fit === "unfit" ? commandsOf(this.dir, { ...request, env: this.env(request.env) }) : [];
    if (isPortable(request, commands) && (await this.borrow(request, wanted, keep)))
      fit = await this.reuse(request, wanted, keep);
    await dateChanges(this.checkout, request, this.rewrites.splice(0), this.state.setup);
    const brought =
      fit === "unfit"
        ? await this.setUp(request, wanted, commands, keep)
        : copyIn(this.repo, this.dir, copies, request.copy);
    if (keep.used) await this.dropUnignored(new Set(brought));
    const artifacts = await restoreArtifacts(this.checkout, request.artifacts);
    const tenancy = {
      revision,
      rescueRef: request.rescueRef,
      gitDir: this.repo.gitDir,
      prints: request.prints,
      scope: scopeIn(this.dir, request.writes ?? [], request.makes ?? [], request.keep),
      brought: brought.concat(artifacts),
    };
    await this.writeClones(request, [...pathsOf(this.state.setup?.output), ...tenancy.brought]);
    this.state.tenancy = tenancy;
    this.state.making = undefined;
    this.save();
    return { tenancy, condition: fit === "stale" ? "stale" : keep.used ? "cached" : "fresh" };
  }

  async snapshot(tenancy: Tenancy, screen: Screen, note: (text: string) => void): Promise<string> {
    const output = this.state.setup?.output;
    const edits = new Map(output?.edits.map((edit) => [edit.path, edit]));
    return snapshot(this.checkout, {
      since: statOf(join(this.meta, STATE_FILE))?.mtimeMs ?? 0,
      folders: output?.folders ?? [],
      hidden: this.hidden(tenancy),
      named: writtenIn(this.dir, tenancy.scope).filter((path) => !tenancy.brought.includes(path)),
      writes: tenancy.scope?.writes ?? [],
      screen,
      base: tenancy.revision.tree,
      withoutSetup: async (checkout, path, clean) => {
        const edit = edits.get(path);
        return edit && withoutSetup(this, edit, checkout, clean);
      },
      note,
    });
  }

  /** Takes the index back to `revision` and leaves the files alone. */
  async unstageAll(revision: Revision): Promise<void> {
    distrust(this.state.checkout);
    await this.checkout.run(["read-tree", "--reset", revision.tree]);
  }

  /** After a snapshot, keeps the step's work that it left out. Gives what to tell the user. */
  keepAside(tenancy: Tenancy, screen: Screen): Promise<string[]> {
    return keepAside(this.checkout, tenancy, screen, this.hidden(tenancy));
  }

  /** Tells the untracked files that crew or set-up put there. */
  private hidden(tenancy: Tenancy): (path: string) => boolean {
    const output = this.state.setup?.output;
    const brought = new Set(tenancy.brought);
    const isSetups = output && madeBySetup(this, output);
    return (path) => brought.has(path) || isSetups?.(path) === true;
  }

  /** Commits what a dead owner's step had edited. */
  async rescue(): Promise<void> {
    const { tenancy, checkout } = this.state;
    distrust(checkout);
    for (const name of readdirSync(this.meta)) if (/^index.*\.lock$/.test(name)) remove(join(this.meta, name));
    if (tenancy?.rescueRef && statOf(this.dir)?.isDirectory() && statOf(this.checkout.index)) {
      const { rescueRef } = tenancy;
      await despitePruning(() => this.commitEdits(tenancy, rescueRef));
    }
    this.takeBack(tenancy?.brought ?? []);
    this.state.tenancy = undefined;
    this.state.making = undefined;
    this.save();
  }

  /** Removes files that crew brought in. They often hold secrets, which should not lie about in a cache. */
  takeBack(paths: string[]): void {
    for (const path of statOf(this.dir)?.isDirectory() ? paths : []) {
      const file = inside(this.dir, path);
      if (file) remove(file);
    }
  }

  private async commitEdits(tenancy: Tenancy, rescueRef: string): Promise<void> {
    // git may have pruned what was staged, and even the commit that the step began from. The files are still here.
    const began = await resolveRevision(this.repo, tenancy.revision.commit);
    const revision = began ?? (await resolveRevision(this.repo, "HEAD")) ?? tenancy.revision;
    await this.unstageAll(revision);
    const screen = new Screen(searchByPrints(tenancy.prints));
    const tree = await this.snapshot({ ...tenancy, revision }, screen, () => {});
    const earlier = await resolveRevision(this.repo, rescueRef);
    if (tree !== revision.tree && tree !== earlier?.tree) {
      if (earlier) await setRef(this.repo, `${rescueRef}-${earlier.commit.slice(0, 12)}`, earlier.commit);
      const { commit } = await commitTree(this.repo, tree, [revision.commit], "Edits of an interrupted attempt");
      await setRef(this.repo, rescueRef, commit);
    }
    await this.keepAside({ ...tenancy, revision }, screen);
  }

  /** A `../node_modules` that one step left would be found by the next one's imports. */
  private clearSurroundings(): void {
    const parent = dirname(this.dir);
    ensureFolder(parent);
    for (const name of readdirSync(parent)) if (name !== this.state.name) remove(join(parent, name));
  }

  private async reset(tree: string, spared: Spared): Promise<void> {
    this.rewrites.push(await reset(this.checkout, tree, spared));
  }

  private async empty(tree: string, keep: Keep): Promise<void> {
    await this.reset(tree, NOTHING);
    keep.used = false;
  }

  /** Resets the files, and leaves the last set-up's output in place if it fits and is whole. */
  private async reuse(request: LeaseRequest, wanted: Ingredients, keep: Keep): Promise<Fit> {
    const { revision } = request;
    const fit = await fitFor(this.repo, this.state.setup, wanted, request);
    const last = fit === "unfit" ? undefined : this.state.setup;
    const resetting = this.reset(revision.tree, keep.sparing(pathsOf(last?.output)));
    if (!last?.output) await resetting;
    else if (!(await restoreOutput(this, last.output, keep.spares, resetting))) {
      request.log("What set-up made has been changed, so it is not used again.\n");
      await this.empty(revision.tree, keep);
      this.state.setup = undefined;
      return "unfit";
    }
    this.state.setup = last && { ...last, suits: revision.tree };
    return fit;
  }

  private async borrow(request: LeaseRequest, wanted: Ingredients, keep: Keep): Promise<boolean> {
    const copy: Borrower["copy"] = async ({ meta, state, setup }) => {
      if (!setup.portable || !setup.output) return false;
      try {
        // Check out the tree that it was built from, so that files changed since end up newer than the build.
        await this.empty(setup.madeFrom.tree, keep);
        const from = { meta, dir: join(meta, "w", state.name) };
        const output = await copyOutput(from, this, setup.output, request.signal);
        if (output) this.state.setup = { ...setup, output };
      } catch {
        // Whatever happens there meanwhile, this workspace can still run set-up itself.
        request.signal.throwIfAborted();
      }
      if (this.state.setup) request.log("What set-up makes was copied from another workspace.\n");
      else await this.empty(request.revision.tree, keep);
      return this.state.setup !== undefined;
    };
    const announce = (): void => {
      this.state.making = wanted;
      this.save();
    };
    // Record that there is no set-up before copying, in case the copy never finishes.
    this.save();
    return borrowSetup(this.repo, { meta: this.meta, copy, announce }, request, wanted);
  }

  /** Set-up gets nothing but the commit and the copied files, whose paths this gives. */
  private async setUp(
    request: LeaseRequest,
    wanted: Ingredients,
    commands: SetupCommand[],
    keep: Keep,
  ): Promise<string[]> {
    const { revision, python } = request;
    const made = { madeFrom: wanted, suits: revision.tree, portable: isPortable(request, commands) };
    const makes = commands.length > 0 || python !== undefined;
    if (makes && keep.used) await this.empty(revision.tree, keep);
    const brought = copyIn(this.repo, this.dir, Object.keys(wanted.copies), request.copy);
    if (!makes) {
      this.state.setup = made;
      return brought;
    }
    // Record that there is no set-up before running one, in case it never finishes.
    this.save();
    await this.writeClones(request, brought);
    try {
      if (python) writeLayer(python, this.repo.root, this.dir, request.sandbox && this.meta);
      const here = { ...request, env: this.env(request.env) };
      this.state.setup = { ...made, ...(await install(this, here, commands, brought)) };
      return brought;
    } catch (error) {
      this.takeBack(brought);
      throw error;
    }
  }

  /** `keep` is for ignored files. Any other that it matches would pass for the next step's work. */
  private async dropUnignored(brought: Set<string>): Promise<void> {
    const { checkout } = this;
    const isOwn = atOrBelow([...pathsOf(this.state.setup?.output), ...brought]);
    for (const listed of await checkout.others(["--exclude-standard"])) {
      const path = readable(listed).replace(/\/$/, "");
      if (!isDropping(path) && !isOwn(path)) remove(checkout.file(listed));
    }
  }

  private async writeClones({ revision, sandbox, python, enter }: LeaseRequest, unlisted: string[]): Promise<void> {
    const { dir, meta } = this;
    const lenders = [];
    for (const part of await partsOf(this.checkout, revision.commit)) {
      const { gitDir } = part.checkout.source;
      const link = sandbox ? linkFromOutside(meta, gitDir) : gitDir;
      lenders.push({ gitDir, link });
      await writeClone(part, unlisted, link);
    }
    const virtualenv = sandbox && python && lentVirtualenv(python, meta);
    enter?.({ dir, meta, lenders, virtualenv });
  }
}
