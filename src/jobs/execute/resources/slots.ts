// What keeps live jobs apart on one machine: a number each, a temporary folder, and a Compose project.
import { randomBytes } from "node:crypto";
import { mkdirSync, readlinkSync, realpathSync, symlinkSync, utimesSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { digest, remove, statOf } from "../../../system/git/files.ts";
import { acquireLock, type Lock } from "../../../system/process/lock.ts";
import { removeIfKilled, stopLeftovers } from "../../../system/process/run.ts";
import { unwritable } from "../../../system/process/temporary.ts";
import { uptime } from "../../../system/process/uptime.ts";

/** A socket's path has at most 103 bytes on macOS. With our own folder's name, this leaves 35 of them. */
const MAX_PARENT_BYTES = 52;
const OUR_FOLDER = /^crew-[\w-]{8}$/;
/** How long an idle slot is kept for the next job, and another process's is believed to be taken. */
const LINGER_MS = 100;

export interface JobSlot {
  /** What the job inherits. */
  env: Record<string, string>;
  release(): void;
}

interface Temporary {
  real: string;
  /** Its modification time, in seconds. It is set back, so that even an entry made at once changes it. */
  stamp: number;
  env: Record<string, string>;
  revoke(): void;
}

interface Claim {
  number: number;
  lock: Lock;
  /** A link to the temporary folder, for whoever takes the slot after a kill. */
  record: string;
  temporary?: Temporary;
  busy: boolean;
}

/** The slots of one executor. Every process with the same home draws on the same numbers. */
export class JobSlots {
  /** Where the jobs' temporary folders are. */
  readonly parent: string;
  readonly #project: string;
  readonly #claims = new Map<number, Claim>();
  readonly #refusedAt = new Map<number, number>();
  readonly #sweeper = setTimeout(() => this.#giveUpIdle(), LINGER_MS).unref();

  /** `repository` is the path that the Compose projects are named after. */
  constructor(
    private readonly home: string,
    repository: string,
    private readonly env: Record<string, string>,
  ) {
    const wanted = resolve(env.TMPDIR || "/tmp");
    this.parent = Buffer.byteLength(wanted) > MAX_PARENT_BYTES ? "/tmp" : wanted;
    const name = basename(repository.replace(/\/?\.git$/, "")).toLowerCase();
    const words = (name.match(/[a-z0-9]+/g) ?? []).join("-").slice(0, 24).replace(/-$/, "");
    this.#project = ["crew", words, digest(repository).slice(0, 6)].filter(Boolean).join("-");
  }

  async take(): Promise<JobSlot> {
    const claim = await this.#lowest();
    try {
      claim.temporary ??= this.#makeTemporary(claim);
    } catch (error) {
      this.#giveUp(claim);
      throw error;
    }
    const { temporary } = claim;
    return {
      env: temporary.env,
      release: () => {
        claim.busy = false;
        this.#sweeper.refresh();
        if (!isUnused(temporary)) removeTemporary(claim);
      },
    };
  }

  close(): void {
    clearTimeout(this.#sweeper);
    this.#giveUpIdle();
  }

  async #lowest(): Promise<Claim> {
    for (let number = 1; ; number++) {
      const known = this.#claims.get(number);
      if (known?.busy === false) return Object.assign(known, { busy: true });
      if (known || uptime() - (this.#refusedAt.get(number) ?? -Infinity) < LINGER_MS) continue;
      const folder = join(this.home, "slots", String(number));
      const taken = acquireLock(folder);
      if ("owner" in taken) {
        this.#refusedAt.set(number, uptime());
        continue;
      }
      const claim = { number, lock: taken.lock, record: join(folder, "tmp"), busy: true };
      this.#claims.set(number, claim);
      if (taken.lock.previous) await stopLeftovers(taken.lock.previous);
      return claim;
    }
  }

  #makeTemporary({ number, record }: Claim): Temporary {
    const left = statOf(record)?.isSymbolicLink() ? readlinkSync(record) : "";
    if (OUR_FOLDER.test(basename(left))) removeIfAble(left);
    remove(record);
    const name = `crew-${randomBytes(6).toString("base64url")}`;
    const path = join(this.parent, name);
    symlinkSync(path, record);
    try {
      mkdirSync(path, { mode: 0o700 });
    } catch (error) {
      throw unwritable(this.parent, error);
    }
    const real = realpathSync.native(path);
    const stamp = Math.floor(Date.now() / 1000) - 60;
    utimesSync(real, stamp, stamp);
    const own = { TMPDIR: path, CREW_SLOT: String(number), COMPOSE_PROJECT_NAME: `${this.#project}-${number}` };
    return { real, stamp, env: { ...this.env, ...own }, revoke: removeIfKilled([real]) };
  }

  #giveUpIdle(): void {
    for (const claim of this.#claims.values()) if (!claim.busy) this.#giveUp(claim);
  }

  #giveUp(claim: Claim): void {
    removeTemporary(claim);
    this.#claims.delete(claim.number);
    claim.lock.release();
  }
}

/** It is as it was made, so the next job can have it. */
function isUnused({ real, stamp }: Temporary): boolean {
  const stat = statOf(real);
  return stat?.isDirectory() === true && (stat.mode & 0o777) === 0o700 && stat.mtimeMs === stamp * 1000;
}

function removeTemporary(claim: Claim): void {
  if (!claim.temporary) return;
  removeIfAble(claim.temporary.real);
  claim.temporary.revoke();
  claim.temporary = undefined;
}

function removeIfAble(folder: string): void {
  try {
    remove(folder);
  } catch {
    // A container may have left files as root. No later job gets this folder, and the job's result stands.
  }
}
