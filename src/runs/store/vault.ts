// A run's own secrets, encrypted. The key stays in CREW_HOME, so neither a repository nor an export gives them away.
import { randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Envelopes } from "../../secrets/envelope.ts";
import { errorCode, writeAtomically } from "../../system/process/files.ts";

const PLACE = "vault";

export class Vault {
  /** Empty if the key is gone or another machine's. The environment can then give the values again. */
  readonly values: Record<string, string>;
  readonly #key: string;

  constructor(
    private readonly file: string,
    private readonly home: string,
  ) {
    this.#key = join(home, "key");
    const readable = existsSync(file) && existsSync(this.#key);
    this.values = (readable && this.#envelopes().open<Record<string, string>>(PLACE, readFileSync(file, "utf8"))) || {};
  }

  save(): void {
    if (!existsSync(this.#key)) this.#makeKey();
    writeAtomically(this.file, this.#envelopes().wrap(PLACE, this.values));
  }

  #envelopes(): Envelopes {
    return new Envelopes(readFileSync(this.#key, "utf8"));
  }

  /** Of two runs that do this at once, both end up with the first one's key. */
  #makeKey(): void {
    const draft = `${this.#key}.${process.pid}`;
    mkdirSync(this.home, { recursive: true });
    writeFileSync(draft, randomBytes(32).toString("hex"), { mode: 0o600, flush: true });
    try {
      linkSync(draft, this.#key);
    } catch (error) {
      if (errorCode(error) !== "EEXIST") throw error;
    } finally {
      rmSync(draft);
    }
  }
}
